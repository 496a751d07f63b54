"""Gradient boosting for two classes, with trees grown leaf by leaf on histograms (Ke et al., 2017).

The method and the options are those of scikit-learn's `HistGradientBoostingClassifier`, which has
no public way to give its trees, and so none to store them without a pickle.
"""

from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ints

Table = NDArray[np.float32]  # an example a row, a feature a column; NaN is "missing"
Bins = NDArray[np.uint8]
# The feature tested, or LEAF; the threshold or value; the left, right and missing value's child.
Node = tuple[int, float, int, int, int]

LEAF = -1
_LEAST_HESSIAN = 1e-3


@dataclass(frozen=True, kw_only=True)
class Boosting:
    max_iter: int = 100
    learning_rate: float = 0.1
    max_leaf_nodes: int = 31
    min_samples_leaf: int = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0  # the share of the features that each split may choose from
    max_bins: int = 255  # a further one, the last, holds the missing values

    def fit(self, table: Table, labels: Bools, weights: Floats, seed: int) -> list[list[Node]]:
        """Each tree's nodes, the root first. The first tree is one leaf, of the prior log odds."""
        edges = [self._edges(column) for column in table.T]
        bins = np.empty(table.shape, np.uint8)
        for at, (column, own) in enumerate(zip(table.T, edges, strict=True)):
            bins[:, at] = np.where(np.isnan(column), self.max_bins, np.searchsorted(own, column))
        prior = float(np.log(weights[labels].sum() / weights[~labels].sum()))
        trees: list[list[Node]] = [[(LEAF, prior, 0, 0, 0)]]
        odds, rng = np.full(len(table), prior), np.random.default_rng(seed)
        for _ in range(self.max_iter):
            chances = 0.5 + 0.5 * np.tanh(odds / 2)
            slopes = np.column_stack([chances - labels, chances * (1 - chances)]) * weights[:, None]
            trees.append(self._grow(bins, edges, slopes, odds, rng))
        return trees

    def _edges(self, column: Table) -> Floats:
        """The greatest value of each bin. With few distinct values, each has a bin of its own."""
        present = column[np.isfinite(column)].astype(np.float64)
        distinct = np.unique(present)
        edges = (distinct[:-1] + distinct[1:]) / 2
        if len(distinct) > self.max_bins:
            shares = np.arange(1, self.max_bins) / self.max_bins
            edges = np.unique(np.quantile(present, shares, method="midpoint"))
        return np.append(edges, np.full(self.max_bins - len(edges), np.inf))

    def _grow(
        self,
        bins: Bins,
        edges: list[Floats],
        slopes: Floats,
        odds: Floats,
        rng: np.random.Generator,
    ) -> list[Node]:
        """One tree, from each row's gradient and Hessian. Its values are added to `odds`."""
        nodes: list[Node] = []
        leaves: dict[int, tuple[Ints, Floats]] = {}  # each one's rows and histograms
        splits: list[tuple[float, int, int, int, bool]] = []  # a heap, the greatest gain first
        width, l2 = bins.shape[1], float(self.l2_regularization)

        def add_leaf(rows: Ints, sums: Floats) -> int:
            gradient, hessian, _ = sums[0].sum(axis=0)
            nodes.append((LEAF, -self.learning_rate * gradient / (hessian + l2 + 1e-15), 0, 0, 0))
            leaves[node := len(nodes) - 1] = rows, sums
            allowed = np.sort(rng.permutation(width)[: int(np.ceil(self.max_features * width))])
            gain, column, last, nan_left = _best_split(sums, allowed, self.min_samples_leaf, l2)
            if gain > 0:
                heappush(splits, (-gain, node, column, last, nan_left))
            return node

        everything = np.arange(len(bins))
        add_leaf(everything, _histograms(bins, everything, slopes, self.max_bins + 1))
        while splits and len(leaves) < self.max_leaf_nodes:
            _, node, column, last, nan_left = heappop(splits)
            rows, sums = leaves.pop(node)
            values = bins[:, column][rows]
            goes_left = (values <= last) | (nan_left & (values == self.max_bins))
            sides = rows.compress(goes_left), rows.compress(~goes_left)
            smaller = int(len(sides[1]) < len(sides[0]))  # the other's sums follow by subtraction
            counted = _histograms(bins, sides[smaller], slopes, self.max_bins + 1)
            left, right = (
                add_leaf(side, counted if at == smaller else sums - counted)
                for at, side in enumerate(sides)
            )
            nodes[node] = column, edges[column][last], left, right, left if nan_left else right
        for node, (rows, _) in leaves.items():
            odds[rows] += nodes[node][1]
        return nodes


@kernel
def _histograms(bins: Bins, rows: Ints, slopes: Floats, size: int) -> Floats:
    """For each feature and bin, the rows' summed gradients and Hessians, and their number."""
    sums = np.zeros((bins.shape[1], size, 3))
    for row in rows:
        gradient, hessian, own = slopes[row, 0], slopes[row, 1], bins[row]
        for column in range(len(own)):
            value = own[column]
            sums[column, value, 0] += gradient
            sums[column, value, 1] += hessian
            sums[column, value, 2] += 1
    return sums


@kernel
def _best_split(sums: Floats, allowed: Ints, least: int, l2: float) -> tuple[float, int, int, bool]:
    """The gain, the feature, the last bin on the left, and whether missing values go left.

    If the rows have no missing value, one that is met later goes to the larger side.
    """
    gradient, hessian, count = sums[0, :, 0].sum(), sums[0, :, 1].sum(), sums[0, :, 2].sum()
    best, unsplit = (0.0, 0, 0, False), gradient**2 / (hessian + l2 + 1e-15)
    for column in allowed:
        missing = sums[column, -1]
        for left in range(2 if missing[2] else 1):
            g, h, n = left * missing[0], left * missing[1], left * missing[2]
            for last in range(sums.shape[1] - 1):
                own = sums[column, last]
                g, h, n = g + own[0], h + own[1], n + own[2]
                if own[2] and min(n, count - n) >= least and min(h, hessian - h) >= _LEAST_HESSIAN:
                    gain = g**2 / (h + l2) + (gradient - g) ** 2 / (hessian - h + l2) - unsplit
                    if gain > best[0]:
                        best = gain, column, last, left == 1 if missing[2] else 2 * n > count
    return best
