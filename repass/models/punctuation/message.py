"""A line as units and the gaps between them, where the marks are.

A unit is a Chinese character, a word of a spaced script, a number or an address. Everything
else, emoticons too, is part of a gap.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, pairwise

import regex

from repass.data.masking import CLOSE, OPEN
from repass.models.punctuation.spans import (
    EMOTICON_FILLER,
    HAN_OR_KANA,
    LETTER,
    SHORTENED,
    TAG_FILLER,
    TITLES,
    fill_spans,
)


class Mark(IntEnum):
    """The first five are predicted. The others describe the input, and hint at a mark."""

    NONE = 0
    COMMA = 1
    STOP = 2
    QUESTION = 3
    EXCLAMATION = 4
    PAUSE = 5  # an ellipsis, a tilde, an emoticon, a semicolon
    SPACE = 6  # between Chinese characters
    UNKNOWN = 7  # any marks were stripped
    UNLIKELY = 8  # nothing, from a writer who does type marks


PREDICTED = 5
# Half-width, then full-width.
WRITTEN = {Mark.COMMA: ",，", Mark.STOP: ".。", Mark.QUESTION: "?？", Mark.EXCLAMATION: "!！"}
MARKS = {form: mark for mark, forms in WRITTEN.items() for form in forms}
MARKS |= {**dict.fromkeys("．｡।۔։።។။", Mark.STOP), "؟": Mark.QUESTION, "،": Mark.COMMA}
_CLOSERS = f"”’」』）)】\\]》〉»{TAG_FILLER}{CLOSE}"  # as the inside of a character class
_OPENERS = f"“‘「『（(【\\[《〈«{OPEN}"

_UNIT = regex.compile(
    rf"([{HAN_OR_KANA}]|(?=[A-Za-z][a-z ]{{0,5}}\.)(?:{TITLES}|{SHORTENED})(?!{LETTER})"
    rf"|(?:(?<= )\.)?(?!\p{{M}}){LETTER}+(?:['’._-]{LETTER}+)*)"
)
_RUN = regex.compile(f"[{''.join(MARKS)}]+")
_PAUSE = regex.compile(f"[…⋯~～;；:：、—{EMOTICON_FILLER}]|··")
_BEFORE_MARK = regex.compile(
    rf"(?:[{_CLOSERS}%％℃°]|[\"'](?!\S))*+(?=$|[\s{_OPENERS}{EMOTICON_FILLER}])"
)
_CHINESE = regex.compile(f"[{HAN_OR_KANA}]+")


@dataclass(frozen=True)
class Gap:
    """What stands between two units, or after the last."""

    mark: Mark
    runs: tuple[tuple[int, int], ...]  # where its commas, stops and so on are
    insert_at: int | None  # where a mark could be added; None beside a dash, a colon and the like

    @property
    def single(self) -> bool:
        """Whether it holds just one plain mark."""
        return self.mark < PREDICTED and sum(end - start for start, end in self.runs) == 1


@lru_cache(4096)
def _read_gap(masked: str) -> Gap:
    runs = tuple(found.span() for found in _RUN.finditer(masked))
    marks = [MARKS[character] for character in masked if character in MARKS]
    if Mark.QUESTION in marks:
        mark = Mark.QUESTION
    elif Mark.EXCLAMATION in marks or len(marks) == 1:
        mark = max(marks)
    elif marks or _PAUSE.search(masked):
        mark = Mark.PAUSE
    else:
        mark = Mark.NONE
    bare = _RUN.sub("", masked)
    free = _BEFORE_MARK.match(bare)
    taken = _PAUSE.search(bare.replace(EMOTICON_FILLER, "")) or bare.strip() in ("-", "–", "/", "·")
    return Gap(mark, runs, free.end() if free and not taken else None)


@dataclass(frozen=True)
class Message:
    """The line is `lead`, then each unit followed by its text in `between`."""

    lead: str
    units: list[str]
    between: list[str]
    gaps: list[Gap]

    @property
    def chinese(self) -> bool:
        return _CHINESE.search("".join(self.units)) is not None

    def outline(self) -> str:
        """A character for each unit: itself if it is Chinese, and otherwise a space."""
        joined = "".join(self.units)
        if _CHINESE.fullmatch(joined):
            return joined
        return "".join([unit if is_chinese(unit) else " " for unit in self.units])

    def marks(self) -> list[Mark]:
        """What was typed after each unit."""
        marks = [gap.mark for gap in self.gaps]
        for at in self._spaces():
            marks[at] = Mark.SPACE
        return marks

    def _spaces(self) -> Iterator[int]:
        """Spaces that stand for marks, as those of a line that is cut into words do not."""
        spaces = [at for at, text in enumerate(self.between[:-1]) if text.isspace()]
        if len(self.units) > 2.5 * (len(spaces) + 1):
            for at in spaces:
                if is_chinese(self.units[at]) and is_chinese(self.units[at + 1]):
                    yield at


@lru_cache(1 << 14)
def is_chinese(unit: str) -> bool:
    """Whether a unit is a Han or kana character."""
    return _CHINESE.match(unit) is not None


def read_message(line: str) -> Message:
    masked = fill_spans(line)
    pieces = _UNIT.split(masked)
    gaps = list(map(_read_gap, pieces[2::2]))
    if masked != line:
        ends = accumulate(map(len, pieces), initial=0)
        pieces = [line[start:end] for start, end in pairwise(ends)]
    return Message(pieces[0], pieces[1::2], pieces[2::2], gaps)
