"""Removing absolute paths from results, which are shared and must not describe the user's disk."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_NAME = r"""[^\s/\\'"`,;|()<>]+"""
# Not after a word, a dot or a slash: those are relative paths, fractions and URLs.
_ABSOLUTE = re.compile(
    rf"(?:file://|(?<![\w./\\~*}}-]))(?P<path>(?:/{_NAME}(?:/+{_NAME})+)/?"
    rf"|(?:[A-Za-z]:[\\/]|\\\\){_NAME}(?:[\\/]+{_NAME})*)"
)


def without_paths(value: Any, root: Path | None = None) -> Any:
    """A copy of JSON-like data with every absolute path in its strings shortened.

    A path under `root` becomes relative to it. Any other keeps only its last name.
    """
    if isinstance(value, str):
        return _shortened(value, root) if "/" in value or "\\" in value else value
    if isinstance(value, Mapping):
        keys = [without_paths(key, root) for key in value]
        keys = keys if len(set(keys)) == len(keys) else _numbered(keys)
        return dict(zip(keys, (without_paths(own, root) for own in value.values()), strict=True))
    if isinstance(value, list | tuple):
        return [without_paths(item, root) for item in value]
    return value


def _numbered(keys: list[str]) -> list[str]:
    """Two files of one name must not become one key."""
    first = {key: at for at, key in reversed(list(enumerate(keys)))}
    return [key if first[key] == at else f"{key} ({at + 1})" for at, key in enumerate(keys)]


def _shortened(text: str, root: Path | None) -> str:
    pieces, done = [], 0
    while match := _ABSOLUTE.search(text, done):
        start, end = match.span("path")
        # A folder's name may hold spaces or brackets. Only the disk can tell that from prose.
        for slash in re.finditer(rf"[/\\](?:{_NAME})?", text[end : end + 1000]):
            if not os.path.isdir(text[start : match.end() + slash.start()]):  # noqa: PTH112
                break
            end = match.end() + slash.end()
        path = text[start:end]
        if root and Path(path).is_relative_to(root.absolute()):
            short = Path(path).relative_to(root.absolute()).as_posix()
        else:
            short = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
        pieces += [text[done : match.start()], short]
        done = end
    return "".join([*pieces, text[done:]])
