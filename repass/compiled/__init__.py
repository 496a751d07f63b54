"""How every hot loop is compiled: by numba, on first use, and cached on disk.

numba is loaded when a kernel is first called, so a module of kernels is cheap to import.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, cache the result, and run without the GIL."""
    return cast("Callable[P, R]", _Kernel(function))


def vector_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel whose floating-point sums may be regrouped, so that they use vector instructions.

    It is inlined into its callers. Otherwise a fresh caller would use the kernel's own code, and
    a cached one a copy that was optimised again, which rounds differently.
    """
    return cast("Callable[P, R]", _Kernel(function, fastmath=True, forceinline=True))


def lean_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that neither makes nor returns an array, and is inlined into its callers.

    It counts no references to its arguments, which saves a third of the time of n-gram
    scoring. `_nrt` is undocumented, so pyproject.toml has an upper bound on numba.
    """
    return cast("Callable[P, R]", _Kernel(function, _nrt=False, forceinline=True))


class _Kernel:
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._function = function
        self._options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._for_python(*args, **kwargs)

    def __reduce__(self) -> str:
        """Sent to a worker by name, as a function is."""
        return self._function.__qualname__

    @cached_property
    def _for_python(self) -> Any:
        from numba.extending import typeof_impl

        from repass.compiled.cache import cached_njit

        # Within a kernel, another kernel stands for its dispatcher.
        typeof_impl.register(_Kernel, lambda own, context: typeof_impl(own._for_kernels, context))
        return cached_njit(self._function, self._options)

    @cached_property
    def _for_kernels(self) -> Any:
        """Its code is cached within its callers', and needs no slow wrapper for Python."""
        import numba

        options: dict[str, Any] = {**self._options, "no_cpython_wrapper": True}
        return numba.njit(**options)(self._function)
