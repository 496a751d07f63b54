"""Taking a work folder for one run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from repass.data.files import check_writable
from repass.errors import RepassError

_taken: ContextVar[Path | None] = ContextVar("taken", default=None)


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Keep other runs out, and sweep up the unfinished files of one that was killed.

    A command that writes there before its run begins takes it first; the run then already has it.
    """
    if folder.resolve() == _taken.get():
        yield
        return
    lock = folder / "cache" / ".lock"
    check_writable(lock)
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network file systems have no locks
                try:
                    fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    cause = "another run is using this folder. Wait for it, or choose another."
                    raise RepassError(cause, folder) from None
        # `.tmp` is how safetensors starts the names of its own temporary files.
        for pattern in (
            ".*.part",
            "output/.*.part",
            "weights/.*.part",
            "cache/.*.part",
            "cache/.tmp*",
        ):
            for leftover in folder.glob(pattern):
                leftover.unlink(missing_ok=True)
        token = _taken.set(folder.resolve())
        try:
            yield
        finally:
            _taken.reset(token)
