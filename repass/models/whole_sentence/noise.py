"""The noise that true sentences are told apart from (the paper's Section 4.2)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, offsets_of, take_groups
from repass.models.vocabulary import BOUNDARY
from repass.models.whole_sentence.ngram import Ngram

_SUBSTITUTE, _INSERT, _DELETE = range(3)
_DRAWS = 16  # tries at a word that makes a change, before any other word will do


class Sampler(Protocol):
    """A language model that can be drawn from: an n-gram model or an LSTM."""

    def sample(self, count: int, max_length: int, seed: int) -> tuple[Ids, Ints]: ...

    def score_ids(self, ids: Ids, offsets: Ints) -> Floats: ...


@dataclass(frozen=True)
class SampledNoise:
    """Type I: sentences drawn from a language model.

    Dropping those that are too long leaves the expected number of each other sentence as it
    was, so the model's own log probability stays the right one for the loss.
    """

    model: Sampler
    samples: int
    max_length: int

    def make(self, ids: Ids, offsets: Ints, seed: int) -> tuple[Ids, Ints]:
        """Noise for a batch of true sentences."""
        return self.model.sample(self.samples * (len(offsets) - 1), self.max_length, seed)


@dataclass(frozen=True)
class EditNoise:
    """Type II: true sentences with one to `edits` substitutions, insertions or deletions.

    New words are drawn from the n-gram history at their place. As in the paper, the n-gram
    model's probability of the result stands for the noise's.
    """

    model: Ngram
    samples: int
    edits: int
    substitutions_only: bool = False

    def make(self, ids: Ids, offsets: Ints, seed: int) -> tuple[Ids, Ints]:
        """`samples` noisy copies of each sentence in turn."""
        rng = np.random.default_rng(seed)
        positions, offsets = take_groups(offsets, np.arange(len(offsets) - 1).repeat(self.samples))
        ids = ids[positions]
        wanted = rng.integers(1, self.edits + 1, len(offsets) - 1)
        for done in range(self.edits):
            ids, offsets = self._edit(ids, offsets, np.flatnonzero(wanted > done), rng)
        return ids, offsets

    def _edit(
        self, ids: Ids, offsets: Ints, rows: Ints, rng: np.random.Generator
    ) -> tuple[Ids, Ints]:
        """Make one edit in each of the rows."""
        lengths = np.diff(offsets)
        kinds = rng.integers(1 if self.substitutions_only else 3, size=len(rows))
        kinds[lengths[rows] == 0] = _INSERT
        places = offsets[rows] + rng.integers(lengths[rows] + (kinds == _INSERT))
        padded = np.append(ids, np.int32(BOUNDARY))
        before = places[:, None] + np.arange(1 - self.model.model.order, 0)
        histories = padded[np.where(before >= offsets[rows, None], before, -1)]
        substituted, inserted, deleted = (kinds == kind for kind in range(3))
        words = self._new_words(histories, padded[np.where(substituted, places, -1)], rng)
        padded[places[substituted]] = words[substituted]
        padded[places[deleted]] = BOUNDARY
        edited = np.insert(padded, places[inserted], words[inserted])
        lengths[rows] += inserted.astype(int) - deleted
        return edited[edited != BOUNDARY], offsets_of(lengths)

    def _new_words(self, histories: Ids, old: Ids, rng: np.random.Generator) -> Ids:
        """For each history, a word that is neither the old one nor the sentence's end."""
        states, words = self.model.states(histories), old.copy()
        pending = np.arange(len(old))
        for _ in range(_DRAWS):
            words[pending] = self.model.draw(states[pending], rng)
            pending = pending[(words[pending] == old[pending]) | (words[pending] == BOUNDARY)]
            if not len(pending):
                return words
        size = self.model.size - 1
        steps = rng.integers(max(size - 1, 1), size=len(pending))
        words[pending] = 1 + (old[pending] + steps) % size
        return words
