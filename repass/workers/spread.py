"""The one way to hand out work. Which workers take it is for the command to say."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, Protocol, Self, TypeVar

from repass.workers.threads import one_thread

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
        """Have all local workers start on it now, and not each at its first task."""
        if (workers := _workers.get()) is not None:
            workers.warm(self)

    def release(self) -> None:
        self._work = None
        if (workers := _workers.get()) is not None:
            workers.release(self.token)


class Workers(Protocol):
    def map(self, resident: Resident[T, R], tasks: Iterable[T]) -> Iterator[R]: ...

    def warm(self, resident: Resident[T, R]) -> None: ...

    def release(self, token: str) -> None: ...


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def spread(start: Callable[[], Callable[[T], R]], tasks: Iterable[T]) -> Iterator[R]:
    """Each task's result, in order, with only a few tasks taken ahead.

    `start` is called once in each worker, and gives the function that does a task, so it is
    where a model is loaded. It, the tasks and the results must pickle. How work is cut into
    tasks must not depend on the workers, so that the results do not either.
    """
    resident = start if isinstance(start, Resident) else Resident(start)
    if (workers := _workers.get()) is None:
        yield from (do_here(resident, task) for task in tasks)
        return
    try:
        yield from workers.map(resident, tasks)
    finally:
        if resident is not start:
            workers.release(resident.token)


def spread_each(work: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
    """`spread`, for work that loads nothing. A lone task is not worth sending."""
    if len(tasks) == 1:
        return iter([do_here(Resident(as_start(work)), tasks[0])])
    return spread(as_start(work), tasks)


def as_start(work: Callable[[T], R]) -> Callable[[], Callable[[T], R]]:
    """What the work holds is sent once to each worker."""
    return partial(_itself, work)


def _itself(work: Callable[[T], R]) -> Callable[[T], R]:
    return work


def do_here(resident: Resident[T, R], task: T) -> R:
    """As a worker would: on one thread, and with any `spread` inside it serial."""
    with spreading_over(None):
        with one_thread():
            work = resident()
        with one_thread():  # also of the libraries that starting has loaded
            return work(task)


@contextmanager
def spreading_over(workers: Workers | None) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)
