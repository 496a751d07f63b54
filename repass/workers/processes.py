"""`--jobs N`: worker processes on this machine, run by loky.

Each has an executor of its own. In one shared pool, a worker's death would end all the others and
their loaded models, and no message could go to every worker.
"""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from repass.errors import RepassError, log
from repass.workers import serve
from repass.workers.files import Files
from repass.workers.packing import Parcel, pack
from repass.workers.remote import Remote
from repass.workers.spread import R, Resident, T
from repass.workers.threads import ONE_THREAD

_TRIES = 3  # so that a task that kills every worker does not go round for ever
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}  # a loaded model is no leak


class Processes:
    """As many as there are threads in `do`. A task whose process dies gets a new one."""

    def __init__(self, ready: int = 0) -> None:
        self._lock, self._closed = threading.Lock(), False
        self._all = [_start_process() for _ in range(ready)]
        self._idle = self._all.copy()

    def do(self, token: str, start: bytes, task: bytes | None, files: Files) -> bytes:
        """The packed `Reply`. `start` may be large, so it goes only to a process that lacks it."""
        for _ in range(_TRIES):
            with self._lock:
                if self._closed:
                    raise RuntimeError("the workers were stopped")
                if not self._idle:
                    self._all.append(started := _start_process())
                    self._idle.append(started)
                process = self._idle.pop()
            try:
                reply: bytes = (
                    process.submit(serve.do_task, token, None, task, files).result()
                    or process.submit(serve.do_task, token, start, task, files).result()
                )
            except BrokenProcessPool as error:
                ending = " ".join(re.findall(r"\{(.+)\}", str(error))) or "no known cause"
                log.info("A worker died, with %s. Its task is done again.", ending)
            else:
                self._idle.append(process)
                return reply
        cause = f"{_TRIES} workers died on one task; the last with {ending}."
        advice = "If they printed nothing above, memory may have run out: try fewer jobs."
        return pack(serve.Reply(None, [], [], RepassError(f"{cause} {advice}")))

    def tell_all(self, function: Callable[[str], object], argument: str) -> None:
        for process in self._all:
            with suppress(RuntimeError):  # it has died, or been shut down
                process.submit(function, argument)

    def close(self) -> None:
        """Tasks write no files, so there is nothing to wait for."""
        with self._lock:
            self._closed = True
            for process in self._all:
                process.shutdown(kill_workers=True)


class Local(Remote):
    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._jobs, self._processes = jobs, Processes(ready=jobs)
        self._threads = ThreadPoolExecutor(jobs)  # each waits on a process
        self._processes.tell_all(_preload, "numba")  # while this process reads the input

    def width(self) -> int:
        return self._jobs

    def submit(self, token: str, start: Parcel, task: Parcel | None) -> Future[bytes]:
        data = task.data if task else None
        return self._threads.submit(self._processes.do, token, start.data, data, Files())

    def warm(self, resident: Resident[T, R]) -> None:
        if start := self.start_of(resident):
            for _ in range(self._jobs):
                self.submit(resident.token, start, None)

    def release(self, token: str) -> None:
        super().release(token)
        self._processes.tell_all(serve.forget, token)

    def close(self) -> None:
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)


def _preload(module: str) -> None:
    import_module(module)


def _start_process() -> Any:
    try:
        process = ProcessPoolExecutor(
            1, initializer=serve.initialize, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        if sys.platform != "win32":
            # Block Ctrl-C while the worker starts, or it would print a traceback. Starting the
            # tracker unblocks the signal, so that comes first.
            resource_tracker.ensure_running()
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                process.submit(int)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    except OSError as error:
        raise RepassError(f"a worker could not start: {error}. Use fewer --jobs.") from None
    return process
