"""A text as the keys that a corrector compares, and edits to those keys."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.units import MARK, PROTECTED
from repass.data.word_changes import changed_runs
from repass.data.word_columns import with_details
from repass.data.words import split_tokens

Keys = tuple[str, ...]

OPAQUE = "<protected>"  # the key of any tag, placeholder or address


class Edit(NamedTuple):
    """The keys from `start`, and before `end`, become `new`."""

    start: int
    end: int
    new: Keys


@dataclass(frozen=True)
class Sentence:
    """Its words, or the graphemes of an unspaced script. Marks and spaces stand in the gaps."""

    keys: Keys
    written: Keys
    gaps: Keys  # before each word, and after the last
    confidences: tuple[float, ...] = ()

    @property
    def text(self) -> str:
        return "".join(map(str.__add__, self.gaps, (*self.written, "")))

    def part(self, start: int, end: int) -> "Sentence":
        own, gaps = slice(start, end), self.gaps[start : end + 1]
        return Sentence(self.keys[own], self.written[own], gaps, self.confidences[own])


def sentences_of(nbest: NBest, stray_marks: bool = False) -> list[list[Sentence]]:
    """Each segment's hypotheses.

    With `stray_marks`, a text that has no capital and no final mark is taken to be unpunctuated.
    Any mark inside it is then a word, which an edit may remove. So is the $ of "$ten".
    """
    words = with_details(
        split_tokens(nbest.texts, Form(language=nbest.form.language)), nbest.details
    )
    rows = zip(
        [words.space_names[at] for at in words.spaces.tolist()],
        [words.spelling_names[at] for at in words.spellings.tolist()],
        ["".join(words.key_names[at].split()) or OPAQUE for at in words.keys.tolist()],
        words.flags.tolist(),
        words.confidences.tolist() or [math.nan] * len(words.keys),
        strict=True,
    )
    found = []
    sizes, tails = np.diff(words.offsets).tolist(), words.tails.tolist()
    for text, size, tail in zip(nbest.texts, sizes, tails, strict=True):
        own = list(islice(rows, size))
        bare = stray_marks and text == text.lower() and size > 0 and not own[-1][3] & MARK
        units, gap = list[tuple[str, str, str, float]](), ""
        for space, written, key, flags, confidence in own:
            gap += space
            if flags & MARK and not bare:
                gap += written
                continue
            if bare and key[0] == "$" and key[1:].replace("-", "").isalpha():
                units += [
                    ("$", written[0], gap, confidence),
                    (key[1:], written[1:], "", confidence),
                ]
            else:
                units.append((OPAQUE if flags & PROTECTED else key, written, gap, confidence))
            gap = ""
        keys, spelt, gaps, sure = zip(*units, strict=True) if units else [()] * 4
        found.append(Sentence(keys, spelt, (*gaps, gap + words.space_names[tail]), sure))
    return [found[first:last] for first, last in pairwise(nbest.offsets.tolist())]


def differences(old: Keys, new: Keys) -> list[Edit]:
    """The edits that turn one into the other. At least one word stands between any two."""
    return [Edit(start, end, new[a:b]) for start, end, a, b in changed_runs(old, new)]


def applied(keys: Keys, edits: Iterable[Edit]) -> Keys:
    for start, end, new in sorted(edits, reverse=True):
        keys = keys[:start] + new + keys[end:]
    return keys


def is_apart(edit: Edit, others: Sequence[Edit], words: int = 1) -> bool:
    """Whether so many words stand between the edit and each of the others."""
    return all(edit.end + words <= each.start or each.end + words <= edit.start for each in others)
