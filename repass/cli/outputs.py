"""Checks of a command's output: it is none of the inputs, and its suffix does not mislead."""

import os
import sys
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from repass.cli.flags import read_flags
from repass.data.files import PathLike, check_writable, plain_suffix
from repass.data.overwriting import FileId, file_id, overwrite_error, refuse_overwriting
from repass.errors import RepassError
from repass.plugins.options import MODEL
from repass.plugins.programs import as_arguments
from repass.plugins.spec import parse_spec

# The arguments that name a plug-in, and its kind. Every argument not listed here may be a file.
_PLUGINS = {name: name for name in ("feature", "metric", "optimizer", "format", "decoder", "step")}
_PLUGINS["kind"] = "trainer"
_NOT_FILES = {
    *("command", "action", "encoding", "language", "to", "tokenize", "scheduler"),
    *("mode", "merge_duplicates", "include", "rest", "device"),
}

_protected: dict[FileId, str] = {}  # the running command's outputs that exist already


def check_suffix(output: PathLike, holds: str, allowed: Collection[str] = ()) -> None:
    """For an output that is not a list: refuse a suffix that names some other format."""
    from repass.data.reading import output_format  # loads numpy

    check_writable(output)
    if (suffix := plain_suffix(output)) in allowed:
        return
    with suppress(RepassError):
        if suffix != ".arpa" and output_format(output, otherwise="text") == "text":
            return
    advice = f"Use {' or '.join(allowed)}, or" if allowed else "Use"
    cause = f"repass does not write {holds} as {suffix}. {advice} a suffix that names no format."
    raise RepassError(cause, output)


@contextmanager
def protecting_inputs(arguments: Namespace) -> Iterator[None]:
    """Refuse at once an output that the arguments name as an input.

    Some inputs are named only inside other files, as a plug-in's data or a wav.scp's recordings
    are. Such an output is refused when the command opens it, before anything is written.
    """
    given = dict(vars(arguments))
    flags: dict[str, str] = {}
    with suppress(RepassError):  # the command reports that, with its own usage
        flags = read_flags(arguments.rest, "")
    outputs = _take_outputs(given, flags)
    if len({Path(output).resolve() for output in outputs}) < len(outputs):
        raise RepassError("two outputs have this name. Give each its own.", outputs[0])
    for output in outputs:
        refuse_overwriting(output, _inputs(given, flags))
    if arguments.command == "train" and arguments.output:  # is read again to resume, so no watch
        refuse_overwriting(f"{arguments.output}.checkpoint", _inputs(given, flags))
    _protected.update({found: output for output in outputs if (found := file_id(output))})
    if _protected:
        _watch_opened_files()
    try:
        yield
    finally:
        _protected.clear()


def _take_outputs(given: dict[str, Any], flags: dict[str, str]) -> list[str]:
    """The files that the command writes. They are removed from `given` and `flags`."""
    outputs = [given.pop("output", None)]
    if given.get("step") == "split":
        outputs.append(given.pop("map"))
    if given.get("kind") == "aligner":
        outputs.append(flags.pop("links", None))
    named = [str(output) for output in outputs if output and str(output) != "-"]
    if named and given.get("to") and Path(named[0]).is_dir():  # a file for each recording
        from repass.data.detection import named as format_named  # loads numpy

        with suppress(RepassError):  # the command reports that
            suffix = getattr(format_named(given["to"]).format, "suffix", None)
            named += map(str, Path(named[0]).glob(f"*{suffix}") if suffix else ())
    return named


def _inputs(given: Mapping[str, Any], flags: Mapping[str, str]) -> Iterator[str]:
    if given["command"] == "text" or given.get("files") == []:
        yield "-"
    yield from _in_options(flags)
    for name, value in given.items():
        for each in value if isinstance(value, list) else [value]:
            if name in _NOT_FILES or not isinstance(each, str | Path):
                continue
            if name not in _PLUGINS:
                yield from filter(None, [str(each), str(each).partition("=")[2]])  # NAME=FILE
                continue
            spec = parse_spec(_PLUGINS[name], str(each))
            if (file := spec.use.rpartition(":")[0]).endswith(".py"):
                yield file
            yield from _in_options(spec.options)


def _in_options(options: Mapping[str, str]) -> Iterator[str]:
    """In `--direction forward`, a folder of that name is no input. Nor is `.` in a command."""
    for name, value in options.items():
        for word in _words(value):
            folder = os.path.isdir(word)  # noqa: PTH112 (which never raises)
            if not folder or (name in (MODEL, "run") and not _holds_cwd(word)):
                yield word


def _holds_cwd(folder: str) -> bool:
    return Path.cwd().is_relative_to(Path(folder).resolve())


def _words(text: str) -> Iterator[str]:
    """The text; and unless it is a path, its parts, as it may be a command or a list of files."""
    if text.strip("-*"):  # in a command, these are neither our standard input nor a pattern
        yield text
    if os.path.exists(text):  # noqa: PTH110 (which never raises)
        return
    try:
        parts = as_arguments(text)
    except RepassError:
        parts = text.split()
    if parts == [text]:
        parts = text.split("=", 1)[1:] or text.split(",")
    for part in parts:
        if part != text:
            yield from _words(part)


@cache
def _watch_opened_files() -> None:
    sys.addaudithook(_check_opened_file)  # which cannot be removed, so it is added once


def _check_opened_file(event: str, details: tuple[Any, ...]) -> None:
    if event == "open" and _protected and isinstance(path := details[0], str | Path):
        output = _protected.get(found) if (found := file_id(path)) else None
        # Once the output is replaced, another file may get its inode.
        if output and not details[2] & os.O_WRONLY and file_id(output) == found:
            raise overwrite_error(output, path)
