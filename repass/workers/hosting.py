"""The side of a run that lives in a Dask worker.

It only passes tasks on to processes of the run's own, one for each of the worker's threads. So
runs that share a cluster share no state, and a model's memory is given back when its run ends.
A run must keep renewing its lease, so that a killed one leaves no process behind.
"""

import hashlib
import threading
import time
from pathlib import Path

from repass import __version__
from repass.workers.processes import Processes

_guests: dict[str, "_Guest"] = {}
_lock = threading.Lock()


def version() -> str:
    """With a digest of the source, since results are cached under the main process's."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{__version__}+{source.hexdigest()[:8]}"


class _Guest:
    def __init__(self, run: str, lease: float) -> None:
        self.processes, self.version, self.heard = Processes(), version(), time.monotonic()
        threading.Thread(target=self._watch, args=(run, lease), daemon=True).start()

    def _watch(self, run: str, lease: float) -> None:
        while (left := self.heard + lease - time.monotonic()) > 0:
            time.sleep(left)
        end(run)


def host(run: str, lease: float, wanted: str, token: str, start: bytes, task: bytes) -> bytes | str:
    """The packed reply; or, if this is not the `wanted` version of repass, which it is."""
    with _lock:
        guest = _guests[run] = _guests.get(run) or _Guest(run, lease)
    return guest.processes.do(token, start, task) if guest.version == wanted else guest.version


def renew(run: str, released: list[str]) -> None:
    """The run is alive, and has done with the work of these `spread`s."""
    if guest := _guests.get(run):
        guest.heard = time.monotonic()
        for token in released:
            guest.processes.release(token)


def end(run: str) -> None:
    with _lock:
        guest = _guests.pop(run, None)
    if guest:
        guest.processes.close()
