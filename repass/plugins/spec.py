"""The one-line way to name a plug-in: `[NAME=]KIND[:MODEL][,option=value]...`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repass.errors import RepassError
from repass.plugins.find import is_installed
from repass.plugins.options import MODEL, Plugin, resolve

# Only a comma before `word=` starts an option, so a model's path or command may hold commas.
_OPTION = re.compile(r", ?([A-Za-z_][\w-]*)=")
_NAME = re.compile(r"([^\s=:,/]+)=")


@dataclass(frozen=True)
class Spec:
    name: str | None
    use: str
    options: dict[str, Any]


def parse_spec(kind: str, text: str) -> Spec:
    named = _NAME.match(text)
    head, *rest = _OPTION.split(text[named.end() :] if named else text)
    options = dict(zip(rest[::2], rest[1::2], strict=True))
    use, _, model = head.partition(":")
    if not use or "," in use or len(options) * 2 < len(rest):
        raise RepassError(
            f"cannot read the {kind} {text!r}. Write [NAME=]KIND[:MODEL][,option=value]..., "
            "with each option once."
        )
    if model and not is_installed(kind, use):  # file.py:name or module:name
        attribute, _, model = model.partition(":")
        use = f"{use}:{attribute}"
    return Spec(named[1] if named else None, use, options | ({MODEL: model} if model else {}))


def resolve_spec(kind: str, spec: Spec | str, locate: Callable[[str], Path] = Path) -> Plugin:
    spec = parse_spec(kind, spec) if isinstance(spec, str) else spec
    return resolve(kind, spec.use, spec.options, locate)
