"""Tasks in other processes, as if they ran in this one: what local jobs and Dask share."""

import pickle
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from repass.errors import log
from repass.workers.orders import Reply, Setting, Start
from repass.workers.packing import pack
from repass.workers.spread import Resident, do_here

T = TypeVar("T")
R = TypeVar("R")


class Remote(ABC):
    """`setting` gives what the workers must know of this moment, such as the files' encoding."""

    def __init__(self, setting: Callable[[], Setting]) -> None:
        self._setting = setting
        self._starts: dict[str, bytes | None] = {}
        self._greeted: set[str] = set()
        self._closed = False

    @property
    @abstractmethod
    def width(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def submit(self, token: str, start: bytes, task: bytes) -> Any:
        """A future, with the method `cancel`."""

    @abstractmethod
    def wait(self, future: Any) -> bytes:
        """Its packed `Reply`."""

    def close(self) -> None:
        """End any running tasks, and free all that the workers hold."""
        self._closed = True

    def preload(self, module: str) -> None:  # noqa: B027
        """A hint that tasks will need this module."""

    def warm(self, resident: Resident[T, R]) -> None:  # noqa: B027
        """Nothing, unless the workers are few and all ours."""

    def release(self, token: str) -> None:
        self._starts.pop(token, None)
        self._greeted.discard(token)

    def map(self, resident: Resident[T, R], tasks: Iterable[T]) -> Iterator[R]:
        tasks = iter(tasks)
        running: deque[Any] = deque()
        failure: Exception | None = None
        try:
            while True:
                try:
                    for task in islice(tasks, max(2 * self.width + 1 - len(running), 0)):
                        running.append(self._hand_out(resident, task))
                except Exception as error:  # of the input; the tasks before it come first
                    failure, tasks = error, iter(())
                if not running:
                    break
                if isinstance(running[0], _Kept):
                    yield do_here(resident, running.popleft().task)
                    continue
                reply: Reply = pickle.loads(self.wait(running[0]))
                running.popleft()
                first = resident.token not in self._greeted
                self._greeted.add(resident.token)
                yield reply.unwrap(first)
        finally:
            # After Ctrl-C, this generator is collected only once the workers are gone.
            for future in () if self._closed else running:
                future.cancel()
        if failure:
            raise failure

    def start_of(self, resident: Resident[T, R]) -> bytes | None:
        """Its packed `Start`, unless it cannot be sent."""
        if resident.token not in self._starts:
            paths: list[Path] = []
            packed = _sendable((self._setting(), resident.start), paths)
            sizes = {str(p): p.stat().st_size if p.is_file() else None for p in paths if p.exists()}
            self._starts[resident.token] = packed and pack(Start(packed, str(Path.cwd()), sizes))
        return self._starts[resident.token]

    def _hand_out(self, resident: Resident[T, R], task: T) -> Any:
        if (start := self.start_of(resident)) and (packed := _sendable(task)):
            return self.submit(resident.token, start, packed)
        self._starts[resident.token] = None
        return _Kept(task)


def _sendable(value: object, paths: list[Path] | None = None) -> bytes | None:
    try:
        return pack(value, paths)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        log.info("Some work stays in the main process, as it cannot be sent: %s", error)
        return None


class _Kept:
    """A task that cannot be sent."""

    def __init__(self, task: Any) -> None:
        self.task = task

    def cancel(self) -> None:
        pass
