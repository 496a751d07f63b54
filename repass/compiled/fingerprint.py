"""A digest of all that is compiled into a kernel: its code, its constants and what it calls.

It is taken from the objects in memory, so it holds even if the files change under a process.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(function: Callable[..., Any]) -> bytes:
    package = function.__module__.partition(".")[0]
    return hashlib.sha256(repr(list(_parts(function, package, set()))).encode()).digest()


def _parts(value: object, package: str, seen: set[object]) -> Iterator[object]:
    if callable(value) and not isinstance(value, type):  # such as a kernel
        value = inspect.unwrap(value)
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__
        if value not in seen and value.__module__.partition(".")[0] == package:
            seen.add(value)
            yield from _parts((value.__code__, *_used_by(value, package)), package, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _parts(value.co_consts, package, seen)
    elif isinstance(value, tuple):
        yield getattr(value, "_fields", len(value))
        for item in value:
            yield from _parts(item, package, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, ModuleType):
        yield value.__name__
    else:
        yield repr(value), getattr(value, "_fields", None)


def _used_by(function: FunctionType, package: str) -> Iterator[object]:
    """Its defaults, and the globals that it names, in its module or in a module that it names."""
    yield function.__defaults__
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = list(_names(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == package:
            yield from (vars(value)[name] for name in names if name in vars(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
