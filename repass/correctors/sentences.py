"""A text as the words that a corrector compares, and edits of those words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from repass.data.language import SENTENCE_MARKS, pattern
from repass.data.units import MARK, OPENS
from repass.data.words import Words

Keys = tuple[str, ...]

_BEFORE_CAPITAL = rf'[{SENTENCE_MARKS}:¿¡]|(?:["“„]|«\s*)$'


class Edit(NamedTuple):
    """The words from `start`, and before `end`, become `new`."""

    start: int
    end: int
    new: tuple[str, ...]


class Unit(NamedTuple):
    """A word, a figure, a protected span, or a character of an unspaced script."""

    gap: str  # the spaces and marks before it
    text: str
    key: str
    flags: int = 0  # as in data/units.py
    confidence: float = math.nan


@dataclass(frozen=True)
class Sentence:
    """One hypothesis. Its units' gaps and texts, and then the tail, join to give its text."""

    units: Sequence[Unit]
    tail: str

    @cached_property
    def keys(self) -> Keys:
        return tuple(unit.key for unit in self.units)

    @cached_property
    def gaps(self) -> tuple[str, ...]:
        """Before each unit, and after the last."""
        return (*(unit.gap for unit in self.units), self.tail)

    @cached_property
    def text(self) -> str:
        return "".join(unit.gap + unit.text for unit in self.units) + self.tail

    def part(self, start: int, end: int) -> "Sentence":
        return Sentence(self.units[start:end], self.gaps[end])

    def opens_sentence(self, at: int) -> bool:
        """Whether a capital at this place may be due to the place alone."""
        if at == 0 or pattern(_BEFORE_CAPITAL).search(self.gaps[at]):
            return True
        return bool(self.units[at - 1].flags & OPENS) and self.opens_sentence(at - 1)  # a tag

    def with_marks_in_gaps(self) -> "Sentence":
        units, gap = [], ""
        for unit in self.units:
            if unit.flags & MARK:
                gap += unit.gap + unit.text
            else:
                units.append(unit._replace(gap=gap + unit.gap) if gap else unit)
                gap = ""
        return Sentence(units, gap + self.tail)


def as_sentences(words: Words) -> Iterator[Sentence]:
    """One for each text. Its marks are still units."""
    units = map(
        Unit,
        [words.space_names[at] for at in words.spaces.tolist()],
        [words.spelling_names[at] for at in words.spellings.tolist()],
        [words.key_names[at] for at in words.keys.tolist()],
        words.flags.tolist(),
        words.confidences.tolist() or [math.nan] * len(words.keys),
    )
    for size, tail in zip(np.diff(words.offsets).tolist(), words.tails.tolist(), strict=True):
        yield Sentence([*islice(units, size)], words.space_names[tail])
