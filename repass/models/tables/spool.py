"""Sorting more records than memory holds."""

import heapq
import marshal
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, Any, TypeVar

from repass.errors import RepassError

T = TypeVar("T")
Record = tuple[Any, ...]  # a plain tuple of strings, numbers and such tuples

RUN = 100_000  # records sorted in memory at once
FAN_IN = 64  # runs merged at once
_BLOCK = 500


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


class SortedRuns:
    """Records in sorted runs, in nameless temporary files. Each iteration merges them anew."""

    def __init__(self, files: ExitStack) -> None:
        self._files = files
        self._runs: list[tuple[int, IO[bytes]]] = []  # each with how often it has been merged
        self.size = 0

    def add(self, batch: list[Record]) -> None:
        batch.sort()
        self.size += len(batch)
        self._runs.append((0, self._write(batch)))
        while len(self._runs) >= FAN_IN and self._runs[-FAN_IN][0] == self._runs[-1][0]:
            merges, files = self._runs[-1][0], [file for _, file in self._runs[-FAN_IN:]]
            self._runs[-FAN_IN:] = [(merges + 1, self._write(heapq.merge(*map(_read, files))))]
            for file in files:
                file.close()

    def __iter__(self) -> Iterator[Record]:
        return iter(heapq.merge(*(_read(file) for _, file in self._runs)))

    def _write(self, records: Iterable[Record]) -> IO[bytes]:
        try:
            # Unbuffered, so that a full disk shows here and not on closing.
            file = self._files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            for block in batches(records, _BLOCK):
                packed = zlib.compress(marshal.dumps(block), 1)
                rest = len(packed).to_bytes(8) + packed
                while rest:
                    rest = rest[file.write(rest) :]
        except OSError as error:
            cause = f"cannot sort here: {error.strerror}. Set TMPDIR to a folder with more room."
            raise RepassError(cause, tempfile.gettempdir()) from None
        return file


@contextmanager
def sorted_on_disk(records: Iterable[Record]) -> Iterator[SortedRuns]:
    with ExitStack() as files:
        spool = SortedRuns(files)
        for batch in batches(records, RUN):
            spool.add(batch)
            batch.clear()  # before the next one is read
        yield spool


def _read(file: IO[bytes]) -> Iterator[Record]:
    file.seek(0)
    while size := int.from_bytes(file.read(8)):
        yield from marshal.loads(zlib.decompress(file.read(size)))
