"""Flags that are the parameters of a plug-in, for the commands that name one."""

import inspect
from collections.abc import Collection, Sequence

from repass.errors import RepassError
from repass.plugins.find import Factory
from repass.plugins.options import parameters

_ALWAYS = """\
  --encoding E            of files that are not UTF-8
  -q, --quiet             show only warnings"""


def read_flags(words: Sequence[str], usage: str) -> dict[str, str]:
    """`--name value ...`, `--name=value`, or `--name` alone for true."""
    options: dict[str, list[str]] = {}
    values = None
    for word in words:
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            values = options[name] = [value] if equals else []
        elif values is None:
            raise RepassError(f"unexpected argument {word!r}: {usage}")
        else:
            values.append(word)
    return {name: " ".join(values) if values else "true" for name, values in options.items()}


def describe_flags(factory: Factory, usage: str, hidden: Collection[str]) -> str:
    flags = []
    for name, parameter in parameters(factory).items():
        if name not in hidden:
            default = "required" if parameter.default is parameter.empty else parameter.default
            shown = "" if default in (None, ()) else f"({default})"
            flags.append(f"  --{name.replace('_', '-'):22}{shown}".rstrip())
    lines = [f"usage: {usage}", "", inspect.getdoc(factory) or ""]
    return "\n".join([*lines, "", "options:", *flags, _ALWAYS])
