"""The arguments of `repass tables`. This imports nothing heavy."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from repass.cli.subcommands import add_command

_FILES: dict[str, Any] = {"nargs": "+", "action": "extend", "type": Path, "metavar": "FILE"}


def add_table_arguments(command: ArgumentParser) -> None:
    actions = command.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, purpose: str) -> ArgumentParser:
        added = add_command(actions, name, purpose)
        added.add_argument(
            "-o", "--output", required=True, type=Path, metavar="OUT", help="may end in .gz"
        )
        return added

    extract = action("extract", "list the phrase pairs or rules of a parallel text")
    _text(extract, "the", required=True)
    extract.add_argument("--hierarchical", action="store_true", help="rules, not phrase pairs")
    _combine(action("combine", "make one phrase or rule table from several, weighted for dev"))


def _combine(command: ArgumentParser) -> None:
    command.add_argument("tables", nargs="+", type=Path, metavar="TABLE", help="in Moses' format")
    command.add_argument(
        "--mode", choices=["interpolate", "counts"], default="interpolate",
        help="weigh the tables' probabilities (default) or their counts",
    )  # fmt: skip
    command.add_argument("--pairs", type=Path, metavar="FILE", help="dev pairs, as extracted")
    _text(command, "the dev", required=False)
    command.add_argument("--lex-f2e", **_FILES, default=[], help="each table's word p(e|f)")
    command.add_argument("--lex-e2f", **_FILES, default=[], help="each table's word p(f|e)")
    command.add_argument(
        "--weights", nargs="+", type=float, default=[], metavar="W",
        help="fit nothing: one for each table, or so many for each of the four features",
    )  # fmt: skip
    command.add_argument(
        "--renormalize", action="store_true",
        help="interpolate p(e|f) and lex(e|f) only among the tables that know the source",
    )  # fmt: skip
    command.add_argument("--json", action="store_true", help="print JSON")


def _text(command: ArgumentParser, whose: str, required: bool) -> None:
    for side in ("source", "target"):
        what = f"{whose} {side} text, tokenised"
        command.add_argument(f"--{side}", required=required, type=Path, metavar="FILE", help=what)
    command.add_argument("--align", **_FILES, default=[], help="its links; all files count")
    command.add_argument(
        "--aligner", type=Path, metavar="MODEL", help="from `repass train aligner`; counts too"
    )
    command.add_argument(
        "--max-length", type=int, metavar="N", help="words a side (default: 7, and 10 for rules)"
    )
