"""Minimum expected risk (Smith and Eisner 2006, "Minimum risk annealing")."""

from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize

from repass.data.arrays import Floats, group_of, group_softmax
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.pool import Pool, typical_spread

_COOLING = (100.0, 10.0, 1.0)  # multiples of the final penalty
_STEPS_A_POINT = 5  # of the curve, whose real score the search itself has no use for


@dataclass(frozen=True, kw_only=True)
class Risk:
    """Minimum expected risk. Every seed gives the same weights.

    It maximises the metric of the expected counts under a softmax over each list, by L-BFGS. An L2
    penalty keeps the softmax soft. It is lowered in stages to `penalty`, which anneals from a
    smooth objective to one near the real score.

    Args:
        penalty: The L2 penalty on the weights.
    """

    penalty: float = 1.0
    takes_sparse: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require(self.penalty > 0, "penalty must be above 0.")

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        # In these units a typical segment's choice is worth one, whatever the metric.
        unit = typical_spread(pool.marginal_gains(metric, start), pool.offsets) or 1.0

        def loss(weights: Floats, penalty: float) -> tuple[float, Floats]:
            gain, gradient = expected_gain(pool, metric, weights)
            value = penalty / 2 * float(weights @ weights) - gain / unit
            return value, penalty * weights - gradient / unit

        steps = count(1)

        def watch(weights: Floats) -> None:
            if next(steps) % _STEPS_A_POINT == 0:
                pool.step(metric, weights)

        weights, options = start, {"maxiter": 100, "ftol": 1e-8}
        with progress("Expected risk", len(_COOLING)) as bar:
            for multiple in _COOLING:
                penalty = multiple * self.penalty
                weights = minimize(
                    loss, weights, penalty, "L-BFGS-B", True, callback=watch, options=options
                ).x
                pool.step(metric, weights)
                bar.advance()
        return weights


def expected_gain(pool: Pool, metric: Metric, weights: Floats) -> tuple[float, Floats]:
    """The metric of the expected counts, and its gradient by the weights."""
    posterior = group_softmax(pool.scores(weights), pool.offsets)
    expected = posterior @ pool.counts
    # A metric offers no derivative, but it has few counts, so differences are cheap.
    nudges = 1e-5 * np.maximum(np.abs(expected), 1e-3)
    gain = float(metric.gain(expected))
    worth = pool.counts @ ((metric.gain(expected + np.diag(nudges)) - gain) / nudges)
    means = np.add.reduceat(posterior * worth, pool.offsets[:-1])
    pull = posterior * (worth - np.repeat(means, np.diff(pool.offsets)))
    sparse = pool.sparse
    pulls = sparse.values * pull[group_of(sparse.offsets)] if sparse.names else None
    return gain, np.r_[pool.dense @ pull, np.bincount(sparse.columns, pulls, len(sparse.names))]
