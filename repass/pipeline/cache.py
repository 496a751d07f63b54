"""The work folder's cache. Entries are written whole, and a damaged one is made again."""

import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.errors import RepassError, log
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.pipeline.keys import digest

_KIND = "cache-entry"


@dataclass(frozen=True)
class Entry:
    value: Any = None  # anything that JSON can hold
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    seconds: float = 0.0  # what making it took
    cached: bool = False

    @property
    def cost(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "cached": self.cached}


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def remember(
        self, key: str, make: Callable[[], Entry], valid: Callable[[Entry], bool] = lambda _: True
    ) -> Entry:
        """The stored entry, with the warnings that making it gave; or else a new one."""
        if found := self.recall(key, valid):
            return found
        started = time.perf_counter()
        with collected_warnings() as warnings:
            entry = make()
        entry = replace(entry, seconds=round(time.perf_counter() - started, 3))
        self.store(key, entry, warnings)
        return entry

    def recall(self, key: str, valid: Callable[[Entry], bool] = lambda _: True) -> Entry | None:
        if not ((found := _load(self.folder / key)) and valid(found[0])):
            return None
        for warning in found[1]:
            log.warning("%s", warning)
        return found[0]

    def forget(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def store(self, key: str, entry: Entry, warnings: list[str]) -> None:
        header = {"value": entry.value, "seconds": entry.seconds, "warnings": warnings}
        header["names"] = list(entry.columns)
        columns = list(entry.columns.values())
        stored = {"content": header, "check": digest(header, columns)}
        # As an array, since the value may be more than a header can hold.
        arrays = {"json": np.frombuffer(json.dumps(stored).encode(), np.uint8)}
        arrays |= {str(at): column for at, column in enumerate(columns)}
        # The digest covers all of it, so the file's own checksum need not.
        save_model(self.folder / key, ModelFile(_KIND, {}, arrays, sampled=True))


def _load(path: Path) -> tuple[Entry, list[str]] | None:
    if not path.exists():
        return None
    try:
        arrays = load_model(path, _KIND).arrays
        stored = json.loads(arrays["json"].tobytes())
        header = stored["content"]
        columns = [arrays[str(at)].copy() for at in range(len(header["names"]))]
        if digest(header, columns) == stored["check"]:
            named = dict(zip(header["names"], columns, strict=True))
            return Entry(header["value"], named, header["seconds"], True), header["warnings"]
    except (RepassError, KeyError, TypeError, ValueError):
        pass
    log.info("%s is damaged; making it again.", path)
    return None


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """The distinct warnings given during the block. They are still shown."""
    warnings: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING and record.getMessage() not in warnings:
            warnings.append(record.getMessage())
        return True

    log.addFilter(collect)
    try:
        yield warnings
    finally:
        log.removeFilter(collect)
