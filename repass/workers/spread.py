"""The one way to hand out work. Which workers take it is for the command to say."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Workers(Protocol):
    def map(self, start: Callable[[], Callable[[T], R]], tasks: Iterable[T]) -> Iterator[R]: ...


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def spread(start: Callable[[], Callable[[T], R]], tasks: Iterable[T]) -> Iterator[R]:
    """Each task's result, in order, with only a few tasks taken ahead.

    `start` is called once in each worker, and gives the function that does a task, so it is
    where a model is loaded. It, the tasks and the results must pickle. How work is cut into
    tasks must not depend on the workers, so that the results do not either.
    """
    if (workers := _workers.get()) is not None:
        yield from workers.map(start, tasks)
        return
    work = None
    for task in tasks:
        work = work or start()
        yield work(task)


@contextmanager
def spreading_over(workers: Workers | None) -> Iterator[None]:
    token = _workers.set(workers)
    try:
        yield
    finally:
        _workers.reset(token)
