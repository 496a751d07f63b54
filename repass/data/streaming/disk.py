"""What is kept on disk instead of in memory. The files have no names, so none is left behind."""

import io
import pickle
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

from repass.data.files import PathLike, PipeCopy
from repass.errors import RepassError

T = TypeVar("T")

IN_MEMORY = 1 << 22  # bytes of a file that are not worth a trip to the disk


@contextmanager
def _appending(file: IO[bytes]) -> Iterator[None]:
    try:
        file.seek(0, io.SEEK_END)
        yield
        file.flush()
    except OSError as error:
        with suppress(OSError):  # or closing it later would fail in the same way
            file.close()
        cause = f"a long list needs a temporary file: {error.strerror}."
        raise RepassError(f"{cause} Set TMPDIR to a folder with more room.") from None


def copy_of_pipe(path: PathLike, chunks: Iterable[bytes]) -> PipeCopy:
    file: Any = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
    copy = PipeCopy(path, io.BufferedReader(file))
    weakref.finalize(copy, file.close)
    for chunk in chunks:
        with _appending(file):
            file.write(chunk)
    return copy


class Spool(Collection[T]):
    """A long list that is filled in batches. All but the last batch are kept in a temporary file.

    Only this process can reach the file, so it may hold pickles.
    """

    def __init__(self, batches: Iterable[Sequence[T]] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []  # of the batches in the file
        self._last: Sequence[T] = ()
        self._size = 0
        for batch in batches:
            self.extend(batch)

    def extend(self, batch: Sequence[T]) -> None:
        if self._last:
            with _appending(self._file):
                self._starts.append(self._file.tell())
                pickler = pickle.Pickler(self._file, protocol=5)
                pickler.fast = True  # no memo of every text: nothing here refers to itself
                pickler.dump(self._last)
        self._last, self._size = batch, self._size + len(batch)

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            self._file.seek(start)
            yield from pickle.load(self._file)
        yield from self._last

    def __len__(self) -> int:
        return self._size

    def __contains__(self, item: object) -> bool:
        return any(item == own for own in self)
