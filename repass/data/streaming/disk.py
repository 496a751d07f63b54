"""What is kept on disk instead of in memory. The files have no names, so none is left behind."""

import io
import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, Any, Generic, TypeVar

from repass.data.files import Kept, PathLike
from repass.errors import RepassError

T = TypeVar("T")

IN_MEMORY = 1 << 22  # bytes of a file that are not worth a trip to the disk
_ASKED = 900  # ids in one query; older SQLite takes at most 999


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        cause = f"a long list needs a temporary file: {getattr(error, 'strerror', error)}."
        raise RepassError(f"{cause} Set TMPDIR to a folder with more room.") from None


def _temporary(files: ExitStack) -> IO[bytes]:
    file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115

    @files.callback
    def close() -> None:
        with suppress(OSError):  # what could not be written has been reported
            file.close()

    return file


def keep(path: PathLike, chunks: Iterable[bytes], files: ExitStack) -> Kept:
    file: Any = _temporary(files)
    for chunk in chunks:
        with _needing_room():
            file.write(chunk)
            file.flush()
    file.seek(0)
    return Kept(path, io.BufferedReader(file))


class Spool(Generic[T]):
    """A list of large items. Only this process can reach the file, so it may be a pickle."""

    def __init__(self, files: ExitStack) -> None:
        self._file, self._end = _temporary(files), 0

    def append(self, item: T) -> None:
        with _needing_room():
            self._file.seek(self._end)
            pickler = pickle.Pickler(self._file, protocol=5)
            pickler.fast = True  # no memo of every text: nothing here refers to itself
            pickler.dump(item)
            self._file.flush()
            self._end = self._file.tell()

    def __iter__(self) -> Iterator[T]:
        at = 0
        while at < self._end:
            self._file.seek(at)
            item, at = pickle.load(self._file), self._file.tell()
            yield item


class Index:
    """A value for each id, in an SQLite database that has no name."""

    def __init__(self, files: ExitStack) -> None:
        self._base = files.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        self._base.execute("PRAGMA journal_mode = OFF")
        self._base.execute("CREATE TABLE entries (id TEXT PRIMARY KEY, value) WITHOUT ROWID")

    def add(self, pairs: Sequence[tuple[str, Any]]) -> bool:
        """Whether all the ids were new. One that was not keeps its value."""
        with _needing_room():
            insert = "INSERT OR IGNORE INTO entries VALUES (?, ?)"
            done = self._base.executemany(insert, sorted(pairs))  # so each page is visited once
        return done.rowcount == len(pairs)

    def find(self, ids: Sequence[str]) -> dict[str, Any]:
        """Those that are there, with their values."""
        found: dict[str, Any] = {}
        ids = sorted(ids)
        for at in range(0, len(ids), _ASKED):
            asked = ids[at : at + _ASKED]
            query = f"SELECT id, value FROM entries WHERE id IN ({','.join('?' * len(asked))})"
            with _needing_room():
                found.update(self._base.execute(query, asked))
        return found
