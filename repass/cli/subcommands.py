"""Adding a command to the parser, with the flags that all commands share."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

SHARED = {
    "--language": ("CODE", "of the output, such as fr or zh; by default, as its script shows"),
    "--encoding": ("E", "of the input files that are not UTF-8"),
}


def add_command(
    commands: Any, name: str, purpose: str, reads_text: bool = True, **settings: Any
) -> ArgumentParser:
    """The shared flags have their defaults at the top, so they may precede an action too."""
    description = f"{purpose[0].upper()}{purpose[1:]}."
    command: ArgumentParser = commands.add_parser(
        name, help=purpose, description=description, allow_abbrev=False, **settings
    )
    quiet = "show only warnings"
    command.add_argument("-q", "--quiet", action="store_true", default=SUPPRESS, help=quiet)
    for flag, (metavar, what) in SHARED.items() if reads_text else ():
        command.add_argument(flag, metavar=metavar, default=SUPPRESS, help=what)
    return command
