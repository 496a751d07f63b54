"""Pickling for workers. It is never used for files: only between the processes of one run."""

import io
import pickle
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.plugins.find import file_of, load_again

_LARGE = 1 << 16  # bytes


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, paths: list[Path]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._paths = paths

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, MappingProxyType):
            return _read_only, (dict(value),)
        if type(value) is np.ndarray and (mapped := _in_file(value)):
            return _mapped, mapped
        if isinstance(value, Path):
            self._paths.append(value)
        elif isinstance(value, type | FunctionType) and (file := file_of(value)):
            if "<" in value.__qualname__:
                raise pickle.PicklingError(f"{value.__qualname__} has no name to be found by")
            return load_again, (file, value.__module__, value.__qualname__)
        return NotImplemented


def pack(value: object, paths: list[Path] | None = None) -> bytes:
    """Plug-ins from `file.py:name` go by their file. Every path met is added to `paths`."""
    stream = io.BytesIO()
    _Packer(stream, [] if paths is None else paths).dump(value)
    return stream.getvalue()


def _in_file(array: NDArray[Any]) -> tuple[Any, ...] | None:
    """Where a model's array lies in its file, so that workers share its pages and not copies."""
    whole: Any = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if array.nbytes < _LARGE or not array.flags.c_contiguous or not isinstance(whole, np.memmap):
        return None
    if whole.mode != "r" or whole.filename is None or not (path := Path(whole.filename)).exists():
        return None
    return path, whole.offset + array.ctypes.data - whole.ctypes.data, array.dtype, array.shape


def _mapped(path: Path, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(np.memmap(path, dtype, "r", offset, shape))


def _read_only(items: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(items)
