"""The four features of combined pairs, and their lines."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats
from repass.models.tables.entries import BAR, FEATURES
from repass.models.tables.lexical import LexicalTables
from repass.models.tables.mixture import Mixture
from repass.models.tables.union import Pair


@dataclass(frozen=True)
class Scorer:
    counted: bool
    renormalize: bool
    lexicons: Mapping[int, LexicalTables]  # by the number of the feature that each recomputes

    def mixtures(self, pairs: Sequence[Pair]) -> list[Mixture]:
        """One for each feature, in the order of a table's scores."""
        scores = np.array([pair.scores for pair in pairs])
        sources = np.array([pair.source_counts for pair in pairs])
        everyone = np.ones_like(sources)
        direct = np.sign(sources) if self.renormalize else everyone
        below = [everyone, everyone, direct, direct]
        if self.counted:
            below[0], below[2] = np.array([pair.target_counts for pair in pairs]), sources
        # A probability times its marginal count is the pair's count, with any discount kept.
        # Moses' tmcombine.py drops the discounts.
        return [
            self.lexicons[feature].mixture(pairs, shares)
            if feature in self.lexicons
            else Mixture.of_ratios(scores[:, :, feature] * shares, shares)
            for feature, shares in enumerate(below)
        ]

    def lines(self, pairs: Sequence[Pair], weights: Floats) -> Iterator[str]:
        """`weights` is [features, tables]."""
        columns = [m.values(w) for m, w in zip(self.mixtures(pairs), weights, strict=True)]
        found = np.array([pair.found for pair in pairs])
        if len(pairs[0].scores[0]) > len(FEATURES):  # such as the constant 2.718 of old tables
            further = np.array([pair.scores for pair in pairs])[:, :, len(FEATURES) :]
            holders = np.maximum(np.count_nonzero(found, axis=1), 1)
            columns += list(further.sum(axis=1).T / holders)
        counts = [""] * len(pairs)
        if self.counted:
            scaled = weights * weights.shape[1]  # so that uniform weights add the counts
            targets = np.array([pair.target_counts for pair in pairs]) @ scaled[0]
            sources = np.array([pair.source_counts for pair in pairs]) @ scaled[2]
            counts = _printed([targets, sources, found @ scaled[2]])
        for pair, scores, counted in zip(pairs, _printed(columns), counts, strict=True):
            fields = [pair.source, pair.target, scores, pair.links, counted, pair.rest]
            yield BAR.join(fields[: 6 if pair.rest else 5 if counted else 4]).rstrip(" ")


def _printed(columns: Sequence[Floats]) -> list[str]:
    pattern = " ".join(["%.6g"] * len(columns))
    return [pattern % row for row in zip(*(column.tolist() for column in columns), strict=True)]
