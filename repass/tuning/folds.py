"""Dealing a dev set into folds, for every cross-validation."""

import numpy as np

from repass.data.arrays import Bools, Ints
from repass.metrics.groups import Groups

_BLOCKS_A_FOLD = 4


def deal_folds(segments: int, folds: int, groups: Groups | None = None) -> Ints:
    """Each segment's fold, from 0. With fewer segments than folds, each is a fold of its own.

    Groups stay whole, if there is one for each fold. Otherwise blocks of consecutive segments do,
    which keeps most documents and speakers together. A fold takes several blocks, so that it has
    a share of every domain.
    """
    if groups is None or groups.count < folds:
        return np.arange(segments) * min(segments, folds * _BLOCKS_A_FOLD) // segments % folds
    sizes, fold_of = np.bincount(groups.labels), np.empty(groups.count, np.int64)
    loads = [0] * folds
    for group in np.argsort(-sizes, kind="stable").tolist():
        fold_of[group] = fold = loads.index(min(loads))
        loads[fold] += sizes[group]
    return fold_of[groups.labels]


def deal_scored_folds(scored: Bools, folds: int) -> Ints:
    """Where only some segments have a score, each fold gets its share of those."""
    places: Ints = np.maximum(np.cumsum(scored) - 1, 0)
    return np.asarray(deal_folds(max(int(scored.sum()), 1), folds)[places])


def split_folds(fold_of: Ints) -> list[tuple[Ints, Ints]]:
    """For each fold, the positions that it holds out, and those left to train on."""
    return [
        (np.flatnonzero(fold_of == n), np.flatnonzero(fold_of != n)) for n in np.unique(fold_of)
    ]
