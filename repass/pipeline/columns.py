"""A feature's columns in the cache: a whole list's, or the pieces of a long scoring so far."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from repass.data.sparse import Sparse
from repass.features.rates import Rate
from repass.features.sharded import Columns, Scored
from repass.pipeline.cache import Cache, Entry, collected_warnings
from repass.pipeline.keys import digest

INTERVAL = 10.0  # seconds of scoring that a killed run may lose, besides the pieces in hand
_SPARSE_ARRAYS = ("offsets", "columns", "values")


def as_entry(pieces: Sequence[Scored]) -> Entry:
    """The cache holds JSON and arrays, so a `Sparse` or a `Rate` is taken apart."""
    arrays: dict[str, Any] = {}
    values = []
    for number, (columns, figures) in enumerate(pieces):
        keys: list[list[Any]] = []  # each with its sparse names, or None
        for at, (key, column) in enumerate(columns.items()):
            if isinstance(column, Sparse):
                keys.append([key, list(column.names)])
                arrays |= {f"{number}.{at}.{p}": getattr(column, p) for p in _SPARSE_ARRAYS}
            else:
                keys.append([key, None])
                arrays[f"{number}.{at}"] = column
        plain = {n: [f.count, f.total] if isinstance(f, Rate) else f for n, f in figures.items()}
        values.append({"figures": plain, "keys": keys})
    return Entry(values, arrays)


def scored_in(entry: Entry) -> Iterator[Scored]:
    for number, value in enumerate(entry.value):
        columns: Columns = {}
        for at, (key, names) in enumerate(value["keys"]):
            if names is None:
                columns[key] = entry.columns[f"{number}.{at}"]
            else:
                arrays = (entry.columns[f"{number}.{at}.{part}"] for part in _SPARSE_ARRAYS)
                columns[key] = Sparse(tuple(names), *arrays)
        figures = value["figures"].items()
        yield Scored(
            columns, {n: Rate(f[0], f[1], None) if isinstance(f, list) else f for n, f in figures}
        )


class _Checkpoint:
    def __init__(self, cache: Cache, key: str, warnings: list[str]) -> None:
        self._cache, self._key, self._warnings = cache, key, warnings
        self._pieces = 0  # stored so far; each entry is named by the piece that it begins with
        self._fresh: list[Scored] = []
        self._saved = time.monotonic()

    def recall(self) -> list[Scored]:
        pieces: list[Scored] = []
        while entry := self._cache.recall(self._name(len(pieces))):
            pieces += scored_in(entry)
        self._pieces = len(pieces)
        return pieces

    def add(self, piece: Scored) -> None:
        self._fresh.append(piece)
        if time.monotonic() - self._saved >= INTERVAL:
            self._cache.store(self._name(self._pieces), as_entry(self._fresh), self._warnings)
            self._pieces += len(self._fresh)
            self._fresh, self._saved = [], time.monotonic()

    def clear(self) -> None:
        for piece in range(self._pieces + len(self._fresh)):
            self._cache.forget(self._name(piece))

    def _name(self, piece: int) -> str:
        return digest("pieces", self._key, piece)


@contextmanager
def checkpoints(cache: Cache, key: str) -> Iterator[_Checkpoint]:
    """For the scoring whose entry will be `key`. They are removed if the block ends well."""
    with collected_warnings() as warnings:
        yield (checkpoint := _Checkpoint(cache, key, warnings))
    checkpoint.clear()
