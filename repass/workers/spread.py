"""The one way to hand out work: `spread`. The command chooses the workers (cli/jobs.py)."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, Self, TypeVar

from repass.workers.threads import one_thread, torch_threads

T = TypeVar("T")
R = TypeVar("R")


class Resident(Generic[T, R]):
    """A `start` whose work, and so its model, stays in each worker from one `spread` to the next.

    It stays until `release`, or until the workers end.
    """

    def __init__(self, start: Callable[[], Callable[[T], R]]) -> None:
        self.start = start
        self.token = secrets.token_hex(8)
        self._work: Callable[[T], R] | None = None

    def __call__(self) -> Callable[[T], R]:
        if self._work is None:
            self._work = self.start()
        return self._work

    def __reduce__(self) -> tuple[Any, ...]:
        return Resident, (self.start,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def warm(self) -> None:
        """Have all local workers load it now, side by side, and not each at its first task."""
        _workers.get().warm(self)

    def release(self) -> None:
        self._work = None
        _workers.get().release(self.token)


class Workers:
    """What does the tasks. This class does them in this process, one at a time, as a worker would.

    `cores` is what the function of that name gives in a task; by default, torch's thread count.
    """

    def __init__(self, cores: int | None = None) -> None:
        self.cores = cores

    def map(self, resident: Resident[T, R], tasks: Iterable[T]) -> Iterator[R]:
        return (self.do_here(resident, task) for task in tasks)

    def warm(self, resident: Resident[T, R]) -> None:
        pass

    def release(self, token: str) -> None:
        pass

    def close(self) -> None:
        """End any running tasks, and free all that the workers hold."""

    def do_here(self, resident: Resident[T, R], task: T) -> R:
        """On one thread, and with any `spread` inside the task serial."""
        with spreading_over(Workers(self.cores)), one_thread():
            work = resident()
        # Once more, since loading a model may have imported torch.
        with spreading_over(Workers(self.cores or torch_threads())), one_thread():
            return work(task)


_SERIAL = Workers()
_workers: ContextVar[Workers] = ContextVar("workers", default=_SERIAL)


def cores() -> int:
    """How many threads a task may start. Each must take whole batches, so no result changes."""
    return _workers.get().cores or 1


def spread(start: Callable[[], Callable[[T], R]], tasks: Iterable[T]) -> Iterator[R]:
    """Each task's result, in order, with only a few tasks taken ahead.

    `start` is called once in each worker, and gives the function that does a task, so it is
    where a model is loaded. It, the tasks and the results must pickle. How work is cut into
    tasks must not depend on the workers, so that the results do not either.
    """
    resident = start if isinstance(start, Resident) else Resident(start)
    workers = _workers.get()
    try:
        yield from workers.map(resident, tasks)
    finally:
        if resident is not start:
            workers.release(resident.token)


def spread_each(work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
    """`spread`, for work that loads nothing. A lone task is not worth sending."""
    if len(tasks) == 1:
        return iter([_workers.get().do_here(Resident(as_start(work)), tasks[0])])
    return spread(as_start(work), tasks)


def as_start(work: Callable[[T], R]) -> Callable[[], Callable[[T], R]]:
    """What the work holds is sent once to each worker."""
    return partial(_itself, work)


def _itself(work: Callable[[T], R]) -> Callable[[T], R]:
    return work


@contextmanager
def spreading_over(workers: Workers) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)
