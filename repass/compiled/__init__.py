"""How every hot loop is compiled: by numba, on first use, and kept on disk.

numba is loaded when a kernel is first called, so a module of kernels is cheap to import.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, keep the result on disk, and run without the GIL."""
    return cast("Callable[P, R]", _Kernel(function))


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that neither makes nor returns an array, and is inlined into its callers.

    It counts no references to its arguments, which can be half the cost of a short step.
    """
    vars(function)["lean"] = True
    return kernel(function)


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._for_python(*args, **kwargs)

    def __reduce__(self) -> str:
        """Sent to a worker by name, as a function is."""
        return self._function.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """What numba asks for when it meets this in another kernel."""
        import numba

        return numba.typeof(self._for_kernels)

    @cached_property
    def _for_python(self) -> Any:
        from repass.compiled.dispatch import for_python

        return for_python(self._function)

    @cached_property
    def _for_kernels(self) -> Any:
        from repass.compiled.dispatch import for_kernels

        return for_kernels(self._function)
