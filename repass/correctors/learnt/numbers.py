"""Numbers in digits or English words, which an edit may reword but must not change.

Dropping "hundred" from "eight hundred and five" is a step toward a reference's "eight oh five",
and saves a word error, but it ruins the text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from repass.correctors.learnt.keys import applied, differences
from repass.correctors.sentences import Edit, Keys
from repass.data.figures.english import (
    CARDINALS,
    LINKS,
    ORDINALS,
    SCALES,
    read_cardinal,
    read_ordinal,
)

_DIGITS = re.compile(r"\d+(?:\.\d+)*")
_WORDS = {value: word for word, value in CARDINALS.items()}
_PARTS = {*CARDINALS, *ORDINALS, *SCALES, *LINKS, ","}
_UNITS = {"$": "dollars", "€": "euros", "£": "pounds", "%": "percent"}
_SHAPES = {word: f"<{len(str(value))}{'-' * ('-' in word)}>" for word, value in CARDINALS.items()}


@lru_cache(1 << 12)
def numbers_in(keys: Keys) -> tuple[tuple[int, int, str], ...]:
    """The start, end and digits of each."""
    places = [at for at, key in enumerate(keys) if key != "," or not _follows_scale(keys, at)]
    tokens = [keys[at] for at in places] + [""] * 4
    found, at = list[tuple[int, int, str]](), 0
    while at < len(places):
        digits, end = "".join(_DIGITS.findall(tokens[at])), at + 1
        if digits and tokens[at][0].isalpha():  # a name, such as Q3
            digits = tokens[at]
        elif tokens[at] == "oh" and found and found[-1][1] == places[at]:
            digits = "0"
        elif tokens[at] in _PARTS and (
            own := read_ordinal(tokens, at) or read_cardinal(tokens, at)
        ):
            digits, end = str(own[0]), own[1]
        found += [(places[at], places[end - 1] + 1, digits)] if digits else []
        at = end
    return tuple(found)


def _follows_scale(keys: Keys, at: int) -> bool:
    return at > 0 and keys[at - 1] in SCALES


def _said(keys: Keys) -> Counter[str]:
    """The digits of each run of numbers, so that "eight twenty five" is 825; and the units."""
    runs, units, last = list[str](), list[str](), -1
    for start, end, digits in numbers_in(keys):
        runs.append(runs.pop() + digits if start == last else digits)
        scaled = end < len(keys) and keys[end] in SCALES
        near = keys[start - 1 : start] + keys[end : end + 1 + scaled]
        beside = {_UNITS.get(key, key) for key in near}
        units += [unit for unit in _UNITS.values() if {unit, unit.rstrip("s")} & beside]
        units += beside & SCALES.keys() if keys[start][0].isdecimal() else ()
        last = end
    return Counter(runs + units)


def keeps_numbers(keys: Keys, edit: Edit) -> bool:
    near = any(a <= edit.end + 1 and edit.start <= b + 1 for a, b, _ in numbers_in(keys))
    return not near or _said(keys) <= _said(applied(keys, [edit]))


def whole_edits(keys: Keys, other: Keys) -> list[Edit]:
    """The differences, joined where only the words of a number stand between them."""
    found: list[Edit] = []
    for edit in differences(keys, other):
        between = keys[found[-1].end : edit.start] if found else ()
        if _PARTS.issuperset(between) and not LINKS.issuperset(between):
            last = found.pop()
            edit = Edit(last.start, edit.end, last.new + between + edit.new)
        found.append(edit)
    return found


def rewordings(keys: Keys) -> Iterator[Edit]:
    """The other ways to write each whole number, such as 1205 or "twelve oh five"."""
    for start, end, digits in numbers_in(keys):
        old = keys[start:end]
        plain = old[0].isdecimal() or (_PARTS.issuperset(old) and "." not in digits)
        scaled = end < len(keys) and keys[end] in SCALES
        if (
            plain
            and not scaled
            and digits.isascii()
            and 1 < len(digits) < 7
            and old[-1] not in ORDINALS
        ):
            unit = [_UNITS[key] for key in keys[start - 1 : start] if key in _UNITS]
            for text in _readings(digits):
                if unit and text != digits:
                    yield Edit(start - 1, end, (*text.split(), *unit))
                elif (new := tuple(text.split())) != old:
                    yield Edit(start, end, new)


def _readings(digits: str) -> list[str]:
    singly = " ".join(_WORDS[int(digit)] for digit in digits)
    found = [digits, singly, singly.replace("zero", "oh")]
    if digits[0] != "0":
        high, low = divmod(int(digits), 100)
        found += [_cardinal(int(digits), link) for link in ("", "and ")]
        if 0 < high < 100:
            pair = _WORDS[low] if low > 9 else f"oh {_WORDS[low]}" if low else "hundred"
            found.append(f"{_WORDS[high]} {pair}")
    return list(dict.fromkeys(found + [each.replace("-", " ") for each in found]))


def _cardinal(value: int, link: str) -> str:
    if value < 100:
        return _WORDS[value]
    scale = "hundred" if value < 1000 else "thousand"
    high, low = divmod(value, SCALES[scale])
    rest = f" {link * (low < 100)}{_cardinal(low, link)}" if low else ""
    return f"{_cardinal(high, link)} {scale}{rest}"


def shape(keys: Keys) -> Keys:
    """With number words and digits masked, so that what one number shows holds for others."""
    return tuple(f"<#{len(key)}>" if key.isdecimal() else _SHAPES.get(key, key) for key in keys)
