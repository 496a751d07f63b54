"""How likely each n-gram of the inputs is to be in a reference, by logistic regression.

A dev set has hundreds of n-grams to a segment, so this learns each system's weight far more
steadily than tuning on a corpus score can.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from repass.combine.bits import HASH_MULTIPLIER
from repass.combine.memt.inputs import Inputs
from repass.combine.memt.ngram_stats import NgramStats
from repass.combine.memt.ngrams import KEY, ORDER, PREFIX, SIZE, USE, Ngrams, find_ngrams
from repass.combine.memt.sequences import END, Sequences, cut_alike
from repass.data.arrays import Bools, Floats, Singles, group_of, offsets_of
from repass.data.references import References

SYSTEM_TERMS = 2  # a system's weight, and how that changes with the order
_PENALTY = 20.0  # on the squares of the coefficients, against the summed log loss
_MOST_ITEMS = 1_000_000


def ngram_probs(stats: NgramStats, general: Floats, by_system: Floats) -> Floats:
    """With all coefficients zero, this is nearly each item's share of the trust."""
    parts = _parts(stats)
    return np.asarray(expit(_logits(*parts, general, by_system)), np.float64)


def fit_ngram_probs(inputs: Inputs, references: References) -> tuple[Floats, Floats]:
    """The coefficients of the predictors, and those of the systems: [systems, SYSTEM_TERMS]."""
    from scipy.optimize import minimize  # slow to import, and decoding does without it

    found = _find_in_references(inputs, references)
    step = len(found) // _MOST_ITEMS + 1
    items = np.arange(0, len(found), step)
    predictors, support, slopes, priors = (part[items] for part in _parts(inputs.stats))
    labels, size = found[::step].astype(np.float32), predictors.shape[1]
    # The predictors are much alike, and the search is far shorter in coordinates that whiten them.
    curvature = 0.15 * (predictors.T @ predictors).astype(np.float64) + _PENALTY * np.eye(size)
    whitening = np.linalg.inv(np.linalg.cholesky(curvature)).T
    scales = (0.1 * support.sum(axis=0)[:, None] * [1, 0.3] + _PENALTY) ** -0.5

    def unpack(vector: Floats) -> tuple[Floats, Floats]:
        return whitening @ vector[:size], scales * vector[size:].reshape(scales.shape)

    def loss(vector: Floats) -> tuple[float, Floats]:
        general, by_system = unpack(vector)
        logits = _logits(predictors, support, slopes, priors, general, by_system)
        value = (np.logaddexp(0, logits) - labels * logits).sum(dtype=np.float64)
        value += _PENALTY / 2 * (general @ general + (by_system**2).sum())
        errors = expit(logits) - labels
        general = errors @ predictors + _PENALTY * general
        by_system = support.T @ np.c_[errors, errors * slopes] + _PENALTY * by_system
        return float(value), np.r_[general @ whitening, (scales * by_system).ravel()]

    start, options = np.zeros(size + scales.size), {"maxiter": 100, "ftol": 1e-6}
    return unpack(minimize(loss, start, method="L-BFGS-B", jac=True, options=options).x)


def _parts(stats: NgramStats) -> tuple[Singles, Singles, Singles, Singles]:
    slopes = (stats.ngrams.items[:, SIZE] - (ORDER + 1) / 2) / 2
    priors = logit(0.02 + 0.96 * stats.shares)
    return stats.predictors, stats.support, slopes.astype(np.float32), priors.astype(np.float32)


def _logits(
    predictors: Singles,
    support: Singles,
    slopes: Singles,
    priors: Singles,
    general: Floats,
    by_system: Floats,
) -> Singles:
    base, change = (support @ by_system.astype(np.float32)).T
    return np.asarray(priors + predictors @ general.astype(np.float32) + base + slopes * change)


def _find_in_references(inputs: Inputs, references: References) -> Bools:
    """For each item, whether a reference has it."""
    words = inputs.split_alike([text for group in references for text in group])
    known = {name: key for key, name in enumerate(inputs.words.key_names, END + 1)}
    renamed = np.array([known.get(name, len(known) + 1) for name in words.key_names], np.int64)
    keys = renamed[words.keys].tolist()
    texts = (keys[start:end] for start, end in pairwise(words.offsets.tolist()))
    spans: list[Sequence[int]] = []
    sizes = []
    for segment, group in enumerate(references):
        cut = [cut_alike(inputs.sequences, segment, next(texts)) for _ in group]
        for piece in zip(*cut, strict=True):
            spans += piece
            sizes.append(len(piece))
    stream = np.array([key for span in spans for key in (*span, END)], np.int32)
    bounds, none = offsets_of([len(span) + 1 for span in spans]), np.zeros(0, np.int64)
    theirs = find_ngrams(Sequences(stream, none, bounds, none, offsets_of(sizes), none))
    return np.isin(_codes(inputs.ngrams), _codes(theirs))


def _codes(ngrams: Ngrams) -> NDArray[np.int64]:
    """A hash of each item's piece, words and use."""
    piece, items = group_of(ngrams.bounds), ngrams.items
    codes = piece * HASH_MULTIPLIER
    for order in range(1, ORDER + 1):
        rows = np.flatnonzero(items[:, SIZE] == order)
        before = codes[ngrams.bounds[piece[rows]] + items[rows, PREFIX] if order > 1 else rows]
        codes[rows] = ((before ^ (before >> 31)) + items[rows, KEY] + 2) * HASH_MULTIPLIER
    return np.asarray(codes + items[:, USE])
