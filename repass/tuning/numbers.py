"""A dev set as tuning holds it: columns and the metric's counts, without the texts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.nbest import NBest
from repass.data.ranking import best_rows, eligible, repaired
from repass.data.sparse import Sparse
from repass.errors import RepassError


@dataclass(frozen=True, eq=False)
class Numbers:
    """Make one with `of`, `from_arrays` or `join`."""

    nbest: NBest  # its ids and texts are all empty
    counts: Floats  # [hypotheses, the metric's counts]

    @classmethod
    def from_arrays(
        cls,
        offsets: Ints,
        columns: Mapping[str, Floats],
        counts: Floats,
        sparse: Sparse | None = None,
    ) -> "Numbers":
        rows, counts = int(offsets[-1]), np.asarray(counts, np.float64)
        if counts.ndim != 2 or len(counts) != rows:
            raise RepassError(f"the metric's counts have shape {counts.shape}, for {rows} rows.")
        if not np.isfinite(counts).all():
            raise RepassError("the metric gave counts that are not finite numbers.")
        ids, texts = ("",) * (len(offsets) - 1), ("",) * rows
        return cls(NBest(ids, offsets, texts, columns, sparse=sparse), counts)

    @classmethod
    def of(cls, nbest: NBest, counts: Floats) -> "Numbers":
        """Shares the list's columns, and keeps nothing else of it alive."""
        return cls.from_arrays(nbest.offsets, nbest.features, counts, nbest.sparse)

    @classmethod
    def join(cls, shards: Iterable["Numbers"]) -> "Numbers":
        """One shard's segments after another's. A column that a shard lacks is 0 there."""
        parts = list(shards)
        lists = [part.nbest for part in parts]
        columns = {}
        for name in dict.fromkeys(name for nbest in lists for name in nbest.features):
            pieces = [nbest.features.get(name, np.zeros(len(nbest.texts))) for nbest in lists]
            columns[name] = np.concatenate(pieces)
            columns[name].flags.writeable = False  # so that the list need not copy it
        offsets = offsets_of(np.concatenate([nbest.sizes for nbest in lists]))
        counts = np.concatenate([part.counts for part in parts])
        return cls.from_arrays(offsets, columns, counts, _join_sparse(lists))

    def __reduce__(self) -> tuple[Any, ...]:
        own = self.nbest
        return self.from_arrays, (own.offsets, dict(own.features), self.counts, own.sparse)

    def take(self, rows: Ints, offsets: Ints | None = None) -> "Numbers":
        """The given rows, in their own segments or in those that `offsets` makes of them."""
        own = self.nbest
        if offsets is None:
            offsets = offsets_of(np.unique(own.segment_of[rows], return_counts=True)[1])
        columns = {name: column[rows] for name, column in own.features.items()}
        sparse = own.sparse and own.sparse.take(rows)
        return self.from_arrays(offsets, columns, self.counts[rows], sparse)

    def without(self, names: Collection[str]) -> "Numbers":
        """The same rows, less some dense columns."""
        own = self.nbest
        columns = {name: column for name, column in own.features.items() if name not in names}
        return self.from_arrays(own.offsets, columns, self.counts, own.sparse)

    def cleaned(self) -> "Numbers":
        """The same choices under any weights, with no broken values."""
        own, rows = self.nbest, np.flatnonzero(eligible(self.nbest))
        columns = {name: repaired(column, own.offsets) for name, column in own.features.items()}
        sound = self.from_arrays(own.offsets, columns, self.counts, own.sparse)
        return sound if len(rows) == len(own.texts) else sound.take(rows)

    def totals(self, weights: Mapping[str, float]) -> Floats:
        """The summed counts of the hypotheses that these weights choose."""
        return np.asarray(self.counts[best_rows(self.nbest, weights)].sum(axis=0))


def _join_sparse(lists: Sequence[NBest]) -> Sparse | None:
    if not any(nbest.sparse for nbest in lists):
        return None
    return Sparse.stacked([nbest.sparse or Sparse.none(len(nbest.texts)) for nbest in lists])
