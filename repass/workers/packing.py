"""Pickling for workers. It is never used for files: only between the processes of one run."""

import io
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.plugins.find import file_of, load_again
from repass.plugins.usage import Usage, usage_of
from repass.workers.files import File, Files, as_used_here, described

_LARGE = 1 << 16  # bytes

_unpacking = Files(folder="")  # in a worker, those of the task at hand


class Parcel(NamedTuple):
    data: bytes
    needed: dict[str, File]


class PathText(str):
    """An option's text that is the path of a file or folder, which another host needs."""


class _Packer(pickle.Pickler):
    def __init__(self) -> None:
        self._stream = io.BytesIO()
        super().__init__(self._stream, pickle.HIGHEST_PROTOCOL)

    def pack(self, value: object) -> bytes:
        self.dump(value)
        return self._stream.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, MappingProxyType):
            return _read_only, (dict(value),)
        if type(value) is np.ndarray and (mapped := _in_file(value)):
            return _mapped, mapped
        if isinstance(value, type | FunctionType) and (file := file_of(value)):
            if "<" in value.__qualname__:
                raise pickle.PicklingError(f"{value.__qualname__} has no name to be found by")
            return load_again, (file, value.__module__, value.__qualname__)
        if isinstance(value, Usage) and _unpacking.since:
            return _used_on_worker, (_with_origins(value), _unpacking.since)
        return NotImplemented


class _HostPacker(_Packer):
    """Notes each file that the value names. An object adds its folders in `for_another_host`."""

    def __init__(self) -> None:
        super().__init__()
        self.paths: set[Path] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, PathText):
            self.paths.add(Path(value))
            return _placed, (str, (str(value),))
        if isinstance(value, Path):
            self.paths.update([value] if value.is_file() else [])
            return _placed, value.__reduce__()
        if hasattr(type(value), "for_another_host"):
            value, paths = value.for_another_host()
            self.paths.update(paths)
            return value.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        if isinstance(value, type | FunctionType) and file_of(value):
            self.paths.update(map(Path, usage_of([value.__module__]).sources))
        return super().reducer_override(value)


def pack(value: object) -> bytes:
    """Plug-ins from `file.py:name` go by their file."""
    return _Packer().pack(value)


def pack_for_host(value: object) -> Parcel:
    data = (packer := _HostPacker()).pack(value)
    return Parcel(data, described(packer.paths))


def unpack_with(files: Files) -> None:
    """In a worker: from now on, paths in what is unpickled lead to these files."""
    global _unpacking
    _unpacking = files


def _placed(make: Callable[..., str | Path], arguments: tuple[Any, ...]) -> str | Path:
    path = make(*arguments)
    return type(path)(_unpacking.place(path))


def _with_origins(usage: Usage) -> dict[str, Any]:
    origin = _unpacking.origin
    sets = {key: {*map(origin, vars(usage)[key])} for key in ("sources", "roots", "relative")}
    return vars(usage) | sets | {"files": {origin(f): had for f, had in usage.files.items()}}


def _used_on_worker(fields: dict[str, Any], since: int) -> Usage:
    return as_used_here(Usage(**fields), since)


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
