"""The side of a run that lives in a Dask worker.

Each of the worker's threads passes its task to a process that belongs to the run. In the Dask
worker itself, runs would share one working folder, and a plug-in's helper module would stay as
the first run imported it. A run must keep renewing its lease, so a killed run leaves no process.
"""

import hashlib
import multiprocessing
import threading
import time
from pathlib import Path

from repass import __version__
from repass.workers import serve
from repass.workers.processes import Processes

_runs: dict[str, "_Run"] = {}
_lock = threading.Lock()


def version() -> str:
    """With a digest of the source, since results are cached under the main process's version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    return f"{__version__}+{source.hexdigest()[:8]}"


class _Run:
    def __init__(self, name: str, lease: float) -> None:
        multiprocessing.current_process().daemon = False  # or Dask's worker may have no children
        self.processes, self.version, self.renewed = Processes(), version(), time.monotonic()
        threading.Thread(target=self._expire, args=(name, lease), daemon=True).start()

    def _expire(self, name: str, lease: float) -> None:
        while (left := self.renewed + lease - time.monotonic()) > 0:
            time.sleep(left)
        end(name)


def host(run: str, lease: float, wanted: str, token: str, start: bytes, task: bytes) -> bytes | str:
    """The packed reply; or this worker's version of repass, if that is not the `wanted` one."""
    with _lock:
        own = _runs[run] = _runs.get(run) or _Run(run, lease)
    return own.processes.do(token, start, task) if own.version == wanted else own.version


def renew(run: str, released: list[str]) -> None:
    """The run is alive, and has done with the `Resident`s of these tokens."""
    if own := _runs.get(run):
        own.renewed = time.monotonic()
        for token in released:
            own.processes.tell_all(serve.forget, token)


def end(run: str) -> None:
    if own := _runs.pop(run, None):
        own.processes.close()
