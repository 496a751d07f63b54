"""`--scheduler ADDRESS`: a Dask cluster that somebody has started. repass only connects to it."""

import hashlib
import json
import logging
import os
import pickle
import secrets
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from weakref import WeakKeyDictionary

from repass.errors import RepassError, log, missing_extra
from repass.workers.files import File, Files
from repass.workers.hosting import version
from repass.workers.packing import Parcel, pack_for_host
from repass.workers.remote import Remote

WAIT = "REPASS_WORKER_WAIT"  # seconds for which a cluster may have no workers
_WAIT = 120.0
LEASE = 60.0  # seconds for which workers keep the processes of a run that they do not hear from
_RETRIES = 10
_CONNECT = 10.0
_COPIES = 2 << 30  # bytes of files that a run sends; the scheduler holds them in memory
_POLL = 1.0  # seconds between checks of the cluster's size


class Cluster(Remote):
    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("dask", "--scheduler") from None
        self._address, self._patience = address, _patience()
        self._run, self._version = secrets.token_hex(8), version()
        self._sent: dict[str, Any] = {}  # each start, as a future
        self._copies: dict[str, tuple[File, Any]] = {}  # by path: files that a worker lacked
        self._tasks = WeakKeyDictionary[Future[Any], tuple[str, Parcel, Parcel]]()
        self._checked: set[str] = set()  # the workers whose versions are ours
        self._threads, self._polled = 0, 0.0
        self._empty_since: float | None = None
        # Their tracebacks would bury our message.
        for name in ("asyncio", "distributed", "distributed.client", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._client: Any = Client(
                    _scheduler_at(address),
                    timeout=os.environ.get("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", _CONNECT),
                    set_as_default=False,
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            cause = f"no Dask scheduler answers at {address} ({error})."
            raise RepassError(f"{cause} Give the address that `dask scheduler` printed.") from None
        # A task raises only if the lease ran out under it, as when this process was paused.
        self._executor = self._client.get_executor(pure=False, retries=_RETRIES)
        self._released: SimpleQueue[str | None] = SimpleQueue()  # tokens, and None at the end
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._renewer.start()

    def width(self) -> int:
        """It waits for a first worker, so that no task is sent to a cluster that cannot do it."""
        self._poll()
        while not self._checked:
            self._check_workers()
            time.sleep(_POLL / 10)
        return max(self._threads, 1)

    def pack(self, value: object) -> Parcel:
        return pack_for_host(value)

    def submit(self, token: str, start: Parcel, task: Parcel) -> Any:
        files = Files(start.needed | task.needed, since=self.since)
        paths = [path for path in files.needed if path in self._copies]
        with self._talking():
            if token not in self._sent:
                self._sent[token] = self._stored(start.data)
            arguments = self._run, LEASE, self._version, token, self._sent[token], task.data
            sent = pickle.dumps((files, paths)), *(self._copies[path][1] for path in paths)
            future = self._executor.submit(_calling("host"), *arguments, *sent)
        self._tasks[future] = token, start, task
        return future

    def wait(self, future: Future[Any]) -> bytes:
        while True:
            with self._talking(), suppress(TimeoutError):
                reply: bytes | str | list[str] = future.result(_POLL)
                break
            self._check_workers()
        self._empty_since = None
        if isinstance(reply, str):
            raise self._other_version("a worker", reply or "no repass", f"repass {self._version}")
        if isinstance(reply, list):
            token, start, task = self._tasks[future]
            for path in (path for path in reply if path not in self._copies):
                self._copy(path, (start.needed | task.needed)[path])
            return self.wait(self.submit(token, start, task))
        return reply

    def _stored(self, data: bytes) -> Any:
        """As a task, which Dask does again if its worker is lost."""
        return self._client.submit(bytes, data, pure=False)

    def _copy(self, path: str, file: File) -> None:
        if file.size + sum(other.size for other, _ in self._copies.values()) > _COPIES:
            cause = f"a worker lacks this file, and a run sends at most {_COPIES >> 30} GiB."
            raise RepassError(f"{cause} Put it at the same path on every machine.", path)
        if hashlib.sha256(data := Path(path).read_bytes()).hexdigest() != file.digest:
            raise RepassError("this file has changed since the run began. Run it again.", path)
        log.info("Sending %s to the workers that lack it", path)
        with self._talking():
            self._copies[path] = file, self._stored(data)

    def release(self, token: str) -> None:
        super().release(token)
        if self._sent.pop(token, None):
            self._released.put(token)

    def close(self) -> None:
        self._released.put(None)
        self._renewer.join(_CONNECT)  # a worker that does not answer lets the lease run out
        with suppress(OSError):
            self._client.close(timeout=_CONNECT)

    def _renew(self) -> None:
        while True:
            try:
                released = [self._released.get(timeout=LEASE / 6)]
            except Empty:
                released = []
            message = ("end",) if None in released else ("renew", released)
            with suppress(Exception):  # the run itself finds out if the cluster has failed
                self._client.run(_calling(message[0]), self._run, *message[1:], on_error="ignore")
            if None in released:
                return

    def _poll(self) -> None:
        if time.monotonic() - self._polled > _POLL:
            with self._talking():
                threads = self._client.nthreads()
                if new := sorted(threads.keys() - self._checked):
                    self._check_versions(new)
            self._threads, self._polled = sum(threads.values()), time.monotonic()

    def _check_versions(self, workers: list[str]) -> None:
        """Python's come first: asking for repass's sends code, which another Python cannot load."""
        found, ours = self._client.get_versions(), "{}.{}".format(*sys.version_info)
        named = {f"the worker {at}": own for at, own in found["workers"].items()}
        for who, own in {"the scheduler": found["scheduler"], **named}.items():
            theirs = ".".join(own.get("host", {}).get("python", ours).split(".")[:2])
            if theirs != ours:
                raise self._other_version(who, f"Python {theirs}", f"Python {ours}")
        for at, own in self._client.run(
            _calling("version"), workers=workers, on_error="ignore"
        ).items():
            if own != self._version:
                theirs = f"repass {own}" if own else "no repass"
                raise self._other_version(f"the worker {at}", theirs, f"repass {self._version}")
            self._checked.add(at)

    def _other_version(self, who: str, theirs: str, ours: str) -> RepassError:
        cause = f"{who} has {theirs}, but this is {ours}."
        return RepassError(f"{cause} Install the same on every machine.", self._address)

    def _check_workers(self) -> None:
        self._poll()
        if self._threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            log.info("Waiting for the cluster's workers, for up to %g seconds", self._patience)
        elif time.monotonic() - self._empty_since > self._patience:
            cause = f"the cluster has had no workers for {self._patience:g} seconds."
            advice = f"Start some; or, if they are queued, set {WAIT} to more seconds."
            raise RepassError(f"{cause} {advice}", self._address)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        from distributed import KilledWorker

        lost = RepassError("the scheduler has gone. Start it, and run this again.", self._address)
        if self._client.status != "running":
            raise lost
        try:
            with warnings.catch_warnings(action="ignore"):  # of a large start, which is meant
                yield
        except KilledWorker:
            cause = "one task was on several workers as they died."
            raise RepassError(
                f"{cause} See their logs: did memory run out?", self._address
            ) from None
        except (OSError, CancelledError):
            raise lost from None


def _calling(name: str) -> Callable[..., Any]:
    """A function of hosting.py, wrapped so that Dask sends it as code.

    The scheduler then needs no repass, and a worker can report that it has none.
    """

    def call(*arguments: object) -> Any:
        try:
            from repass.workers import hosting
        except ImportError:
            return ""
        return getattr(hosting, name)(*arguments)

    return call


def _scheduler_at(address: str) -> str:
    if "://" in address or not (address.endswith(".json") or Path(address).is_file()):
        return address
    try:
        return str(json.loads(Path(address).read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError):
        cause = "no scheduler file. `dask scheduler --scheduler-file FILE` writes one."
        raise RepassError(cause, address) from None


def _patience() -> float:
    try:
        return float(os.environ.get(WAIT, _WAIT))
    except ValueError:
        raise RepassError(f"{WAIT} must be a number of seconds.") from None
