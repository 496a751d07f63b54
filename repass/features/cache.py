"""A cache language model (Kuhn and De Mori 1990): names and spellings recur within a document."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from repass.data.arrays import Floats, Ints, group_of, group_softmax
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import totals
from repass.data.tokens import number_words
from repass.features.base import Needs
from repass.plugins.options import require

_LOCAL = 0.2  # the cache's share of its mixture with the whole list's word frequencies
_UNSEEN = 1.0  # added to every word's count, so that one stray occurrence counts for little


class Cache:
    """Rewards words that recur in nearby segments. The list must be in document order.

    The score is how much likelier the words are near this segment than in the whole list. The
    evidence is the other segments' hypotheses, weighted by the softmax of their scores.

    Args:
        within: A key, such as speaker, that nearby segments must share.
        reach: The distance in segments at which evidence halves.
    """

    def __init__(self, *, within: str | None = None, reach: float = 30.0) -> None:
        require(reach > 0, "the reach of 'cache' must be above 0.")
        self._within, self._decay = within, 0.5 ** (1 / reach)
        self.needs = Needs(context=(within,) if within else (), whole_list=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        segments, tokens = len(nbest), number_words(nbest.texts)
        row, word = group_of(tokens.offsets), tokens.ids.astype(np.int64)
        # A pair is a word in a segment; its presence is the chance that the segment has the word.
        pairs, pair_of = np.unique(word * segments + nbest.segment_of[row], return_inverse=True)
        once = np.unique(word * len(nbest.texts) + row, return_index=True)[1]
        posterior = group_softmax(totals(nbest, {SCORE: 1.0}), nbest.offsets)
        presence = np.bincount(pair_of[once], posterior[row[once]], len(pairs)).astype(np.float64)
        words, places = np.divmod(pairs, segments)

        document = self._documents(nbest)
        near = self._around(presence, places, words * segments + document[places])
        reached = self._around(np.ones(segments), np.arange(segments), document)
        local = near / np.maximum(reached[places], 1e-9)
        overall = (np.bincount(words, presence)[words] - presence + _UNSEEN) / segments
        gain = np.log1p(_LOCAL / (1 - _LOCAL) * local / overall)
        return {"cache": np.bincount(row, gain[pair_of], len(nbest.texts)).astype(np.float64)}

    def _documents(self, nbest: NBest) -> Ints:
        if not (self._within and nbest.context):
            return np.zeros(len(nbest), np.int64)
        values = [context[self._within] for context in nbest.context]
        return np.cumsum([0, *(before != after for before, after in pairwise(values))])

    def _around(self, values: Floats, places: Ints, groups: Ints) -> Floats:
        """For each value, the sum of the others of its group, each faded by its distance."""
        fading = np.where(np.diff(groups) == 0, self._decay ** np.abs(np.diff(places)), 0.0)
        return _faded_sums(values, fading) + _faded_sums(values[::-1], fading[::-1])[::-1]


def _faded_sums(values: Floats, fading: Floats) -> Floats:
    sums = [0.0]
    for value, factor in zip(values.tolist(), fading.tolist(), strict=False):
        sums.append((sums[-1] + value) * factor)
    return np.array(sums[: len(values)])
