"""A recording's text as a sequence of timed units, to be aligned with another and cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from repass.data.anchors import edit_operations
from repass.data.arrays import Bools, Floats, Ids, Ints
from repass.data.form import Form
from repass.data.units import MARK, OPENS, STOP
from repass.data.word_columns import Details, details_of, divided, spaced_words, with_details
from repass.data.words import NO_SPACE, Words, split_tokens

_PAUSE = 0.5  # seconds of silence that end a phrase


@dataclass(frozen=True)
class Transcript:
    """Each array has an entry for each unit: a word, or a character of an unspaced script."""

    words: Words  # of this text alone, with its marks
    rows: Ints  # in `words`
    keys: Ids
    starts: Floats  # NaN if not known
    ends: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def middles(self) -> Floats:
        return (self.starts + self.ends) / 2

    @property
    def timed(self) -> bool:
        return not np.isnan(self.starts).all()

    @cached_property
    def unit_of_row(self) -> Ints:
        """A mark goes with the unit before it, unless it opens something."""
        flags = self.words.flags
        units = np.cumsum(flags & MARK == 0) - 1 + (flags & (MARK | OPENS) == MARK | OPENS)
        return np.asarray(units.clip(0, len(self) - 1))

    def phrase_starts(self, pause: float = _PAUSE) -> Bools:
        """The units that follow the end of a sentence or a pause, and the first."""
        stops = np.cumsum(self.words.flags & STOP > 0)[self.rows]
        starts = np.ones(len(self), bool)
        starts[1:] = (np.diff(stops) > 0) | (self.starts[1:] - self.ends[:-1] > pause)
        return starts

    def only(self, kept: Bools) -> tuple[str, dict[str, Any]]:
        """The text of these units with their marks, and its words' details."""
        if not kept.any():
            return "", {}
        words = self._of_rows(np.flatnonzero(kept[self.unit_of_row]))
        return words.texts()[0], details_of(words)[0]

    def text(self, first: int, end: int) -> str:
        """Of the units from `first`, and before `end`."""
        units = self.unit_of_row
        return self._of_rows(np.flatnonzero((first <= units) & (units < end))).texts()[0]

    def _of_rows(self, rows: Ints) -> Words:
        words = self.words.of_rows(rows, np.array([0, len(rows)]))
        words.spaces[0] = NO_SPACE
        return words

    def cut(self, labels: Ints) -> list[tuple[int, str]]:
        """Each run of units with the same label: its first unit, and its text."""
        firsts = np.flatnonzero(np.diff(labels, prepend=-1))
        rows = np.maximum.accumulate(self.unit_of_row).searchsorted(firsts)
        every = np.arange(len(self.words.keys))
        texts = self.words.of_rows(every, np.append(rows, len(every))).texts()
        return list(zip(firsts.tolist(), map(str.strip, texts), strict=True))

    def details(self, **columns: Any) -> dict[str, Any]:
        """The words' details for these columns of `Words` alone, which are given for each unit."""
        rows = self.unit_of_row
        own: dict[str, Any] = {
            k: v[rows] if isinstance(v, np.ndarray) else v for k, v in columns.items()
        }
        none: dict[str, Any] = dict.fromkeys(
            ("starts", "ends", "confidences", "speakers"), np.zeros(0)
        )
        return details_of(replace(self.words, **(none | own)))[0]


def transcripts(
    texts: Sequence[str], details: Details | None = None, language: str | None = None
) -> list[Transcript]:
    """The texts as transcripts with comparable keys. A word's units share its time."""
    words = with_details(split_tokens(texts, Form(language=language)), details)
    units = np.flatnonzero(words.flags & MARK == 0)
    starts, ends = np.full((2, len(words.keys)), np.nan)
    if len(words.starts):
        firsts = np.unique(spaced_words(words)[0][units], return_index=True)[1]
        groups = np.append(firsts, len(units))
        starts[units], ends[units] = divided(words.starts[units], words.ends[units], groups)
    words, made = replace(words, starts=starts, ends=ends), []
    for first, end in pairwise(words.offsets.tolist()):
        own = words.of_rows(np.arange(first, end), np.array([0, end - first]))
        rows = np.flatnonzero(own.flags & MARK == 0)
        made.append(Transcript(own, rows, own.keys[rows], own.starts[rows], own.ends[rows]))
    return made


def aligned(keys: Ids, others: Ids) -> tuple[Ints, Ints]:
    """The Levenshtein alignment: each key's index in `others` or -1, and the length of the run of
    equal keys that holds it, or 0."""
    places, runs = np.full(len(keys), -1), np.zeros(len(keys), np.int64)
    blocks = edit_operations(keys.tolist(), others.tolist()).as_opcodes()
    for tag, start, end, low, high in blocks.as_list():
        if tag in ("equal", "replace"):
            places[start:end] = range(low, high)
            runs[start:end] = (end - start) * (tag == "equal")
    return places, runs


def forward_filled(labels: Ints) -> Ints:
    """The labels with each -1 replaced by the label before it, or at the start by the first."""
    if not len(known := np.flatnonzero(labels >= 0)):
        return np.zeros(len(labels), np.int64)
    return np.asarray(labels[known[(np.cumsum(labels >= 0) - 1).clip(0)]])


def runs_of(mask: Bools, shortest: int) -> list[list[int]]:
    """Where each run of true values starts and ends."""
    padded = np.concatenate([[False], mask, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    runs: list[list[int]] = edges[edges[:, 1] - edges[:, 0] >= shortest].tolist()
    return runs


def in_turns(channels: Sequence[Transcript], pause: float = _PAUSE) -> Ints:
    """The order that interleaves the channels' concatenated units, phrase by phrase in time."""
    times = []
    for own in channels:
        firsts = forward_filled(np.where(own.phrase_starts(pause), np.arange(len(own)), -1))
        times.append(np.fmax.accumulate(own.starts[firsts]))
    return np.argsort(np.nan_to_num(np.concatenate(times)), kind="stable")
