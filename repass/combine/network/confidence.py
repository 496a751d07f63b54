"""The probability that an arc's word is right, if it is chosen: a logistic regression."""

import numpy as np

from repass.combine.network.cells import around
from repass.combine.network.networks import Networks
from repass.data.arrays import Bools, Floats
from repass.errors import RepassError

# For the columns of `features`. BY_SHARES is a compromise among dev sets of 1-bests, N-best lists
# and a crowd's transcripts. BY_VOTER uses the learned voter's log odds as they are.
BY_SHARES = np.array([-1.1, 0.8, 4.3, -1.7, -1.0, 0.0, 0.0])
BY_VOTER = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
_L2 = 2.0  # the pull towards those weights, which a small dev set should not overturn


def features(nets: Networks, shares: Floats, log_odds: Floats) -> Floats:
    """A row for each arc. `log_odds` are the fitted vote's own, on any scale."""
    votes, arcs = nets.votes, nets.arcs
    doubt = around(1 - shares[nets.best_arcs(shares)], arcs.segments, 2, 2)[arcs.slot] / 4
    ballots = nets.sum_slots(nets.tally(votes.shares()))
    stated = nets.confidences
    unsure = nets.sum_tokens(np.nan_to_num(stated - 1)) if len(stated) else np.zeros(len(shares))
    columns = [np.ones(len(shares)), shares, shares**2, doubt, 1 / ballots, unsure / ballots]
    return np.stack([*columns, log_odds], axis=1)


def confidences(table: Floats, weights: Floats) -> Floats:
    if weights.shape != table.shape[1:] or not np.isfinite(weights).all():
        raise RepassError("the stored calibration of confidences is damaged. Tune again.")
    return logistic(table @ weights).clip(1e-3, 1 - 1e-3)


def calibrate(rows: Floats, right: Bools, start: Floats) -> Floats:
    """The weights of `features`, from those of some words and whether they were right."""

    def loss(weights: Floats) -> float:
        misfit = np.logaddexp(0, np.where(right, -1, 1) * (rows @ weights)).sum()
        return float(misfit + _L2 / 2 * ((weights - start) ** 2).sum())

    weights = start
    for _ in range(12):  # Newton's method, with shorter steps where a whole one overshoots
        chances = logistic(rows @ weights)
        slope = rows.T @ (chances - right) + _L2 * (weights - start)
        curve = (rows.T * (chances * (1 - chances))) @ rows + _L2 * np.eye(len(start))
        step = np.linalg.solve(curve, slope)
        weights = min((weights - step * size for size in (1, 0.3, 0.05, 0)), key=loss)
    return weights


def logistic(values: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -values))
