"""Sparse features: many names, few of them set on any one hypothesis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Floats, Ints, frozen, group_of, offsets_of, span_of, take_groups


@dataclass(frozen=True, eq=False)
class Sparse:
    """Compressed rows: row i sets `names[columns[k]]` to `values[k]` for k in its offsets."""

    names: tuple[str, ...]
    offsets: Ints
    columns: Ints
    values: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "offsets", frozen(self.offsets, np.int64))
        object.__setattr__(self, "columns", frozen(self.columns, np.int64))
        object.__setattr__(self, "values", frozen(self.values, np.float64))

    @classmethod
    def none(cls, rows: int) -> "Sparse":
        return cls((), np.zeros(rows + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, float]]) -> "Sparse":
        index: dict[str, int] = {}
        sizes: list[int] = []
        columns: list[int] = []
        values: list[float] = []
        for row in rows:
            sizes.append(len(row))
            columns.extend(index.setdefault(name, len(index)) for name in row)
            values.extend(row.values())
        return cls(tuple(index), offsets_of(sizes), np.array(columns), np.array(values))

    @classmethod
    def counting(cls, names: Sequence[str], rows: Ints, columns: Ints, size: int) -> "Sparse":
        """How often each of `size` rows has each name, given every occurrence's row and column."""
        cells, counts = np.unique(rows * len(names) + columns, return_counts=True)
        rows, columns = np.divmod(cells, max(len(names), 1))
        offsets = offsets_of(np.bincount(rows, minlength=size))
        return cls(tuple(names), offsets, columns, counts.astype(np.float64))

    @classmethod
    def stacked(cls, parts: Sequence["Sparse"]) -> "Sparse":
        """The rows of one part after another."""
        index: dict[str, int] = {}
        places = [[index.setdefault(name, len(index)) for name in part.names] for part in parts]
        columns = [
            np.array(own, np.int64)[part.columns] for own, part in zip(places, parts, strict=True)
        ]
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        values = np.concatenate([part.values for part in parts])
        return cls(tuple(index), offsets, np.concatenate(columns), values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> dict[str, float]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        names = [self.names[column] for column in self.columns[span]]
        return dict(zip(names, self.values[span].tolist(), strict=True))

    def take(self, rows: Ints) -> "Sparse":
        positions, offsets = take_groups(self.offsets, rows)
        return Sparse(self.names, offsets, self.columns[positions], self.values[positions])

    def part(self, rows: slice) -> "Sparse":
        offsets, cells = span_of(self.offsets, rows)
        return Sparse(self.names, offsets, self.columns[cells], self.values[cells])

    def beside(self, other: "Sparse") -> "Sparse":
        """The same rows with another's features too. The two must share no name."""
        order = np.argsort(np.r_[group_of(self.offsets), group_of(other.offsets)], kind="stable")
        columns = np.r_[self.columns, other.columns + len(self.names)][order]
        values = np.r_[self.values, other.values][order]
        return Sparse(self.names + other.names, self.offsets + other.offsets, columns, values)

    def dot(self, weights: Floats) -> Floats:
        """Each row's weighted sum, given a weight for each name."""
        products = self.values * weights[self.columns]
        return np.bincount(group_of(self.offsets), products, len(self)).astype(np.float64)
