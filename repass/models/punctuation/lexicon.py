"""Chinese words and their parts of speech, cut as jieba does without its HMM, but compiled."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.models.punctuation.hashing import KeyIndex, Keys, code, extended, is_sorted

_LONGEST = 6  # characters in a word
_START = np.uint64(1 << 40)


@dataclass(frozen=True)
class Lexicon:
    keys: Keys
    counts: NDArray[np.uint32]
    tags: NDArray[np.uint32]

    @classmethod
    def of(cls, entries: Mapping[str, tuple[int, str]]) -> "Lexicon":
        """From each word's count and part of speech."""
        words = [word for word in entries if len(word) <= _LONGEST]
        letters = np.array(words, f"U{_LONGEST}").view(np.uint32).reshape(-1, _LONGEST)
        codes = np.zeros(letters.max(initial=0) + 1, np.uint64)
        present = np.unique(letters)
        codes[present] = [code(chr(letter)) for letter in present]
        keys = np.full(len(words), _START)
        for column in letters.T:
            keys = np.where(column, extended(keys, codes[column]), keys)
        keys, first = np.unique(keys, return_index=True)
        counts = np.array([entries[word][0] for word in words], np.uint32)
        tags = np.array([code(entries[word][1]) for word in words]).astype(np.uint32)
        return cls(keys, counts[first], tags[first])

    def is_valid(self) -> bool:
        same = self.keys.shape == self.counts.shape == self.tags.shape
        return same and is_sorted(self.keys) and bool(self.counts.all())

    @cached_property
    def _tables(self) -> tuple[KeyIndex, Floats, Keys]:
        """With a last row for unknown units, which count as seen once."""
        scores = np.log(np.r_[self.counts, 1] / max(self.counts.sum(), 1))
        return KeyIndex(self.keys), scores, np.r_[self.tags, 0].astype(np.uint64)

    def cut(self, units: Keys, after: Ints) -> tuple[Ints, Keys, Keys]:
        """The likeliest words: their first units, keys, and parts of speech or else 0.

        `after` says how many units follow each in its line.
        """
        index, scores, tags = self._tables
        keys = np.empty((_LONGEST, len(units)), np.uint64)
        for more in range(_LONGEST):
            keys[more] = extended(keys[more - 1] if more else _START, np.roll(units, -more))
        rows = index.rows(keys.ravel()).reshape(keys.shape)
        usable = (rows >= 0) & (np.arange(_LONGEST)[:, None] <= after)
        usable[0] |= ~usable.any(axis=0)
        starts = _best_starts(np.where(usable, scores[rows], -np.inf), after)
        chosen = np.diff(starts, append=len(units)) - 1, starts
        return starts, keys[chosen], tags[rows[chosen]]


@kernel
def _best_starts(scores: Floats, after: Ints) -> Ints:
    """`scores[more, at]` is that of the word from unit `at` to unit `at + more`."""
    best = np.zeros(len(after))
    ends = np.arange(1, len(after) + 1)
    for at in range(len(after) - 1, -1, -1):
        best[at] = -np.inf
        for more in range(min(len(scores), after[at] + 1)):
            score = scores[more, at] + (best[at + more + 1] if more < after[at] else 0.0)
            if score >= best[at]:
                best[at], ends[at] = score, at + more + 1
    starts = [0]
    while ends[starts[-1]] < len(after):
        starts.append(ends[starts[-1]])
    return np.array(starts)
