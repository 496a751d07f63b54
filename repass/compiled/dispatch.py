"""numba's dispatchers, with our cache in place of its own.

numba's cache loads the whole compiler, and SciPy with it, before the first cached kernel. It also
misses edits to other files, and fails on a damaged file or where nothing can be written. All use
of numba's internals is in this file, and each falls back on compiling, or on numba's own cache.
"""

import contextlib
import hashlib
import inspect
import logging
import multiprocessing
import pickle
import sys
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding

from repass.compiled import store
from repass.compiled.fingerprint import fingerprint

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")

log = logging.getLogger("repass")
said: set[str] = set()


def for_python(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(**_options(function))(function)
    if type(getattr(dispatcher, "_cache", None)).__name__ == "NullCache":
        dispatcher._cache = _Cache(function)
    else:
        with contextlib.suppress(RuntimeError):  # no folder can be written
            dispatcher = numba.njit(cache=True, **_options(function))(function)
    return dispatcher


def for_kernels(function: Callable[..., Any]) -> Any:
    """Its code is stored within its callers', and needs none of the slow glue for Python."""
    dispatcher = numba.njit(**_options(function, no_cpython_wrapper=True))(function)
    if resolve := getattr(dispatcher, "get_call_template", None):
        # Otherwise it is compiled again for each constant argument, such as a counter's first 0.
        plain = numba.types.unliteral
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(plain, args)), kws)
    return dispatcher


def _options(function: Callable[..., Any], **more: bool) -> dict[str, Any]:
    lean = hasattr(function, "lean")
    known = dir(numba.core.cpu.CPUTargetOptions)
    extra = {"_nrt": not lean, "forceinline": lean}
    return _OPTIONS | more | {name: value for name, value in extra.items() if name in known}


class _Cache:
    """What a dispatcher asks before and after it compiles for a signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, Path(inspect.getfile(function))
        self.cache_path = str(store.folders(self._source)[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # compiling is always right
            if content := store.fetch(self._source, *self._key(signature, context)):
                symbols, reduced = pickle.loads(content)
                if not _can_link(symbols):
                    context.refresh()
                return numba.core.compiler.CompileResult._rebuild(context, *reduced)
        _say_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            if result.library.has_dynamic_globals:
                raise ValueError("it holds an address")
            module = result.library._final_module
            needed = [*module.functions, *module.global_variables]
            symbols = [s.name for s in needed if s.is_declaration and s.name[:5] != "llvm."]
            content = numba.core.serialize.dumps((symbols, result._reduce()))
            key = self._key(signature, result.target_context)
        except Exception as error:
            name = self._function.__qualname__
            _say_unkept(f"numba {numba.__version__} cannot store {name} ({error}).")
            return
        if refusals := store.keep(self._source, *key, content):
            advice = f"Set {store.VARIABLE} to a folder that you can write."
            _say_unkept(f"cannot write {' or '.join(refusals)}. {advice}")

    def _key(self, signature: Any, context: Any) -> tuple[str, bytes]:
        """The file's name, which tells apart what may be in use side by side, and its stamp."""
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        machine = context.codegen().magic_tuple(), sys.implementation.cache_tag, settings
        variant = hashlib.sha256(repr((_spelt(signature), machine)).encode()).hexdigest()[:16]
        versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version, _OPTIONS
        name = f"{self._source.stem}.{self._function.__name__}.{variant}.kernel"
        return name, repr((name, versions)).encode() + self._fingerprint

    @cached_property
    def _fingerprint(self) -> bytes:
        return fingerprint(self._function)


def _spelt(types: Any) -> list[object]:
    """Argument types in full: the name of a named tuple's type leaves out its fields."""
    return [
        (str(each), getattr(each, "fields", ()), _spelt(getattr(each, "types", ())))
        for each in getattr(types, "args", types)
    ]


def _can_link(symbols: list[str]) -> bool:
    """Whether stored code finds all that it calls, without the compiler having been loaded."""
    _offer_runtime()
    return all(map(binding.address_of_symbol, symbols))


@cache
def _offer_runtime() -> None:
    with contextlib.suppress(ImportError, AttributeError):
        for name, address in import_module("numba.core.runtime._nrt_python").c_helpers.items():
            binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def _say_compiling() -> None:
    if "compiling" in said or multiprocessing.parent_process():
        return
    said.add("compiling")
    message = "Compiling kernels that are new to this machine. They are kept for later runs."
    if log.hasHandlers():
        log.info(message, extra={"at_once": True})
    elif "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):  # someone is waiting
        print(f"repass: {message}", file=sys.stderr)


def _say_unkept(reason: str) -> None:
    if "unkept" not in said:
        said.add("unkept")
        log.warning("Every run will be slow to start, as compiled kernels are not kept: %s", reason)
