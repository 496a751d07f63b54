"""Tasks on a `concurrent.futures` executor, as if they ran in this process."""

import pickle
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any

from repass.errors import log
from repass.workers.files import check_opened
from repass.workers.packing import Parcel, pack
from repass.workers.serve import Reply
from repass.workers.spread import R, Resident, T, Workers


class Remote(Workers):
    """What local processes and a Dask cluster share. Each gives `width` and `submit`."""

    def __init__(self) -> None:
        super().__init__()
        self.since = time.time_ns()
        self._starts: dict[str, Parcel | None] = {}  # by token; None if it cannot be pickled
        self._announced: set[str] = set()  # tokens whose start's messages have been logged

    def width(self) -> int:
        """How many tasks can run at once."""
        raise NotImplementedError

    def pack(self, value: object) -> Parcel:
        return Parcel(pack(value), {})

    def submit(self, token: str, start: Parcel, task: Parcel) -> Future[bytes]:
        """The future of a packed `Reply`."""
        raise NotImplementedError

    def wait(self, future: Future[bytes]) -> bytes:
        return future.result()

    def release(self, token: str) -> None:
        self._starts.pop(token, None)
        self._announced.discard(token)

    def map(self, resident: Resident[T, R], tasks: Iterable[T]) -> Iterator[R]:
        tasks = iter(tasks)
        running: deque[tuple[Future[bytes] | None, T]] = deque()
        failure: Exception | None = None
        try:
            while True:
                try:
                    for task in islice(tasks, max(2 * self.width() + 1 - len(running), 0)):
                        running.append((self._send(resident, task), task))
                except Exception as error:  # of the input; the tasks before it come first
                    failure, tasks = error, iter(())
                if not running:
                    break
                future, task = running.popleft()
                if future is None:
                    yield self.do_here(resident, task)
                else:
                    yield self._unpack(resident.token, self.wait(future))
        finally:
            for future, _ in running:
                if future:
                    future.cancel()
        if failure:
            raise failure

    def start_of(self, resident: Resident[T, R]) -> Parcel | None:
        """Its packed `start`, unless that cannot be sent."""
        if resident.token not in self._starts:
            self._starts[resident.token] = self._sendable(resident.start)
        return self._starts[resident.token]

    def _send(self, resident: Resident[T, R], task: T) -> Future[bytes] | None:
        if (start := self.start_of(resident)) and (packed := self._sendable(task)):
            return self.submit(resident.token, start, packed)
        self._starts[resident.token] = None  # the later tasks stay here too
        return None

    def _unpack(self, token: str, packed: bytes) -> Any:
        """Log and return, or raise, as the task would have done in this process."""
        reply: Reply = pickle.loads(packed)
        first = token not in self._announced
        self._announced.add(token)
        for level, message in reply.start_messages * first + reply.task_messages:
            log.log(level, "%s", message)
        if reply.error is not None:
            raise reply.error
        check_opened(reply.opened, self.since, reply.host)
        return reply.value

    def _sendable(self, value: object) -> Parcel | None:
        try:
            return self.pack(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            log.info("Some work stays in the main process, as it cannot be sent: %s", error)
            return None
