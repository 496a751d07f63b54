"""Tuning that is quick and steady enough to repeat for every feature, and cross-validated.

It is minimum risk whatever the pass's own optimiser: MERT's luck would drown the small
differences that are wanted. Weights are fitted on a sample of the rows, but scored on all.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from repass.data.arrays import Bools, Floats, Ints
from repass.data.nbest import NBest
from repass.data.ranking import best_rows
from repass.metrics.base import Metric
from repass.tuning.numbers import Numbers
from repass.tuning.pool import Optimizer, Pool, typical_spread
from repass.tuning.tune import Fixed, tune_numbers

FOLDS = 5
_SHALLOWEST = 20  # rather than cut lists below this, the sample leaves segments out
_STEPS = 12  # stopping early is also steadier on long lists


def sample(nbest: NBest, rows: int, rng: np.random.Generator) -> Bools:
    """About so many rows: of each list its head, and as many again from anywhere below.

    References and tuned weights play no part, so the sample favours no feature.
    """
    depth = _SHALLOWEST
    while depth < nbest.sizes.max() and np.minimum(nbest.sizes, depth + 2).sum() <= rows:
        depth += 2
    draws = np.where(nbest.ranks < depth // 2, -1.0, rng.random(len(nbest.texts)))
    wanted = np.empty(len(draws), bool)
    wanted[np.lexsort((draws, nbest.segment_of))] = nbest.ranks < depth
    kept = rng.random(len(nbest)) * wanted.sum() < rows
    return np.asarray(wanted & kept[nbest.segment_of])


class QuickRisk:
    """The last stage of the optimiser `risk`, cut short."""

    def optimize(
        self, pool: Pool, metric: Metric, start: Floats, rng: np.random.Generator
    ) -> Floats:
        from scipy.optimize import minimize  # a run that finds all cached needs neither

        from repass.tuning.risk import expected_gain

        unit = typical_spread(pool.marginal_gains(metric, start), pool.offsets) or 1.0

        def loss(weights: Floats) -> tuple[float, Floats]:
            gain, gradient = expected_gain(pool, metric, weights)
            return float(weights @ weights) / 2 - gain / unit, weights - gradient / unit

        options = {"maxfun": _STEPS, "ftol": 1e-6}
        return np.asarray(minimize(loss, start, method="L-BFGS-B", jac=True, options=options).x)


class QuickSparseRisk(QuickRisk):
    takes_sparse = True


@dataclass(frozen=True)
class Retuner:
    """Retunes from the pass's starting weights, since its tuned ones have seen every fold."""

    dev: Numbers
    metric: Metric
    optimizer: Optimizer
    init: Mapping[str, float] | None
    fixed: Fixed
    fold_of: Ints  # for each segment
    sampled: Bools  # for each row

    def __call__(self, without: frozenset[str]) -> Floats:
        """Each segment's counts under weights that never saw it, nor any of these columns."""
        dev, row_folds = _without(self.dev, without), self.fold_of[self.dev.nbest.segment_of]
        init = self.init and {name: w for name, w in self.init.items() if name not in without}
        fixed = {name: weight for name, weight in self.fixed.items() if name not in without}
        chosen = dev.counts[dev.nbest.offsets[:-1]]
        for fold in np.unique(self.fold_of) if dev.nbest.column_names else ():
            fitted = dev.take(np.flatnonzero(self.sampled & (row_folds != fold)))
            weights = tune_numbers(
                fitted,
                self.metric,
                self.optimizer,
                init=init,
                fixed=fixed,
                warn=False,
                shrink=False,
            )
            held_out = dev.take(np.flatnonzero(row_folds == fold))
            chosen[self.fold_of == fold] = held_out.counts[best_rows(held_out.nbest, weights)]
        return chosen


def _without(dev: Numbers, names: frozenset[str]) -> Numbers:
    dev = dev.without(names)
    if (sparse := dev.nbest.sparse) is None:
        return dev
    kept = np.array([name not in names for name in sparse.names], bool)
    sparse = replace(sparse, values=sparse.values * kept[sparse.columns])
    return Numbers.from_arrays(dev.nbest.offsets, dev.nbest.features, dev.counts, sparse)
