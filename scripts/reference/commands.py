"""docs/commands.md, from the argparse parser."""

import re
import textwrap
from argparse import Action, ArgumentParser, _AppendAction, _SubParsersAction
from collections.abc import Iterator

from repass.cli.parser import build_parser
from repass.cli.subcommands import COMMON
from scripts.reference.markdown import GENERATED, codes, escaped, joined, shared

_INTRODUCTION = """\
`repass COMMAND --help` prints the same explanations, and `repass --version` prints the version.
Results go to standard output, and progress and warnings go to standard error. The exit status is 0
on success, and 2 for bad input or usage.

A flag that several commands take is explained once, under [Shared flags](#shared-flags).
[Formats](formats.md) says how references are given and how outputs are named."""


def commands(parser: ArgumentParser) -> Iterator[ArgumentParser]:
    groups = [action for action in parser._actions if isinstance(action, _SubParsersAction)]
    if not groups:
        yield parser
    for group in groups:
        for command in group.choices.values():
            yield from commands(command)


def _common(command: ArgumentParser) -> list[Action]:
    return next(group._group_actions for group in command._action_groups if group.title == COMMON)


def _own(command: ArgumentParser) -> list[Action]:
    """Positional arguments first, then the required flags, then the others."""
    common = _common(command)
    own = [each for each in command._actions if each.dest != "help" and each not in common]
    return sorted(own, key=lambda each: 2 - each.required if each.option_strings else 0)


def _name(action: Action) -> str:
    return codes(action.option_strings or [str(action.metavar)])


def _help(action: Action) -> str:
    """The synopsis shows what is repeatable, and the page has links in place of commands."""
    text = escaped(((action.help or "") % vars(action)).removesuffix(" (repeatable)"))
    return re.sub(r"`repass options (\w+)`", r"[\1s](options.md#\1s)", text)


def _usage(action: Action) -> str:
    value = action.metavar or "|".join(action.choices or ())
    several = "..." * (action.nargs in ("+", "*"))
    if not action.option_strings:
        return f"[{value}]{several}" if action.nargs in ("?", "*") else f"{value}{several}"
    usage = f"{action.option_strings[0]} {value}{several}".strip()
    repeated = "..." * (isinstance(action, _AppendAction) and not several)
    return f"{usage}{repeated}" if action.required else f"[{usage}]{repeated}"


def _synopsis(command: ArgumentParser) -> str:
    parts = [_usage(action).replace(" ", "\0") for action in _own(command)]
    lines = textwrap.fill(
        " ".join([command.usage] if command.usage else [command.prog, *parts]), 92,
        initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False,
    )  # fmt: skip
    return lines.replace("\0", " ")


def _common_flags(every: list[ArgumentParser]) -> Iterator[str]:
    takers: dict[str, list[str]] = {}
    names = dict.fromkeys(command.prog.split()[1] for command in every)
    for command in every:
        for action in _common(command):
            flags = _name(action)
            takers.setdefault(f"- {flags}: {_help(action)}.", []).append(command.prog.split()[1])
    for line, own in takers.items():
        others = [name for name in names if name not in own]
        if len(own) < len(others):
            yield f"{line} Only for {codes(own)}."
        else:
            yield f"{line} Not for {codes(others)}." if others else line


def page() -> str:
    every = list(commands(build_parser()))
    flags = (each for command in every for each in _own(command) if each.option_strings)
    once = shared((_name(action), _help(action)) for action in flags)
    blocks = [GENERATED, "# Commands", _INTRODUCTION]
    for command in every:
        own = [each for each in _own(command) if once.get(_name(each)) != _help(each)]
        if command.usage:  # which is written by hand, and may not show every flag
            own = _own(command)
        blocks += [f"## {command.prog.removeprefix('repass ')}", str(command.description)]
        blocks += [_synopsis(command), "\n".join(f"- {_name(a)}: {_help(a)}" for a in own)]
    blocks += ["## Shared flags", "\n".join(f"- {name}: {text}" for name, text in once.items())]
    blocks += ["The synopses leave out these flags:", "\n".join(_common_flags(every))]
    return joined(blocks)


def undescribed() -> list[str]:
    every = ((command, each) for command in commands(build_parser()) for each in command._actions)
    return [f"{command.prog}: {each.dest}" for command, each in every if not each.help]
