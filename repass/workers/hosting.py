"""The side of a run that lives in a Dask worker.

It only passes tasks on to processes of the run's own, one for each of the worker's threads. So
runs that share a cluster share no state, and a model's memory is given back when its run ends.
"""

import hashlib
import threading
from pathlib import Path

from repass import __version__
from repass.workers.processes import Processes

_IDLE = 600.0  # seconds without a task, after which a run may have been killed


class _Guest:
    def __init__(self) -> None:
        self.processes = Processes()
        self.version = version()
        self.tasks = 0
        self.timer: threading.Timer | None = None


_guests: dict[str, _Guest] = {}
_lock = threading.Lock()


def version() -> str:
    """With a digest of the source, since results are cached under the main process's."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{__version__}+{source.hexdigest()[:8]}"


def host(run: str, wanted: str, token: str, start: bytes, task: bytes) -> bytes | str:
    """The packed reply; or, if this is not the `wanted` version of repass, which it is."""
    with _lock:
        guest = _guests[run] = _guests.get(run) or _Guest()
        guest.tasks += 1
        if guest.timer:
            guest.timer.cancel()
    try:
        return guest.processes.do(token, start, task) if guest.version == wanted else guest.version
    finally:
        with _lock:
            guest.tasks -= 1
            if not guest.tasks and run in _guests:
                guest.timer = threading.Timer(_IDLE, _end_if_idle, [run])
                guest.timer.daemon = True
                guest.timer.start()


def release(run: str, token: str | None) -> None:
    """Free one `spread`'s work, or with None all that the run holds here."""
    with _lock:
        guest = _guests.get(run) if token else _guests.pop(run, None)
    if guest and token:
        guest.processes.release(token)
    elif guest:
        guest.processes.close()
        if guest.timer:
            guest.timer.cancel()


def _end_if_idle(run: str) -> None:
    with _lock:
        if run in _guests and not _guests[run].tasks:
            _guests.pop(run).processes.close()
