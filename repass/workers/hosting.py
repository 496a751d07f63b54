"""The side of a run that lives in a Dask worker.

Each of the worker's threads passes its task to a process that belongs to the run. In the Dask
worker itself, runs would share one working folder, and a plug-in's helper module would stay as
the first run imported it. A run must keep renewing its lease, so a killed run leaves no process
and no copy of a file.
"""

import hashlib
import multiprocessing
import pickle
import shutil
import tempfile
import threading
import time
from pathlib import Path

from repass import __version__
from repass.errors import RepassError
from repass.workers import serve
from repass.workers.files import Files, this_host
from repass.workers.packing import pack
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
        self.mirror, self._mirroring = "", threading.Lock()
        threading.Thread(target=self._expire, args=(name, lease), daemon=True).start()

    def located(self, files: Files, copies: dict[str, bytes]) -> Files | list[str]:
        with self._mirroring:
            if not (differing := files.differing()):
                return files
            self.mirror = self.mirror or str(Path(tempfile.mkdtemp(prefix="repass-")).resolve())
            return files.in_mirror(self.mirror, differing, copies)

    def _expire(self, name: str, lease: float) -> None:
        while (left := self.renewed + lease - time.monotonic()) > 0:
            time.sleep(left)
        end(name)


def host(
    run: str, lease: float, wanted: str, token: str, start: bytes, task: bytes, *sent: bytes
) -> bytes | str | list[str]:
    """The packed reply; or this worker's version of repass, if that is not the `wanted` one; or
    the files to send with the task.

    `sent` is the task's pickled `Files` with the paths of some of them, and then their contents.
    """
    with _lock:
        own = _runs[run] = _runs.get(run) or _Run(run, lease)
    if own.version != wanted:
        return own.version
    files, paths = pickle.loads(sent[0])
    try:
        found = own.located(files, dict(zip(paths, sent[1:], strict=True)))
    except OSError as error:
        end(run)  # or a file that was cut short would be taken for whole
        cause = f"{this_host()} cannot store the files that it lacks: {error.strerror}."
        return pack(serve.Reply(None, [], [], RepassError(f"{cause} Make room in its TMPDIR.")))
    return found if isinstance(found, list) else own.processes.do(token, start, task, found)


def renew(run: str, released: list[str]) -> None:
    """The run is alive, and has done with the `Resident`s of these tokens."""
    if own := _runs.get(run):
        own.renewed = time.monotonic()
        for token in released:
            own.processes.tell_all(serve.forget, token)


def end(run: str) -> None:
    if own := _runs.pop(run, None):
        own.processes.close()
        if own.mirror:
            shutil.rmtree(own.mirror, ignore_errors=True)
