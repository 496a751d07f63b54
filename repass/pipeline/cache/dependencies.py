"""What a user's code turned out to read. It is stored with a result, and checked before reuse."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repass.data.checksums import sha256_of
from repass.passes.component import Component
from repass.pipeline.cache.keys import digest, environment
from repass.plugins.find import is_ours
from repass.plugins.options import Plugin
from repass.plugins.usage import Usage, modules_named_in, stamp, usage_of

_UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Dependencies:
    files: Mapping[str, str | None]  # each one's checksum, or None if it was absent
    roots: Sequence[str]  # the folders that modules were imported from
    relative: Sequence[str]  # the files that were found from the current folder
    variables: Sequence[str]
    surroundings: str  # a digest of what decides which files those are

    @classmethod
    def of(cls, usage: Usage) -> "Dependencies":
        files = {file: _checksum(file) for file in sorted(usage.files)}
        relative, variables = sorted(usage.relative), sorted(usage.variables)
        return cls(files, sorted(usage.roots), relative, variables, _around(relative, variables))

    def hold(self) -> bool:
        same_files = (_checksum(file) == had != _UNREADABLE for file, had in self.files.items())
        return self.surroundings == _around(self.relative, self.variables) and all(same_files)

    def as_usage(self) -> Usage:
        files = {file: stamp(file) for file in self.files}
        return Usage(files, set(), set(self.roots), set(self.variables), set(self.relative))


def has_changed(usage: Usage) -> bool:
    """Whether a file is no longer as it was when the plug-in opened it."""
    return any(stamp(file) != had and not os.path.isdir(file) for file, had in usage.files.items())  # noqa: PTH112


def usage_here(component: Component) -> Usage:
    """What the user's code in a component has used so far, in this process."""
    usage = usage_of(
        [*_modules(component.plugin), *modules_named_in(str(component.plugin.options))]
    )
    if component.instance is not None:
        usage.unseen = "is an object of a Python program"
    return usage


def _modules(value: Any) -> Iterator[str]:
    if isinstance(value, Plugin):
        for part in (value.factory, *value.options.values()):
            yield from _modules(part)
    elif callable(value) and not is_ours(value):
        yield str(getattr(value, "__module__", None) or "__main__")


def _checksum(file: str) -> str | None:
    path = Path(file)
    try:
        if path.is_dir():
            return digest(sorted(each.name for each in path.iterdir()))
        if path.is_file():
            return sha256_of(path) if os.access(path, os.R_OK) else _UNREADABLE
        return _UNREADABLE if path.exists() else None  # such as a pipe
    except OSError:
        return _UNREADABLE


def _around(relative: Sequence[str], variables: Sequence[str]) -> str:
    return digest(sys.prefix, relative and str(Path.cwd()), environment([*variables, "PYTHONPATH"]))
