"""Cache keys: a digest of everything that a result depends on, by content and never by name."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.checksums import sha256_of
from repass.data.encodings import named_encoding
from repass.plugins.options import MODEL, Plugin

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^[ \t]*(?:from|import) ([\w.]+)", re.MULTILINE)


def digest(*parts: object) -> str:
    """Of JSON values, arrays, dataclasses, plug-ins, and files or folders given as `Path`."""
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()[:32]


def _plain(value: object) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, Path):
        return [_path_digest(value), named_encoding.get()]
    if isinstance(value, Plugin):
        factory = value.factory
        return [factory.__qualname__, code_of(factory), sorted(value.options.items())]
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, frozenset):
        return sorted(value)
    return dict(value) if isinstance(value, Mapping) else repr(value)


def _path_digest(path: Path) -> Any:
    if path.is_dir():
        inside = sorted(file for file in path.rglob("*") if file.is_file())
        return [(str(file.relative_to(path)), _path_digest(file)) for file in inside]
    return sha256_of(path)


def code_of(thing: object) -> list[str]:
    """The version of a class or function. An upgrade recomputes only what it could have changed."""
    return sorted(map(sha256_of, sources_of(thing)))


def sources_of(thing: object) -> list[Path]:
    """Its file, and then all that this imports from repass or from beside it."""
    start = getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None)
    waiting, seen = [Path(start)] if start else [], []
    while waiting:
        file = waiting.pop()
        if file in seen or not file.is_file():
            continue
        seen.append(file)
        for module in _IMPORT.findall(file.read_bytes()):
            relative = module.decode().lstrip(".").replace(".", "/") + ".py"
            if relative.startswith("repass/"):
                waiting.append(PACKAGE.parent / relative)
            elif not file.is_relative_to(PACKAGE):
                waiting.append(file.parent / relative)
    return seen


def files_named(plugin: Plugin, root: Path) -> list[Path]:
    """Files that string options mention, such as the script in a command; and a model's folder."""
    model = plugin.options.get(MODEL)
    found = [Path(model)] if isinstance(model, str) and os.path.isdir(model) else []  # noqa: PTH112
    for value in plugin.options.values():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str):
                quoted = re.findall(r"""'([^']+)'|"([^"]+)"|([^\s='"]+)""", text)
                plug_in = text.rpartition(":")[0]  # of `file.py:name`
                words = dict.fromkeys([text, plug_in, *("".join(groups) for groups in quoted)])
                found += [root / w for w in words if len(w.encode()) < 256 and (root / w).is_file()]
    return found
