"""`--jobs N`: processes on this machine. They start at once, while the input is read."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from repass.workers.orders import NO_TASK, Setting
from repass.workers.processes import Processes
from repass.workers.remote import Remote
from repass.workers.spread import R, Resident, T


class Local(Remote):
    def __init__(self, jobs: int, setting: Callable[[], Setting]) -> None:
        super().__init__(setting)
        self._jobs = jobs
        self._processes = Processes(ready=jobs)
        self._threads = ThreadPoolExecutor(jobs)  # each waits on a process

    @property
    def width(self) -> int:
        return self._jobs

    def submit(self, token: str, start: bytes, task: bytes) -> Future[bytes]:
        return self._threads.submit(self._processes.do, token, start, task)

    def wait(self, future: Future[bytes]) -> bytes:
        return future.result()

    def preload(self, module: str) -> None:
        self._processes.preload(module)

    def warm(self, resident: Resident[T, R]) -> None:
        if start := self.start_of(resident):
            for _ in range(self._jobs):
                self.submit(resident.token, start, NO_TASK)

    def release(self, token: str) -> None:
        super().release(token)
        self._processes.release(token)

    def close(self) -> None:
        super().close()
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)
