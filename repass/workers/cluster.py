"""`--scheduler ADDRESS`: a Dask cluster that somebody has started. repass only connects to it."""

import json
import logging
import os
import secrets
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from repass.errors import RepassError, log, missing_extra
from repass.workers.hosting import version
from repass.workers.remote import Remote

WAIT = "REPASS_WORKER_WAIT"  # seconds for which a cluster may have no workers
_WAIT = 120.0
LEASE = 60.0  # seconds for which workers keep the processes of a run that they do not hear from
_RETRIES = 10
_CONNECT = 10.0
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
        if time.monotonic() - self._polled > _POLL:
            with self._talking():
                self._threads = sum(self._client.nthreads().values())
            self._polled = time.monotonic()
        return max(self._threads, 1)

    def submit(self, token: str, start: bytes, task: bytes) -> Any:
        with self._talking():
            if token not in self._sent:  # as a task, which Dask does again if its worker is lost
                self._sent[token] = self._client.submit(bytes, start, pure=False)
            arguments = self._run, LEASE, self._version, token, self._sent[token], task
            return self._executor.submit(_calling("host"), *arguments)

    def wait(self, future: Future[Any]) -> bytes:
        while True:
            with self._talking(), suppress(TimeoutError):
                reply: bytes | str = future.result(_POLL)
                break
            self._check_workers()
        self._empty_since = None
        if isinstance(reply, str):
            cause = f"a worker has {reply or 'no repass'}, but this is repass {self._version}."
            raise RepassError(f"{cause} Install the same on every machine.", self._address)
        return reply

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

    def _check_workers(self) -> None:
        if self.width() and self._threads:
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
