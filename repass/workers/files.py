"""The files that work needs on another host: checked there by content, and copied if they differ.

A worker that has them all at the same paths reads them in place. Otherwise it reads them all from
a mirror: a temporary folder in which each file lies under the main process's absolute path.
"""

import os
import shutil
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from repass.data.checksums import LARGE, sha256_of
from repass.errors import RepassError
from repass.plugins.usage import Usage, stamp, usage_of, watched


class File(NamedTuple):
    digest: str
    size: int
    executable: bool


def described(paths: Iterable[Path]) -> dict[str, File]:
    """Each file, and what is not hidden in each folder, by absolute path."""
    files = []
    for path in paths:
        inside = (f for f in path.rglob("*") if not any(map(_is_hidden, f.relative_to(path).parts)))
        files += [file for file in (inside if path.is_dir() else [path]) if file.is_file()]
    return {
        os.path.abspath(f): File(sha256_of(f), f.stat().st_size, os.access(f, os.X_OK))  # noqa: PTH100
        for f in files
    }


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


@dataclass(frozen=True)
class Files:
    """Those of one task."""

    needed: Mapping[str, File] = field(default_factory=dict)
    folder: str = field(default_factory=os.getcwd)  # the main process's working folder
    since: int | None = None  # on a cluster, when the run began, in nanoseconds
    mirror: str = ""

    def place(self, path: str | Path) -> str:
        """Where this worker has what the main process knows by that path."""
        return self.mirror + os.path.normpath(Path(self.folder, path)) if self.mirror else str(path)

    def origin(self, text: str) -> str:
        """A path or a message, as the main process would have it."""
        return text.replace(self.mirror, "") if self.mirror else text

    def differing(self) -> list[str]:
        """Those that this host lacks, or has with other content."""
        return [path for path, file in self.needed.items() if _digest(path) != file.digest]

    def in_mirror(
        self, mirror: str, differing: list[str], copies: Mapping[str, bytes]
    ) -> "Files | list[str]":
        """These files, put in the mirror; or those of which it needs `copies` first."""
        moved = replace(self, mirror=mirror)
        absent = [path for path in self.needed if not Path(moved.place(path)).exists()]
        if wanted := [path for path in absent if path in differing and path not in copies]:
            return wanted
        Path(moved.place(self.folder)).mkdir(parents=True, exist_ok=True)
        for path in absent:
            (place := Path(moved.place(path))).parent.mkdir(parents=True, exist_ok=True)
            if path in differing:
                place.write_bytes(copies[path])
                place.chmod(0o700 if self.needed[path].executable else 0o600)
            elif self.needed[path].size < LARGE:  # a script would follow a link out of the mirror
                shutil.copy(path, place)
            else:
                place.symlink_to(path)
        return moved

    def opened(self) -> dict[str, str | None]:
        """The digests of what plug-ins have read from their own folders in this process."""
        if self.since is None or not watched():
            return {}
        usage = usage_of(watched())
        own = [f for f in usage.files if any(map(Path(f).is_relative_to, usage.roots))]
        return {self.origin(file): _digest(file) for file in own if Path(file).is_file()}


def check_opened(opened: Mapping[str, str | None], since: int, host: str) -> None:
    """In the main process. A file that changed during the run is one that a plug-in keeps."""
    for path, digest in opened.items():
        if _is_older(path, since) and _digest(path) != digest:
            cause = f"a plug-in read this on {host}, where it has other content."
            raise RepassError(f"{cause} List it in the option `depends`, to have it sent.", path)


def as_used_here(usage: Usage, since: int) -> Usage:
    """A worker's stamps are those of its own copies, which `check_opened` holds equal to ours."""
    files = {f: stamp(f) if _is_older(f, since) else had for f, had in usage.files.items()}
    return replace(usage, files=files)


def this_host() -> str:
    return f"the worker on {socket.gethostname()}"


def _is_older(path: str, since: int) -> bool:
    return Path(path).is_file() and Path(path).stat().st_ctime_ns < since


def _digest(path: str) -> str | None:
    with suppress(RepassError):
        return sha256_of(Path(path))
    return None
