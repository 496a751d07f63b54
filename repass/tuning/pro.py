"""Pairwise ranking optimisation (Hopkins and May 2011, "Tuning as ranking")."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from repass.data.arrays import Floats, Ints, group_softmax
from repass.metrics.base import Metric
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.pool import Pool

_SHARPNESS = 3.0  # of the softmax, over scores of spread one
_BLEND = 0.3


@dataclass(frozen=True, kw_only=True)
class Pro:
    """Pairwise ranking optimisation: logistic regression on pairs of hypotheses.

    The paper alternates this with decoding, which keeps the pairs near the top of the model's
    ranking. With a fixed list, each round instead draws pairs from a softmax of the scores so far.
    A pair weighs as much as it moves the corpus score. Each fit is blended into the weights, and
    the best blend is kept.

    Args:
        rounds: How often pairs are drawn and fitted.
        pairs: Pairs for each segment in a round.
        penalty: The L2 penalty on the weights.
    """

    rounds: int = 10
    pairs: int = 30
    penalty: float = 1.0
    takes_sparse: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require(self.rounds > 0 and self.pairs > 0, "rounds and pairs must be above 0.")
        require(self.penalty > 0, "penalty must be above 0.")

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        weights, best, best_gain = start, start, -np.inf
        with progress("PRO", self.rounds) as bar:
            for _ in range(self.rounds):
                one, other = self._draw(pool, weights, rng)
                gains = pool.marginal_gains(metric, weights)
                fitted = pool.normalized(self._fit(pool, one, other, gains[one] - gains[other]))
                weights = pool.normalized((1 - _BLEND) * weights + _BLEND * fitted)
                if (gain := pool.step(metric, weights)) > best_gain:
                    best, best_gain = weights, gain
                bar.advance()
        return best

    def _draw(self, pool: Pool, weights: Floats, rng: np.random.Generator) -> Ints:
        """Shape [2, pairs]: rows, the two of a pair from one segment."""
        cumulative = np.cumsum(group_softmax(_SHARPNESS * pool.scores(weights), pool.offsets))
        segments = np.repeat(np.arange(pool.segments), self.pairs)
        rows = np.searchsorted(cumulative, segments + rng.random((2, len(segments))))
        return np.clip(rows, pool.offsets[segments], pool.offsets[segments + 1] - 1)

    def _fit(self, pool: Pool, one: Ints, other: Ints, margins: Floats) -> Floats:
        one, other, margins = (part[margins != 0] for part in (one, other, margins))
        if not len(margins):
            return np.zeros(len(pool.dense) + len(pool.sparse.names))
        # The classifier wants both classes, so each pair is shown from both sides.
        differences = _differences(pool, np.r_[one, other], np.r_[other, one])
        margins = np.r_[margins, -margins]
        classifier = LogisticRegression(C=1 / self.penalty, fit_intercept=False, max_iter=200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # judged by dev score in any case
            classifier.fit(differences, margins > 0, np.abs(margins) / np.abs(margins).mean())
        return np.asarray(classifier.coef_[0])


def _differences(pool: Pool, rows: Ints, others: Ints) -> Any:
    dense = (pool.dense[:, rows] - pool.dense[:, others]).T
    if not pool.sparse.names:
        return dense
    sparse = pool.sparse
    shape = (len(sparse), len(sparse.names))
    matrix = csr_array((sparse.values, sparse.columns, sparse.offsets), shape, copy=True)
    return hstack([csr_array(dense), matrix[rows] - matrix[others]], format="csr")
