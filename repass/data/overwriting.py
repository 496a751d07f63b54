"""Refusing an output that would replace an input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from repass.data.files import PathLike, matching
from repass.errors import RepassError

FileId = tuple[int, int]  # device and inode, which every path and link to a file shares


def refuse_overwriting(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """An input is a file, a pattern, a folder with all its files, or `-` for standard input."""
    if str(output) == "-" or (target := file_id(output)) is None:
        return
    for given in inputs:
        if target in map(file_id, _files(given)):
            raise overwrite_error(output, given)


def overwrite_error(output: PathLike, given: PathLike) -> RepassError:
    which = "standard input" if str(given) == "-" else f"the input {given}"
    which = "an input" if Path(given) == Path(output) else which
    place = "in" if os.path.isdir(given) else "also"  # noqa: PTH112 (which never raises)
    cause = f"this output is {place} {which}, and would be replaced. Choose another output."
    return RepassError(cause, output)


def file_id(path: PathLike) -> FileId | None:
    """None for anything but a regular file: a pipe or terminal may be both read and written."""
    try:
        found = os.fstat(sys.stdin.fileno()) if str(path) == "-" else Path(path).stat()
    except (OSError, ValueError, AttributeError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _files(given: PathLike) -> Iterator[PathLike]:
    yield given
    try:
        paths = [Path(given), *matching(Path(given))]
    except (OSError, ValueError):  # too long to be a path
        return
    for path in dict.fromkeys(paths):
        yield path
        for folder, _, names in os.walk(path):
            yield from (Path(folder, name) for name in names)
