"""How much each feature influences the ranking: in a whole set, and in one segment's choice."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from repass.data.arrays import Floats, Ints, group_mean
from repass.data.labels import group_names
from repass.data.nbest import NBest
from repass.data.ranking import repaired

SPARSE = "sparse features"


def column_groups(nbest: NBest, added: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """The list's own columns by their labels, its sparse ones as one, then the added features'."""
    taken = {column for columns in added.values() for column in columns}
    groups: dict[str, Sequence[str]] = {
        **group_names(name for name in nbest.features if name not in taken)
    }
    if sparse := [name for name in nbest.column_names[len(nbest.features) :] if name not in taken]:
        groups[SPARSE] = sparse
    return groups | {name: [*groups.get(name, ()), *own] for name, own in added.items()}


def weighted(nbest: NBest, weights: Mapping[str, float], columns: Sequence[str]) -> Floats:
    """These columns' part of each row's total."""
    part = np.zeros(len(nbest.texts))
    for name in columns:
        if name in nbest.features and (weight := weights.get(name)):
            part += weight * repaired(nbest.features[name], nbest.offsets)
    if nbest.sparse and (own := set(columns) - nbest.features.keys()):
        vector = [weights.get(name, 0.0) if name in own else 0.0 for name in nbest.sparse.names]
        part += nbest.sparse.dot(np.array(vector))
    return part


def usual_spread(values: Floats, nbest: NBest) -> float:
    """The mean standard deviation within a list, over the lists that offer a choice."""
    squares = (values - group_mean(values, nbest.offsets)) ** 2
    deviations = np.sqrt(np.add.reduceat(squares, nbest.offsets[:-1]) / nbest.sizes)
    return float(deviations[nbest.sizes > 1].mean()) if nbest.sizes.max() > 1 else 0.0


def scaled_weights(
    nbest: NBest, weights: Mapping[str, float], added: Mapping[str, Sequence[str]]
) -> list[dict[str, Any]]:
    """Each weight times its column's spread. A feature's sparse columns count as one, unsigned."""
    found: list[dict[str, Any]] = []
    for feature, columns in column_groups(nbest, added).items():
        for name in columns:
            if name in nbest.features and name in weights:
                spread = usual_spread(repaired(nbest.features[name], nbest.offsets), nbest)
                figures = {"weight": weights[name], "spread": spread}
                found.append({"name": name, **figures, "scaled": weights[name] * spread})
        if sparse := [name for name in columns if name not in nbest.features]:
            scaled = usual_spread(weighted(nbest, weights, sparse), nbest)
            found.append({"name": feature, "sparse": len(sparse), "scaled": scaled})
    return found


def contributions(
    nbest: NBest,
    weights: Mapping[str, float],
    added: Mapping[str, Sequence[str]],
    losers: Ints,
    winners: Ints,
) -> tuple[list[str], Floats]:
    """The features' names, and [segments, features]: by how much each prefers the winner.

    A row sums to the difference of the two hypotheses' totals.
    """
    groups = column_groups(nbest, added)
    parts = (weighted(nbest, weights, columns) for columns in groups.values())
    differences = np.array([part[winners] - part[losers] for part in parts])
    return list(groups), differences.reshape(len(groups), len(winners)).T
