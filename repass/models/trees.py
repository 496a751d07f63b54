"""Gradient-boosted trees: kept and run as plain arrays. boosting.py grows them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, group_of, offsets_of
from repass.errors import RepassError
from repass.models import boosting
from repass.models.boosting import LEAF, Boosting
from repass.models.modelfile import Arrays

Table = boosting.Table

_BLOCK = 256


class Trees(NamedTuple):
    """The nodes of all trees, each child after its parent. The leaves reached sum to log odds."""

    roots: Ids
    columns: Ids  # the feature that a node tests, or LEAF
    values: Floats  # a leaf's value, or the greatest feature value that goes left
    lefts: Ids
    rights: Ids
    missing: Ids  # the child for NaN

    def log_odds(self, table: Table) -> Floats:
        if table.ndim != 2 or table.shape[1] <= self.columns.max():
            cause = f"the trees need {self.columns.max() + 1} features, in shape {table.shape}."
            raise RepassError(f"{cause} Train them again.")
        return _sum_leaves(self, np.ascontiguousarray(table, np.float32))

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Trees":
        """Checks every index, since the predictor follows them blindly."""
        fields = []
        for field in cls._fields:
            array = arrays.get(f"{name}.{field}")
            dtype = np.float64 if field == "values" else np.int32
            if array is None or array.dtype != dtype or array.ndim != 1 or not len(array):
                raise _damaged(name)
            fields.append(np.array(array))
        trees = cls(*fields)
        size = len(trees.columns)
        if any(len(array) != size for array in trees[1:]):
            raise _damaged(name)
        inner = np.flatnonzero(trees.columns != LEAF)
        children = np.array([trees.lefts, trees.rights, trees.missing])[:, inner]
        if not (
            0 <= trees.roots.min() <= trees.roots.max() < size
            and trees.columns.min() >= LEAF
            and ((inner < children) & (children < size)).all()
            and (np.abs(trees.values[trees.columns == LEAF]) < 1e6).all()
            and not np.isnan(trees.values).any()
        ):
            raise _damaged(name)
        return trees


def _damaged(name: str) -> RepassError:
    return RepassError(f"the stored trees '{name}' are incomplete or damaged. Train them again.")


def grow_trees(table: Table, labels: Bools, weights: Floats, seed: int, **settings: Any) -> Trees:
    """`settings` are the fields of `Boosting`."""
    if labels.all() or not labels.any():
        prior = float(np.log((labels.sum() + 0.5) / ((~labels).sum() + 0.5)))
        trees = [[(LEAF, prior, 0, 0, 0)]]
    else:
        trees = Boosting(**settings).fit(table, labels, weights, seed)
    offsets = offsets_of([len(tree) for tree in trees])
    columns, values, *children = np.concatenate(trees).T
    lefts, rights, missing = (children + offsets[group_of(offsets)]).astype(np.int32)
    roots = offsets[:-1].astype(np.int32)
    return Trees(roots, columns.astype(np.int32), values.copy(), lefts, rights, missing)


@kernel
def _sum_leaves(trees: Trees, table: Table) -> Floats:
    """A block of rows goes through one tree after another, so that both stay in the cache."""
    roots, columns, values, lefts, rights, missing = trees
    sums = np.zeros(len(table))
    for block in range(0, len(table), _BLOCK):
        for root in roots:
            for row in range(block, min(block + _BLOCK, len(table))):
                node = np.uint32(root)  # unsigned indices spare the test for negative ones
                while columns[node] != LEAF:
                    value = table[row, np.uint32(columns[node])]
                    child = lefts[node] if value <= values[node] else rights[node]
                    node = np.uint32(missing[node] if np.isnan(value) else child)
                sums[row] += values[node]
    return sums
