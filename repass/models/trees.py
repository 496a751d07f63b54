"""Gradient-boosted trees: grown by scikit-learn, then kept and run as plain arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids
from repass.errors import RepassError
from repass.models.modelfile import Arrays

Table = NDArray[np.float32]  # an example a row, a feature a column; NaN is "missing"

LEAF = -1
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
    """`settings` are those of scikit-learn's `HistGradientBoostingClassifier`."""
    if labels.all() or not labels.any():
        return _leaf(float(np.log((labels.sum() + 0.5) / ((~labels).sum() + 0.5))))
    from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import
    from threadpoolctl import threadpool_limits

    # Some versions cannot bin a column that has no value at all.
    table = np.where(np.isnan(table).all(axis=0), np.float32(0), table)
    model = HistGradientBoostingClassifier(early_stopping=False, random_state=seed, **settings)
    with threadpool_limits(1):  # its threads spin while they wait, which is ruinous on a busy host
        return from_classifier(model.fit(table, labels, sample_weight=weights))


def from_classifier(model: Any) -> Trees:
    """The trees of a fitted two-class `HistGradientBoostingClassifier` with numeric features."""
    each = [predictor.nodes for (predictor,) in model._predictors]
    sizes = [len(nodes) for nodes in each]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes, shift = np.concatenate(each), np.repeat(roots, sizes)
    leaf = nodes["is_leaf"].astype(bool)
    values = np.where(leaf, nodes["value"], nodes["num_threshold"])
    values[leaf & (shift == 0)] += model._baseline_prediction.item()
    lefts, rights = nodes["left"] + shift, nodes["right"] + shift
    return Trees(
        roots.astype(np.int32),
        np.where(leaf, LEAF, nodes["feature_idx"]).astype(np.int32),
        values,
        lefts.astype(np.int32),
        rights.astype(np.int32),
        np.where(nodes["missing_go_to_left"], lefts, rights).astype(np.int32),
    )


def _leaf(value: float) -> Trees:
    zero = np.zeros(1, np.int32)
    return Trees(zero, np.full(1, LEAF, np.int32), np.array([value]), zero, zero, zero)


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
