"""Whether the first or last words of a file's lines are ids, or words such as A320 and (E12).

Taking words for ids would drop them from the output, so any doubt leaves them as words.
"""

import re
from collections import Counter
from collections.abc import Sequence

from repass.data.formats.shared.part import most

_MANY = 10  # lines, which rarely all have a code in the same place by chance
_AUDIO = r"\S+\.(?i:wav|flac|mp3|m4a|ogg|opus|sph)"
_ID = re.compile(rf"(?=.*[0-9_])\w[-\w.:/+#@]*(?<![.:])|{_AUDIO}")
_MEASURE = re.compile(r"\d+[.:][\d.:]+|\d{4}[-/]\d\d(?:\d\d|[-/]\d\d)?|\d\d?/\d\d?/\d+")
_PREFIX = "utt|utterance|seg|segment|sent|sentence|id|spk|speaker|rec|call|test|dev|train|file|clip"
_SURE = re.compile(
    rf"(?:.*-)?(?:u|(?i:{_PREFIX}))[-.]?[0-9].*"  # utt1
    rf"|{_AUDIO}"
    r"|(?=[!-~]*$).*_.*|.*_[0-9]+"  # fadg0_si1279, 通话_01
    r"|(?=.{9}|\w{8})(?=(?:[^0-9]*+[0-9]){5})[!-~]+"  # 116-288-0, 4k0c0301
)


def may_be_id(word: str) -> bool:
    """An audio file, or a word with a digit or underscore that is no decimal, date or time."""
    return len(word) < 300 and bool(_ID.fullmatch(word)) and not _MEASURE.fullmatch(word)


def are_ids(words: Sequence[str], lines: int) -> bool:
    """`words` are those that stand where so many lines would have their ids.

    It is enough that most lines have one, so that the reader can name a line that lacks it.
    """
    ids = [*filter(may_be_id, words)]
    if len(ids) * 2 <= lines or len(set(ids)) * 2 <= len(ids):
        return False
    if most(ids, _SURE.fullmatch):
        return True
    if all(name.isdecimal() for name in ids):
        return len(ids) > 1 and _are_serial_numbers(ids)
    lower = most(ids, lambda name: name[0].isalpha() and name == name.lower())
    stems = Counter(name.rstrip("0123456789") for name in ids if name[-1].isdigit())
    if len(ids) >= max(_MANY, 0.9 * lines) and most(ids, str.isascii):
        worded = most(ids, lambda name: name[0].isalpha())
        if worded and (lower or most(ids, lambda name: len(name) > 6) or ids == sorted(ids)):
            return True
    same_stem = max(stems.values(), default=0) > max(1, lines / 2)
    padded = any(re.search(r"(?<![0-9.])0[0-9]+$", name) for name in ids)
    return same_stem and (lower or padded or (len(ids) >= _MANY and count_up(ids)))


def share_stem(words: Sequence[str], ids: Sequence[str]) -> bool:
    """Whether at least half of the words are these ids, but for their case and last digits."""

    def stem(word: str) -> str:
        return word.lower().rstrip("0123456789")

    stems = {*map(stem, ids)} - {""}
    return sum(may_be_id(word) and stem(word) in stems for word in words) * 2 >= len(words) > 0


def could_be_ids(words: Sequence[str], others: Sequence[str]) -> bool:
    """Whether doubtful words are ids, given that another file has them in the same place."""
    ids = [*filter(may_be_id, words)]
    if len(ids) < 2 or len(set(ids)) < len(ids) or len(ids) * 2 <= len(words):
        return False
    moved = ids != [word for word in others if word in ids][: len(ids)] and {*ids} <= {*others}
    return moved or (not _are_years(ids) and (len(ids) >= _MANY or count_up(ids)))


def _are_serial_numbers(ids: Sequence[str]) -> bool:
    """Whether the words are like 1001, 1002 or 007. Small ones may number a list."""
    numbers, digits = [*map(int, ids)], min(map(len, ids))
    if any(name[0] == "0" for name in ids) and digits > 1:
        return True
    close = max(numbers) - min(numbers) < 10 * len(ids)
    return not _are_years(ids) and (digits > 5 or (digits > 3 and (close or len(ids) >= _MANY)))


def _are_years(ids: Sequence[str]) -> bool:
    return all(re.fullmatch(r"(?:1[5-9]|20)[0-9]{2}", name) for name in ids)


def count_up(ids: Sequence[str]) -> bool:
    """Whether they end in numbers that are nearly consecutive."""
    numbers = sorted(int(found[0]) for name in ids if (found := re.search(r"[0-9]{1,18}$", name)))
    return len(numbers) == len(ids) and numbers[-1] - numbers[0] < 2 * len(ids)
