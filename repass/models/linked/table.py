"""Counts by 64-bit key, in sorted arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Ints
from repass.models.linked.cepts import Keys
from repass.models.modelfile import Arrays, expect


@dataclass(frozen=True)
class CountTable:
    keys: Keys  # at least one
    counts: Ints  # [keys, outcomes]

    @classmethod
    def of(cls, keys: Keys, outcomes: Ints | int = 0, width: int = 1) -> "CountTable":
        """From each event's key, and the column or row of columns that it counts in."""
        distinct, rows = np.unique(keys, return_inverse=True)
        cells = (rows[:, None] * width + outcomes).ravel()
        return cls(distinct, np.bincount(cells, minlength=len(distinct) * width).reshape(-1, width))

    def find(self, keys: Keys) -> Ints:
        """Each key's counts; zeros for one that was never seen."""
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.asarray(self.counts[rows] * (self.keys[rows] == keys)[:, None])

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        return {f"{name}.keys": self.keys, f"{name}.counts": self.counts.astype(np.uint32)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str, width: int) -> "CountTable":
        keys, counts = arrays[f"{name}.keys"], arrays[f"{name}.counts"]
        expect(keys.dtype == np.uint64 and counts.dtype == np.uint32 and keys.ndim == 1)
        expect(len(keys) and counts.shape == (len(keys), width))
        return cls(keys, counts.astype(np.int64))
