"""Writing the pipeline file that `repass rescore` or `repass combine` stands for."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from repass.data.files import check_writable, read_text, write_lines
from repass.errors import RepassError
from repass.pipeline.loading import SET
from repass.pipeline.schema import VERSION

_HEADING = "# Written by a repass command, which would overwrite it. Edit a copy, for `repass run`."


def write_pipeline(
    path: Path, top: Mapping[str, Any], sets: Mapping[str, Any], *steps: Mapping[str, Any]
) -> None:
    """Paths stay as the user typed them, so the root is the current folder."""
    check_writable(path)
    if path.exists() and not read_text(path).startswith(_HEADING):
        cause = "a pipeline of your own is here, and would be lost. Choose another --work folder."
        raise RepassError(cause, path)
    here, folder = Path.cwd().resolve(), path.parent.resolve()
    root = os.path.relpath(here, folder) if folder.is_relative_to(here) else str(here)
    top = {"version": VERSION, "root": root, **top}
    lines = [_HEADING, *_pairs(top), "", "[sets]", *_pairs(sets)]
    for step in steps:
        lines += ["", "[[passes]]", *_pairs(step)]
    write_lines(path, lines)


def _pairs(table: Mapping[str, Any]) -> list[str]:
    given = {key: value for key, value in table.items() if value not in (None, [], {})}
    return [f"{_key(key)} = {_toml(value)}" for key, value in given.items()]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key, ensure_ascii=False)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_pairs(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, str):  # the user's braces are not variables
        value = re.sub(r"\{[A-Za-z_]\w*\}", lambda m: m[0] if m[0] == SET else f"{{{m[0]}}}", value)
    return json.dumps(value, ensure_ascii=False)
