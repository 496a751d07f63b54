"""Biases that maximise the F1 of the marks. The likeliest choice writes too few."""

import numpy as np

from repass.data.arrays import Floats, Ids, Ints
from repass.models.punctuation.message import PREDICTED, Mark

_SOFTNESS = 0.25  # a softmax temperature, so that single cases do not decide the fit
_LIMIT = 3.0


def f1_by_mark(chosen: Floats, truth: Ids | Ints) -> Floats:
    """From 0 to 1. `chosen[unit, mark]` is 1 for the chosen mark, or a share of 1."""
    right = np.bincount(truth, chosen[np.arange(len(truth)), truth], PREDICTED)
    total = chosen.sum(axis=0) + np.bincount(truth, minlength=PREDICTED)
    return np.asarray(2 * right / np.maximum(total, 1e-9))


def fit_biases(probabilities: Floats, truth: Ids) -> Floats:
    """Maximise the marks' F1 on held-out text, weighted by their counts.

    Exclamation marks count for half, since a wrong one changes the tone. With few marks to go
    by, the biases stay near 0.
    """
    from scipy.optimize import minimize  # slow to import

    open_ = (truth != Mark.NONE) | (probabilities[:, Mark.NONE] < 0.99)
    sharpened, truth = probabilities[open_] ** (1 / _SOFTNESS), truth[open_]
    worth = np.bincount(truth, minlength=PREDICTED) * np.array([0, 1, 1, 1, 0.5])

    def loss(biases: Floats) -> float:
        chosen = sharpened * np.exp(np.r_[0, biases] / _SOFTNESS)
        chosen /= chosen.sum(axis=1, keepdims=True)
        return float(biases @ biases - f1_by_mark(chosen, truth) @ worth)

    start = np.zeros(PREDICTED - 1)
    return np.asarray(np.r_[0, minimize(loss, start, bounds=[(-_LIMIT, _LIMIT)] * len(start)).x])
