"""Bytes by key, in one SQLite file. A value that fails its checksum counts as absent."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from repass.errors import RepassError, log

R = TypeVar("R")

FILE = "results-1.sqlite"  # the number is the format's version
_COMMIT_EVERY = 0.2  # seconds of finished work that a killed run may lose
_LARGEST = 900_000_000  # bytes; SQLite refuses a value of a gigabyte
_AT_ONCE = 900  # keys in a query
_DISK_FAULTS = {
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM),
}
_TABLE = "(key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"


class Store:
    """The work folder's lock keeps other runs out, so SQLite needs no locks of its own."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._connection: sqlite3.Connection | None = None
        self._committed = time.monotonic()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        def read(db: sqlite3.Connection) -> dict[bytes, bytes]:
            found = {}
            for start in range(0, len(keys), _AT_ONCE):
                some = keys[start : start + _AT_ONCE]
                for table in ("results", "this_run"):
                    query = f"SELECT * FROM {table} WHERE key IN ({','.join('?' * len(some))})"
                    for key, checksum, value in db.execute(query, some):
                        if isinstance(value, bytes) and checksum == _checksum(key, value):
                            found[key] = value
            return found

        return self._attempt(read)

    def put(self, values: Mapping[bytes, bytes], lasting: bool = True) -> None:
        """What is not `lasting` is forgotten when the run ends."""
        table = "results" if lasting else "this_run"
        rows = [(k, _checksum(k, v), v) for k, v in values.items() if len(v) < _LARGEST]
        self._attempt(lambda db: db.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", rows))
        if time.monotonic() - self._committed >= _COMMIT_EVERY:
            self.commit()

    def commit(self) -> None:
        if self._connection and self._connection.in_transaction:
            self._attempt(sqlite3.Connection.commit)
        self._committed = time.monotonic()

    def close(self) -> None:
        try:
            self.commit()
        finally:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _attempt(self, action: Callable[[sqlite3.Connection], R], again: bool = True) -> R:
        try:
            return action(self._connection or self._connect())
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not again or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DISK_FAULTS:
                self._disconnect()
                raise RepassError(f"cannot be written: {error}.", self._path) from None
        log.info("%s is damaged; making it again.", self._path)
        self._disconnect()
        self._path.unlink(missing_ok=True)
        return self._attempt(action, again=False)

    def _connect(self) -> sqlite3.Connection:
        address = f"{self._path.absolute().as_uri()}?nolock=1"
        db = self._connection = sqlite3.connect(address, uri=True)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"CREATE TABLE IF NOT EXISTS results {_TABLE}")
        db.execute(f"CREATE TEMPORARY TABLE this_run {_TABLE}")
        return db


def _checksum(key: object, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key)) if isinstance(key, bytes) else -1
