"""Batch k-best MIRA (Cherry and Foster 2012, "Batch tuning strategies for SMT")."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.pool import Pool, typical_spread


@dataclass(frozen=True, kw_only=True)
class Mira:
    """Batch k-best MIRA.

    It moves towards each segment's hope hypothesis and away from its fear hypothesis. A hypothesis
    is scored against a background corpus of the model's recent choices. That is redone once an
    epoch rather than once a segment, so that it can use any metric's vectorised score. The result
    is the running average of the weights, at the epoch where that scored best.

    Args:
        epochs: Passes over the data.
        c: The longest step.
        decay: How much of the background corpus each segment keeps.
    """

    epochs: int = 60
    c: float = 0.01
    decay: float = 0.999
    takes_sparse: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require(self.epochs > 0 and self.c > 0, "epochs and c must be above 0.")
        require(0 < self.decay <= 1, "decay must be above 0 and at most 1.")

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        weights, lag = start.copy(), np.zeros_like(start)
        fading = self.decay ** np.arange(pool.segments)[::-1]
        background = pool.totals(start) * fading.mean()
        sparse = (pool.sparse.offsets, pool.sparse.columns + len(pool.dense), pool.sparse.values)
        blocks = _blocks(pool.dense, pool.offsets)
        distinct, kind_of = _distinct(pool.counts)
        best, best_gain = start, -np.inf
        with progress("MIRA", self.epochs) as bar:
            for epoch in range(self.epochs):
                gains = metric.gain(background + distinct).take(kind_of)
                gains /= typical_spread(gains, pool.offsets) or 1.0
                order, seen = rng.permutation(pool.segments), epoch * pool.segments
                chosen = _epoch(
                    pool.offsets, blocks, sparse, gains, order, self.c, seen, weights, lag
                )
                recent = (pool.counts[chosen] * fading[:, None]).sum(axis=0)
                background = background * fading[0] * self.decay + recent
                average = weights - lag / (seen + pool.segments)
                # The last of equals: on a small set the first has only just crossed the tie.
                if (gain := pool.step(metric, average)) >= best_gain:
                    best, best_gain = average, gain
                    bar.note(f"{metric.name} {abs(gain):.2f}")
                bar.advance()
        return best


def _distinct(counts: Floats) -> tuple[Floats, Ints]:
    """The different rows, which for BLEU or WER are few, and each row's number among them."""
    keys = np.einsum("hk,k->h", counts, np.log(np.arange(counts.shape[1]) + np.pi))
    _, first, kind_of = np.unique(keys, return_index=True, return_inverse=True)
    if not (counts[first][kind_of] == counts).all():
        return counts, np.arange(len(counts))
    return np.asfortranarray(counts[first]), kind_of


def _blocks(dense: Floats, offsets: Ints) -> Floats:
    """Each segment's [features, hypotheses], end to end, so that a visit reads one stretch."""
    return np.concatenate([dense[:, first:end].ravel() for first, end in pairwise(offsets)])


@kernel
def _epoch(
    offsets: Ints,
    blocks: Floats,
    sparse: tuple[Ints, Ints, Floats],
    gains: Floats,
    order: Ints,
    c: float,
    seen: int,
    weights: Floats,
    lag: Floats,
) -> Ints:
    """Update `weights` in place, and give the model's choice for each segment visited.

    `lag` sums each update times its moment, from which the average follows without touching
    every sparse weight at every step.
    """
    bounds, columns, values = sparse
    chosen = np.empty(len(order), np.int64)
    features = len(blocks) // len(gains)
    scores, change = np.empty(len(gains)), np.zeros(len(weights))
    for visit in range(len(order)):
        first, end = offsets[order[visit]], offsets[order[visit] + 1]
        size, own = end - first, gains[first:end]
        block = blocks[first * features : end * features]
        for at in range(size):
            scores[at] = 0.0
        for feature in range(features):
            weight, column = weights[feature], block[feature * size :]
            for at in range(size):
                scores[at] += weight * column[at]
        for at in range(size if len(values) else 0):
            for k in range(bounds[first + at], bounds[first + at + 1]):
                scores[at] += weights[columns[k]] * values[k]
        best = hope = fear = 0
        highest = most_hoped = most_feared = -np.inf
        for at in range(size):
            score, gain = scores[at], own[at]
            if score > highest:
                best, highest = at, score
            if score + gain > most_hoped:
                hope, most_hoped = at, score + gain
            if score - gain > most_feared:
                fear, most_feared = at, score - gain
        chosen[visit] = first + best
        loss = own[hope] - own[fear] - (scores[hope] - scores[fear])
        if loss <= 0:
            continue
        norm = 0.0
        for feature in range(features):
            change[feature] = block[feature * size + hope] - block[feature * size + fear]
            norm += change[feature] ** 2
        hope, fear = first + hope, first + fear
        for row, sign in ((hope, 1.0), (fear, -1.0)):
            for k in range(bounds[row], bounds[row + 1]):
                before = change[columns[k]]
                change[columns[k]] += sign * values[k]
                norm += change[columns[k]] ** 2 - before**2
        rate = min(c, loss / norm) if norm > 1e-12 else 0.0
        for feature in range(features):
            _apply(feature, rate, seen + visit, change, weights, lag)
        for row in (hope, fear):
            for k in range(bounds[row], bounds[row + 1]):
                _apply(columns[k], rate, seen + visit, change, weights, lag)
    return chosen


@kernel
def _apply(at: int, rate: float, moment: int, change: Floats, weights: Floats, lag: Floats) -> None:
    weights[at] += rate * change[at]
    lag[at] += moment * rate * change[at]
    change[at] = 0.0
