"""Cache keys: a digest of all that a result is known to depend on, before it is computed."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from repass.data.checksums import sha256_of
from repass.data.files import matching, named_encoding_of
from repass.data.nbest import NBest
from repass.passes.component import Component
from repass.plugins.environment import is_secret, variables_in
from repass.plugins.find import is_ours
from repass.plugins.options import MODEL, Plugin
from repass.plugins.programs import as_arguments, find_program

_NO_BEARING = ("threads", "timeout")  # options of ours that change no finished result
_of_lists: WeakKeyDictionary[NBest, str] = WeakKeyDictionary()


def digest(*parts: object) -> str:
    """A digest of JSON values, arrays, dataclasses, plug-ins, and each `Path`'s content."""
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()[:32]


@cache
def code_version() -> str:
    """A digest of repass's source, so that no result is reused after the code has changed."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def component_key(component: Component, work: Path) -> str:
    """What a plug-in turns out to import and open is checked apart: see dependencies.py."""
    plugin = component.plugin
    if component.built_in:
        options = {key: value for key, value in plugin.options.items() if key not in _NO_BEARING}
        plugin = Plugin(plugin.factory, options)
    files = [*files_named(component, work), *(component.depends or ())]
    if is_command(component):
        if component.depends is None:  # its results last for one run, in which files stay the same
            files = []
        files.append(find_program(as_arguments(plugin.options["run"])[0], component.root, ""))
    model = pretrained_folder(component)
    revision = model if model is None or Path(plugin.options[MODEL]).is_dir() else model.name
    variables = environment(variables_in(plugin.options))
    instance = component.instance is not None and id(component.instance)
    return digest(
        component.use, plugin, files, component.depends is None, revision, variables, instance
    )


def is_command(component: Component) -> bool:
    """Unlike `moses`, a `command` does not say which files its program reads."""
    return component.built_in and component.use == "command"


def pretrained_folder(component: Component) -> Path | None:
    """For a hub's model, the folder is named by the revision that would be loaded now."""
    name = component.plugin.options.get(MODEL)
    if not (component.built_in and isinstance(name, str)) or component.server:
        return None
    from repass.models.pretrained.hub import at_revision, resolve

    return resolve(at_revision(name, component.plugin.options.get("revision")))


def files_named(component: Component, work: Path) -> list[Path]:
    """The files that string options mention, such as a command's script.

    For a program, also the folders below its root, unless one holds the work folder.
    """
    root, words = component.root, dict[str, None]()
    for value in () if component.server else component.plugin.options.values():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str):
                quoted = re.findall(r"""'([^']+)'|"([^"]+)"|([^\s='"]+)""", text)
                words |= dict.fromkeys([text, text.rpartition(":")[0], *map("".join, quoted)])
    paths = [root / word for word in words if word]
    folders = [p.resolve() for p in paths if is_command(component) and os.path.isdir(p)]  # noqa: PTH112
    return [path for path in paths if os.path.isfile(path)] + [  # noqa: PTH113
        folder
        for folder in folders
        if root.resolve() in folder.parents and not work.resolve().is_relative_to(folder)
    ]


def environment(names: Iterable[str]) -> str:
    """Credentials are left out: they change no result, and must leave no trace in the cache."""
    return digest([(name, os.environ.get(name)) for name in sorted(names) if not is_secret(name)])


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, Path):
        return [_content(value), named_encoding_of(value)]
    if isinstance(value, Plugin):
        return [value.factory, sorted(value.options.items())]
    if isinstance(value, NBest):
        if value not in _of_lists:
            _of_lists[value] = digest([getattr(value, field.name) for field in fields(value)])
        return _of_lists[value]
    if callable(value):
        return _code(value)
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, frozenset):
        return sorted(value)
    return dict(value) if isinstance(value, Mapping) else repr(value)


def _code(factory: Any) -> Any:
    """A user's plug-in is also keyed by its path, since a copy may have other files beside it."""
    name = getattr(factory, "__qualname__", "<object>")
    if is_ours(factory):
        return factory.__module__, name
    file = getattr(sys.modules.get(getattr(factory, "__module__", "")), "__file__", None)
    return file, name


def _content(path: Path) -> Any:
    if (matched := matching(path)) != [path]:
        return [(file.name, _content(file)) for file in matched]
    if not path.is_dir():
        return sha256_of(path)
    files = sorted(f for f in path.rglob("*") if f.is_file() and "__pycache__" not in f.parts)
    return [(str(file.relative_to(path)), sha256_of(file)) for file in files]
