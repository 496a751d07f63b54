"""Minimum error rate training: exact line searches from many starting points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.envelope import ErrorSurface, Slopes
from repass.tuning.pool import Pool

_NARROWEST = 1e-7  # a narrower interval is rounding between corners that coincide
_FARTHEST = 1e6  # and a corner farther out is rounding between lines that are parallel
_LEAST_GAIN = 1e-6

Line = tuple[Floats, Slopes]  # a direction in weight space, and how it moves each score


@dataclass(frozen=True, kw_only=True)
class Mert:
    """Minimum error rate training, by Och's exact line search.

    A climb searches along the features' axes and along random lines, moving after each search,
    until ten in a row (more, with many features) gain nothing. The restarts begin far from the best
    optimum so far and close in on it, since coordinate search from uniformly random points stalls
    well below the best dev score. Random steps are drawn so that every way of changing the ranking
    is as likely, however alike some features are.

    Args:
        restarts: How many random starting points.
        directions: Random directions, beside each feature's own.
    """

    restarts: int = 20
    directions: int = 16

    def __post_init__(self) -> None:
        require(
            min(self.restarts, self.directions) >= 0, "restarts and directions cannot be below 0."
        )

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        features = len(start)
        covariance = pool.dense @ pool.dense.T / pool.dense.shape[1]
        variances, axes = np.linalg.eigh(covariance)
        whitening = (axes / np.sqrt(variances.clip(0) + 0.01)) @ axes.T

        def unit(weights: Floats) -> Floats:
            return weights / (np.sqrt(max(weights @ covariance @ weights, 0)) or 1.0)

        def random_step() -> Floats:
            return unit(whitening @ rng.normal(size=features))

        offsets = pool.offsets
        surface = ErrorSurface(offsets, pool.counts)
        lines = [
            (axis, Slopes.of(f, offsets))
            for axis, f in zip(np.eye(features), pool.dense, strict=True)
        ]
        for direction in (random_step() for _ in range(self.directions)):
            lines.append((direction, Slopes.of(pool.scores(direction), offsets)))
        best, best_gain = start, -np.inf
        with progress("MERT", self.restarts + 1) as bar:
            for distance in [0.0, *np.geomspace(1.0, 0.1, self.restarts)]:
                point = unit(unit(best) + distance * random_step())
                weights, gain = _climb(pool, surface, metric, point, lines, rng)
                if gain > best_gain:
                    best, best_gain = weights, gain
                    bar.note(f"{metric.name} {abs(gain):.2f}")
                pool.curve.append(best_gain)
                bar.advance()
        return best


def _climb(
    pool: Pool,
    surface: ErrorSurface,
    metric: Metric,
    weights: Floats,
    lines: Sequence[Line],
    rng: np.random.Generator,
) -> tuple[Floats, float]:
    scores = pool.scores(weights)
    gain = float(metric.gain(pool.totals(weights)))
    fruitless = 0
    while True:
        for line in rng.permutation(len(lines)):
            direction, slopes = lines[line]
            step, reached = line_search(surface, metric, scores, slopes)
            fruitless += 1
            if reached > gain + _LEAST_GAIN:
                weights, scores = weights + step * direction, scores + step * slopes.values
                gain, fruitless = reached, 0
            if fruitless >= min(len(lines), max(len(weights) // 2, 10)):
                return weights, float(metric.gain(pool.totals(weights)))


def line_search(
    surface: ErrorSurface, metric: Metric, scores: Floats, slopes: Slopes
) -> tuple[float, float]:
    """The middle of the best interval along a line (the widest of equals), and its gain."""
    steps, totals = surface.along(scores, slopes)
    gains = metric.gain(totals)
    if not len(steps):
        return 0.0, float(gains[0])
    edges = np.clip(np.concatenate(([steps[0] - 1], steps, [steps[-1] + 1])), -_FARTHEST, _FARTHEST)
    widths = np.diff(edges)
    gains = np.where(widths > _NARROWEST, gains, -np.inf)
    best = int(np.argmax(np.where(gains == gains.max(), widths, -1)))
    return float(edges[best] + widths[best] / 2), float(gains[best])
