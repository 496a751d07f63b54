"""A task has one thread wherever it runs: torch's and BLAS's last digits depend on their number."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

# The environment of a worker process.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}

_cores: ContextVar[int | None] = ContextVar("cores", default=None)


def cores() -> int:
    """How many threads a task may start, each for whole batches, which changes no digit."""
    return _cores.get() or 1


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """The outermost block decides."""
    token = _cores.set(_cores.get() or count)
    try:
        yield
    finally:
        _cores.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    """For the libraries that are loaded by now. The threads that torch had become `cores`."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) and (threads := torch.get_num_threads()) > 1:
            torch.set_num_threads(1)
            stack.callback(torch.set_num_threads, threads)
            stack.enter_context(using_cores(threads))
        stack.enter_context(_pools(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(1)
def _pools(modules: int) -> Any:
    """Finding them takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
