"""Lists put end to end, and lists padded with empty segments."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import offsets_of
from repass.data.lattice.graph import Lattice
from repass.data.nbest import NBest, Origin
from repass.data.sparse import Sparse
from repass.errors import RepassError, some

T = TypeVar("T")


def concatenated(parts: Sequence[NBest]) -> NBest:
    """With the first part's form. All must have the same dense columns."""
    first, rows, segments = parts[0], [len(p.texts) for p in parts], list(map(len, parts))
    for part in parts:
        if differing := part.features.keys() ^ first.features.keys():
            cause = f"only some segments have the columns {some(sorted(differing))}."
            raise RepassError(f"{cause} Give the same ones for all.")
    sparse = links = None
    if any(part.sparse for part in parts):
        sparse = Sparse.stacked([p.sparse or Sparse.none(len(p.texts)) for p in parts])
    if any(part.links for part in parts):
        each = [p.links or Links.none(len(p.texts)) for p in parts]
        offsets = offsets_of(np.concatenate([np.diff(own.offsets) for own in each]))
        links = Links(offsets, np.concatenate([own.pairs for own in each]))
    return NBest(
        ids=[name for part in parts for name in part.ids],
        offsets=offsets_of(np.concatenate([part.sizes for part in parts])),
        texts=[text for part in parts for text in part.texts],
        features={n: np.concatenate([part.features[n] for part in parts]) for n in first.features},
        form=first.form,
        sparse=sparse,
        links=links,
        details=_chained([part.details for part in parts], rows, {}),
        source=_chained([part.source for part in parts], segments, ""),
        context=_chained([part.context for part in parts], segments, {}),
        lattices=_chained([part.lattices for part in parts], segments, None),
    )


def _chained(parts: Sequence[Sequence[T] | None], sizes: Sequence[int], blank: T) -> list[T] | None:
    if not any(parts):
        return None
    return [item for own, size in zip(parts, sizes, strict=True) for item in own or [blank] * size]


def with_empty_segments(nbest: NBest, ids: Sequence[str]) -> NBest:
    """With more segments at the end, each of one empty hypothesis that was not in the file."""
    if not (count := len(ids)):
        return nbest
    origin, zeros = nbest.origin, {name: np.zeros(count) for name in nbest.features}
    empty = NBest(ids, np.arange(count + 1), [""] * count, zeros)
    if isinstance(own := nbest.lattices and nbest.lattices[0], Lattice):
        pathless = Lattice.from_arcs([], [], [], [], dict.fromkeys(own.scores, ()), end=0)
        empty = replace(empty, lattices=[pathless] * count)
    joined = concatenated([nbest, empty])
    moved = Origin(np.pad(origin.rows, (0, count), constant_values=-1), origin.count)
    return replace(joined, moved=moved, side_forms=nbest.side_forms)
