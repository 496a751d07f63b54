"""A task has one thread wherever it runs: torch's and BLAS's last digits depend on their number."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

# The environment of a worker process.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")
} | {"VECLIB_MAXIMUM_THREADS": "1"}


def torch_threads() -> int:
    torch = sys.modules.get("torch")
    return int(torch.get_num_threads()) if torch else 1


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded by now."""
    with ExitStack() as stack:
        if (threads := torch_threads()) > 1:
            sys.modules["torch"].set_num_threads(1)
            stack.callback(sys.modules["torch"].set_num_threads, threads)
        stack.enter_context(_pools(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(1)
def _pools(modules: int) -> Any:
    """Finding the thread pools takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
