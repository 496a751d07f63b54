"""Keeping a small dev set from making things worse.

On a few segments any optimiser finds weights that fit noise: on ten, MERT loses several points
of BLEU on new data. Cross-validation therefore decides how much of the step from the starting
weights to the tuned ones is kept.
"""

from collections.abc import Callable

import numpy as np

from repass.data.arrays import Floats
from repass.metrics.base import Metric
from repass.tuning.folds import deal_folds, split_folds
from repass.tuning.pool import Pool

_SHARES = (1.0, 0.5, 0.25)
_FOLDS = 5


def is_small(pool: Pool) -> bool:
    """Whether dev has under 20 segments with a choice for each dense weight.

    Under 50 such segments is always small, and 300 or more never is.
    """
    return len(pool.with_a_choice) < min(max(20 * len(pool.dense), 50), 300)


def supported_share(
    pool: Pool, metric: Metric, start: Floats, optimize: Callable[[Pool], Floats]
) -> float:
    """The share of the step that gains most on held-out segments, less a margin; 0 if none gains.

    The margin is about two standard errors for two segments, one for 15, and a half for 125.
    There is none if several segments gain, none loses, and they are no fewer than the weights.
    """
    choices = pool.with_a_choice
    if len(choices) < 2:
        return 0.0
    first = pool.counts[pool.best_rows(start)]
    chosen = np.repeat(first[None], len(_SHARES), axis=0)
    for held_out, _ in split_folds(deal_folds(len(choices), _FOLDS)):
        segments = choices[held_out]
        training = pool.take(np.setdiff1d(np.arange(pool.segments), segments))
        tuned = training.normalized(optimize(training))
        if metric.gain(training.totals(tuned)) > metric.gain(training.totals(start)):
            for own, share in zip(chosen, _SHARES, strict=True):
                own[segments] = pool.counts[pool.best_rows(blend(start, tuned, share))[segments]]
    total = first.sum(axis=0)
    gains = (metric.gain(total - first + chosen) - metric.gain(total))[:, choices]
    error = gains.std(axis=1, ddof=1) * np.sqrt(len(choices))
    if len(choices) >= len(pool.dense):
        error[(gains.min(axis=1) >= 0) & ((gains > 0).sum(axis=1) > 1)] = 0
    assured = gains.sum(axis=1) - 2.5 * len(choices) ** (-1 / 3) * error
    return _SHARES[int(assured.argmax())] if assured.max() > 1e-9 else 0.0


def blend(start: Floats, tuned: Floats, share: float) -> Floats:
    return (1 - share) * start + share * tuned
