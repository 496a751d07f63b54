"""Pickling for workers. It is never used for files: only between the processes of one run."""

import io
import pickle
from pathlib import Path
from types import FunctionType, MappingProxyType
from typing import Any

from repass.plugins.find import file_of, load_again


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, paths: list[Path]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._paths = paths

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, MappingProxyType):
            return _read_only, (dict(value),)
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


def _read_only(items: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(items)
