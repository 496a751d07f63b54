"""Checksums of files. A large file is read through once for each version of it."""

import hashlib
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from repass.data.files import PathLike, unreadable
from repass.user_cache import user_cache

LARGE = 1 << 24  # bytes; a smaller file is read again by each process
SETTLED = 2.0  # seconds; a file that changed more lately could change again with the same times

_known: dict[str, str] = {}


def sha256_of(path: Path) -> str:
    def read() -> str:
        if not path.is_file():
            raise OSError(0, "it is a pipe or device, which a run could read only once")
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    return once_per_version(path, "sha256", read)


def once_per_version(path: PathLike, purpose: str, compute: Callable[[], object]) -> str:
    """The result of `compute`, which reads the file, as a string.

    It is remembered until the file is replaced or written to, in the user's cache if the file is
    large. A cache that is damaged or cannot be written only costs time.
    """
    try:
        status = Path(path).stat()
        times = status.st_mtime_ns, status.st_ctime_ns
        version = repr((purpose, status.st_dev, status.st_ino, status.st_size, *times))
        if time.time() - status.st_ctime < SETTLED:
            return str(compute())
        if version not in _known:
            cache = user_cache() if status.st_size >= LARGE else None
            if cache is None:
                _known[version] = str(compute())
            else:
                note = cache / "checksums" / _digest(f"{purpose} {Path(path).resolve()}")
                _known[version] = _noted(note, version, compute)
        return _known[version]
    except OSError as error:
        raise unreadable(path, error) from None


def _noted(note: Path, version: str, compute: Callable[[], object]) -> str:
    """A note holds a result, after a digest of that result and of the file's version."""
    with suppress(OSError, ValueError):
        digest, result = note.read_text("utf-8").split(" ", 1)
        if digest == _digest(version + result):
            return result
    result = str(compute())
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(f"{_digest(version + result)} {result}", "utf-8")
    return result


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
