"""Batch k-best MIRA (Cherry and Foster 2012, "Batch tuning strategies for SMT")."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.pool import Pool, spread


@dataclass(frozen=True, kw_only=True)
class Mira:
    """Moves towards each segment's hope and away from its fear, by steps of at most `c`.

    A hypothesis is judged against a background corpus of the model's recent choices, which
    fades by `decay` with each segment. The judging is redone once an epoch rather than once a
    segment, so that it can use any metric's vectorised score. The result is the running average
    of the weights, at the epoch where that scored best.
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
        best, best_gain = start, -np.inf
        with progress("MIRA", self.epochs) as bar:
            for epoch in range(self.epochs):
                gains = metric.gain(background + pool.counts)
                gains = gains / (spread(gains, pool.offsets) or 1.0)
                order, seen = rng.permutation(pool.segments), epoch * pool.segments
                chosen = _epoch(
                    pool.offsets, pool.dense, sparse, gains, order, self.c, seen, weights, lag
                )
                recent = (pool.counts[chosen] * fading[:, None]).sum(axis=0)
                background = background * fading[0] * self.decay + recent
                average = weights - lag / (seen + pool.segments)
                if (gain := pool.step(metric, average)) > best_gain:
                    best, best_gain = average, gain
                    bar.note(f"{metric.name} {abs(gain):.2f}")
                bar.advance()
        return best


@kernel
def _epoch(
    offsets: Ints,
    dense: Floats,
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
    scores = np.empty(len(gains))
    change = np.zeros(len(weights))
    for visit in range(len(order)):
        first, end = offsets[order[visit]], offsets[order[visit] + 1]
        own = scores[: end - first]
        own[:] = 0.0
        for feature in range(len(dense)):
            weight, column = weights[feature], dense[feature, first:end]
            for at in range(len(own)):
                own[at] += weight * column[at]
        best = hope = fear = first
        for row in range(first, end):
            for k in range(bounds[row], bounds[row + 1]):
                own[row - first] += weights[columns[k]] * values[k]
            score = own[row - first]
            if score > own[best - first]:
                best = row
            if score + gains[row] > own[hope - first] + gains[hope]:
                hope = row
            if score - gains[row] > own[fear - first] - gains[fear]:
                fear = row
        chosen[visit] = best
        loss = gains[hope] - gains[fear] - (own[hope - first] - own[fear - first])
        if loss <= 0:
            continue
        norm = 0.0
        for feature in range(len(dense)):
            change[feature] = dense[feature, hope] - dense[feature, fear]
            norm += change[feature] ** 2
        for row, sign in ((hope, 1.0), (fear, -1.0)):
            for k in range(bounds[row], bounds[row + 1]):
                before = change[columns[k]]
                change[columns[k]] += sign * values[k]
                norm += change[columns[k]] ** 2 - before**2
        rate = min(c, loss / norm) if norm > 1e-12 else 0.0
        for feature in range(len(dense)):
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
