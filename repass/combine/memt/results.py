"""What each task of the search gives back, and one list from them all."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Floats, offsets_of
from repass.data.nbest import NBest
from repass.progress import progress


class Results(NamedTuple):
    """The hypotheses of some segments."""

    sizes: list[int]
    texts: list[str]
    columns: dict[str, NDArray[Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        """Most columns are small counts, and sending them as such spares the main process."""
        columns = {name: _as_bytes_if_exact(column) for name, column in self.columns.items()}
        return Results, (self.sizes, self.texts, columns)


def as_list(first_rows: NBest, parts: Iterable[Results], most: int) -> NBest:
    """The parts cover the segments of `first_rows`, in order, with at most `most` rows for each.

    A part is copied in as it arrives, while the workers go on. Room that stays empty is never
    touched, and so takes no memory.
    """
    sizes: list[int] = []
    texts: list[str] = []
    columns: defaultdict[str, Floats] = defaultdict(lambda: np.empty(most * len(first_rows)))
    with progress("Searching", len(first_rows)) as bar:
        for part in parts:
            for name, column in part.columns.items():
                columns[name][len(texts) : len(texts) + len(column)] = column
            sizes += part.sizes
            texts += part.texts
            bar.advance(len(part.sizes))
    for column in columns.values():
        column.resize(len(texts), refcheck=False)
        column.flags.writeable = False  # so that the list need not copy it
    offsets = offsets_of(sizes)
    return NBest(
        first_rows.ids,
        offsets,
        texts,
        columns,
        first_rows.form,
        source=first_rows.source,
        context=first_rows.context,
    )


def _as_bytes_if_exact(column: Floats) -> NDArray[Any]:
    if np.signbit(column).any() or not column.max(initial=0) < 256:
        return column
    small = column.astype(np.uint8)
    return small if (small == column).all() else column
