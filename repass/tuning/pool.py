"""What an optimiser works on: numbers only, on one scale, with no texts and no broken scores."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from repass.data.arrays import Floats, Ints, group_argmax, group_mean, group_of, take_groups
from repass.data.sparse import Sparse
from repass.metrics.base import Metric


@dataclass(frozen=True)
class Pool:
    """A weight vector has an entry for each row of `dense`, then one for each sparse name.

    Dense features are centred within each segment and have a typical spread of one there.
    """

    offsets: Ints
    dense: Floats  # [features, hypotheses]
    sparse: Sparse
    counts: Floats  # [hypotheses, the metric's counts]
    curve: list[float] = field(default_factory=list)  # an optimiser may add its gain at each step

    @property
    def segments(self) -> int:
        return len(self.offsets) - 1

    @property
    def with_a_choice(self) -> Ints:
        """The segments whose hypotheses do not all have the same counts."""
        starts = self.offsets[:-1]
        differ = np.maximum.reduceat(self.counts, starts) > np.minimum.reduceat(self.counts, starts)
        return np.flatnonzero(differ.any(axis=1))

    def take(self, segments: Ints) -> "Pool":
        rows, offsets = take_groups(self.offsets, segments)
        dense = np.ascontiguousarray(self.dense[:, rows])
        return Pool(offsets, dense, self.sparse.take(rows), self.counts[rows])

    def scores(self, weights: Floats) -> Floats:
        # Not BLAS, whose rounding depends on a row's position and on the number of threads.
        scores: Floats = np.einsum("f,fh->h", weights[: len(self.dense)], self.dense)
        return scores + self.sparse.dot(weights[len(self.dense) :]) if self.sparse.names else scores

    def normalized(self, weights: Floats) -> Floats:
        """The same ranking, with scores of spread one."""
        return weights / (typical_spread(self.scores(weights), self.offsets) or 1.0)

    def best_rows(self, weights: Floats) -> Ints:
        return group_argmax(self.scores(weights), self.offsets)

    def totals(self, weights: Floats) -> Floats:
        """The summed counts of the hypotheses that these weights choose."""
        return np.asarray(self.counts[self.best_rows(weights)].sum(axis=0))

    def step(self, metric: Metric, weights: Floats) -> float:
        """The gain of these weights, which becomes the next point of the tuning curve."""
        self.curve.append(float(metric.gain(self.totals(weights))))
        return self.curve[-1]

    def marginal_gains(self, metric: Metric, weights: Floats) -> Floats:
        """How the corpus score moves if a row replaces its segment's choice under these weights.

        This serves as a sentence-level score for any metric, and has none of the bias towards
        short output that smoothed sentence BLEU has.
        """
        chosen = self.counts[self.best_rows(weights)]
        others = chosen.sum(axis=0) - chosen
        return metric.gain(others[group_of(self.offsets)] + self.counts)


class Optimizer(Protocol):
    """It may set `takes_sparse = True`, and then gets a weight for each sparse feature too."""

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        """Better weights, at any scale. `start` gives scores a spread of one, or is all zero."""
        ...


def takes_sparse(optimizer: Optimizer | None) -> bool:
    return getattr(optimizer, "takes_sparse", False)


def typical_spread(values: Floats, offsets: Ints) -> float:
    """The median standard deviation within the segments where the values vary; 0 if none does."""
    starts = offsets[:-1]
    varies = np.maximum.reduceat(values, starts) > np.minimum.reduceat(values, starts)
    if not varies.any():
        return 0.0
    squares = centered(values, offsets)
    variances = np.add.reduceat(np.square(squares, out=squares), starts) / np.diff(offsets)
    return float(np.sqrt(np.median(variances[varies])))


def centered(values: Floats, offsets: Ints) -> Floats:
    means = group_mean(values, offsets)
    return np.subtract(values, means, out=means)
