"""Ridge regression on the differences among each segment's hypotheses."""

from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.tuning.pool import Pool, centered


@dataclass(frozen=True, kw_only=True)
class Regression:
    """Ridge regression, for noisy scores. Every seed gives the same weights.

    It predicts what each hypothesis adds to the score, and so learns from every hypothesis, not
    just from those that would win. The `penalty` weighs as much as that many segments with no
    signal.

    Args:
        penalty: The L2 penalty on the weights.
    """

    penalty: float = 10.0

    def __post_init__(self) -> None:
        require(self.penalty > 0, "penalty must be above 0.")

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        if not len(choices := pool.with_a_choice):
            return start
        own = pool.take(choices)
        gains = centered(own.marginal_gains(metric, start), own.offsets)
        products = own.dense @ own.dense.T
        ridge = self.penalty / own.segments * np.diag(products) + 1e-9
        weights = np.asarray(np.linalg.solve(products + np.diag(ridge), own.dense @ gains), float)
        pool.step(metric, weights)
        return weights
