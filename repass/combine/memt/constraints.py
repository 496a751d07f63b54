"""Which of the search's outputs are damaged: they lose or repeat what the inputs agree on."""

from itertools import pairwise

import numpy as np

from repass.combine.markup import MarkupCheck
from repass.data.arrays import Bools, Floats, Ids, Ints, group_of
from repass.data.nbest import NBest
from repass.data.units import CLOSES, FIGURE, OPENS, PROTECTED
from repass.data.words import Words

_GUARDED = FIGURE | PROTECTED | OPENS | CLOSES
_AGREED = 0.75  # of a segment's votes


class Constraints:
    """An output must have the tags and placeholders of a sound input. It must have each figure,
    protected unit, quote and bracket as often as most inputs do, and no more often than any.
    """

    def __init__(self, words: Words, inputs: NBest, votes: Floats) -> None:
        """`words` are the texts of `inputs`, and `votes` are their weights."""
        segments = inputs.offsets
        votes = np.where(np.diff(words.offsets) > 0, votes, 0.0)
        self._markup, self._segments = MarkupCheck(words, segments, votes, inputs.source), segments
        self._ranks = self._markup.sound * (1 + votes)
        self._limits: dict[int, tuple[Ids, Ints, Ints]] = {}  # keys, and their least and most
        texts, keys = _guarded(words)
        bounds = np.searchsorted(texts, segments)
        for segment in np.flatnonzero(np.diff(bounds)).tolist():
            first, end = segments[segment : segment + 2]
            own = slice(*bounds[segment : segment + 2])
            distinct = np.unique(keys[own])
            counts = _count(texts[own] - first, keys[own], distinct, end - first)
            support = np.tensordot(votes[first:end], counts[:, None] >= counts[None], (0, 0))
            agreed = support >= (_AGREED - 1e-9) * votes[first:end].sum()
            self._limits[segment] = distinct, (counts * agreed).max(axis=0), counts.max(axis=0)

    def passing(self, outputs: Words, offsets: Ints, segments: Ints) -> Bools:
        """`offsets` divide the outputs among `segments`, which are numbered as the inputs' are.

        The limits on counts give way in a segment where no output keeps them all.
        """
        passing = ~self._markup.broken(outputs, segments[group_of(offsets)])
        texts, keys = _guarded(outputs)
        spans = zip(pairwise(offsets), pairwise(np.searchsorted(texts, offsets)), strict=True)
        for segment, ((first, end), (low, high)) in zip(segments.tolist(), spans, strict=True):
            if segment in self._limits:
                distinct, least, most = self._limits[segment]
                counts = _count(texts[low:high] - first, keys[low:high], distinct, end - first)
                within = passing[first:end] & ((counts >= least) & (counts <= most)).all(axis=1)
                if within.any():
                    passing[first:end] = within
        return passing

    def safest_input(self, segment: int) -> int:
        """The sound input with the most votes."""
        first, end = self._segments[segment : segment + 2]
        return int(first + self._ranks[first:end].argmax())


def _guarded(words: Words) -> tuple[Ints, Ids]:
    """The text and the key of each guarded row."""
    rows = np.flatnonzero(words.flags & _GUARDED)
    return np.searchsorted(words.offsets, rows, "right") - 1, words.keys[rows]


def _count(texts: Ints, keys: Ids, distinct: Ids, size: int) -> Ints:
    """Shape [texts, distinct keys]. The keys are all among the `distinct` ones."""
    cells = texts * len(distinct) + np.searchsorted(distinct, keys)
    return np.bincount(cells, minlength=size * len(distinct)).reshape(size, -1)
