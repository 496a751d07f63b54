"""Worker processes on this machine, each of one thread. A Dask worker keeps some too."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

from repass.errors import RepassError, log
from repass.workers.orders import DO, FORGET, IMPORT, Reply
from repass.workers.packing import pack
from repass.workers.threads import ONE_THREAD

_TRIES = 3  # so that a task that kills every worker does not go round for ever
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from repass.workers.serve import serve; serve()"


class _Process:
    def __init__(self) -> None:
        self.holds: set[str] = set()  # the tokens of the starts that it was sent
        held = _mask({signal.SIGINT})  # or Ctrl-C would print a traceback from its start-up
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(os.path.abspath, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | ONE_THREAD,
            )
        except OSError as error:
            raise RepassError(f"a worker could not start: {error}. Use fewer --jobs.") from None
        finally:
            _mask(held)

    def do(self, token: str, start: bytes, task: bytes) -> bytes | None:
        """The packed reply, or None if the process died."""
        self.send(DO, token, None if token in self.holds else start, task)
        self.holds.add(token)
        assert self._child.stdout
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while isinstance(reply := pickle.load(self._child.stdout), str):
                _tell_once(reply)
            return bytes(reply)
        return None

    def keep(self, tokens: set[str]) -> None:
        for token in self.holds - tokens:
            self.send(FORGET, token)
        self.holds &= tokens

    def kill(self) -> int:
        self._child.kill()
        return self._child.wait()

    def close(self) -> None:
        for pipe in filter(None, (self._child.stdin, self._child.stdout)):
            with suppress(OSError):
                pipe.close()

    def send(self, *order: object) -> None:
        assert self._child.stdin
        with suppress(OSError):
            pickle.dump(order, self._child.stdin, pickle.HIGHEST_PROTOCOL)
            self._child.stdin.flush()


class Processes:
    """As many as there are threads in `do`. A task whose process dies gets a new one."""

    def __init__(self, ready: int = 0) -> None:
        self._lock = threading.Lock()
        self._idle = [_Process() for _ in range(ready)]
        self._busy: set[_Process] = set()
        self._live: set[str] = set()
        self._closed = False

    def do(self, token: str, start: bytes, task: bytes) -> bytes:
        for _ in range(_TRIES):
            process = self._take(token)
            if (reply := process.do(token, start, task)) is not None:
                self._put_back(process)
                return reply
            status = process.kill()
            process.close()
            with self._lock:
                self._busy.remove(process)
            if not self._closed and status != -signal.SIGINT:
                log.info("A worker %s; its task is done again.", _ending(status))
        advice = (
            "Memory may have run out: try fewer jobs"
            if status == -9
            else "See what it printed above"
        )
        cause = f"{_TRIES} workers died on one task; the last {_ending(status)}."
        return pack(Reply(None, [], [], RepassError(f"{cause} {advice}.")))

    def preload(self, module: str) -> None:
        """Have those that are idle import a module, which a task is likely to need."""
        with self._lock:
            for process in self._idle:
                process.send(IMPORT, module)

    def release(self, token: str) -> None:
        with self._lock:
            self._live.discard(token)
            for process in self._idle:
                process.keep(self._live)

    def close(self) -> None:
        """Tasks write no files, so there is nothing to wait for."""
        with self._lock:
            self._closed = True
            for process in [*self._idle, *self._busy]:
                process.kill()
            while self._idle:
                self._idle.pop().close()

    def _take(self, token: str) -> _Process:
        with self._lock:
            if self._closed:
                raise RepassError("the workers were stopped.")
            self._live.add(token)
            self._idle.sort(key=lambda process: token in process.holds)
            process = self._idle.pop() if self._idle else _Process()
            self._busy.add(process)
            return process

    def _put_back(self, process: _Process) -> None:
        with self._lock:
            self._busy.remove(process)
            if self._closed:
                process.close()
            else:
                process.keep(self._live)
                self._idle.append(process)


@cache
def _tell_once(message: str) -> None:
    log.info("%s", message)


def _mask(signals: set[int]) -> set[int]:
    """Hold these signals back from this thread and its children. Gives those held before."""
    return set() if sys.platform == "win32" else signal.pthread_sigmask(signal.SIG_SETMASK, signals)


def _ending(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"ended with exit status {status}"
