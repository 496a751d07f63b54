"""`--ref` and `--dev-ref`: `--ref A B` means `--ref A --ref B`, in every command."""

from argparse import Action, ArgumentParser
from typing import Any

_FLAGS = ("dev_ref", "ref")


def add_references(command: ArgumentParser, flag: str, what: str) -> None:
    command.add_argument(flag, nargs="+", action="append", default=[], metavar="FILE", help=what)


class CommandParser(ArgumentParser):
    """Lets a command's own input follow a reference, as in `eval --ref ref.txt hyp.txt`.

    All the words after `--ref` are references if the input is named elsewhere on the line.
    Otherwise the input is the last of them; for `eval`, which takes several, all but the first.
    """

    _input: Action | None = None

    def add_argument(self, *names: str, **settings: Any) -> Action:
        action = super().add_argument(*names, **settings)
        if action.required and not action.option_strings and action.nargs != "*":
            action.required, self._input = False, action  # checked after parsing
        return action

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        arguments, rest = super().parse_known_args(args, namespace)
        flags = [flag for flag in _FLAGS if hasattr(arguments, flag)]
        groups = [group for flag in flags for group in getattr(arguments, flag)]
        if self._input and getattr(arguments, self._input.dest) is None:
            setattr(arguments, self._input.dest, self._take_input(self._input, groups))
        arguments.grouped_references = [group for group in groups if len(group) > 1]
        for flag in flags:
            setattr(arguments, flag, [file for group in getattr(arguments, flag) for file in group])
        return arguments, rest

    def _take_input(self, input: Action, groups: list[list[str]]) -> str | list[str]:
        """Removes the input from the one flag that has more than one word."""
        longer = [group for group in groups if len(group) > 1]
        if not longer:
            self.error(f"the following arguments are required: {input.metavar}")
        if len(longer) > 1:
            self.error(f"cannot tell {input.metavar} from the references. Put it before the flags.")
        (group,) = longer
        if input.nargs != "+":
            return group.pop()
        files = group[1:]
        del group[1:]
        return files
