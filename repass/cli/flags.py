"""Flags that are the parameters of a plug-in, for the commands that name one."""

from argparse import Namespace
from collections.abc import Sequence

from repass.errors import RepassError
from repass.plugins.find import Factory
from repass.plugins.options import parameters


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


def options_for(factory: Factory, arguments: Namespace) -> dict[str, str]:
    """The plug-in's own flags, and `--language` and `--device` if it has options of those names."""
    options = read_flags(arguments.rest, arguments.parser.usage)
    for name in ("language", "device"):
        if getattr(arguments, name, None) and name in parameters(factory):
            options[name] = getattr(arguments, name)
    return options
