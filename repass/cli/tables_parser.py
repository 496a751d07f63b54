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
        output = "the file to write"
        added.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help=output)
        return added

    extract = action("extract", "list the phrase pairs or rules of a parallel text")
    _text(extract, required=True)
    extract.add_argument("--hierarchical", action="store_true", help="list rules, not phrase pairs")
    _combine(action("combine", "make one phrase or rule table from several, weighted for dev"))


def _combine(command: ArgumentParser) -> None:
    add = command.add_argument
    add("tables", nargs="+", type=Path, metavar="TABLE", help="phrase or rule tables from Moses")
    mode = "weight the tables' probabilities (the default) or their counts"
    add("--mode", choices=["interpolate", "counts"], default="interpolate", help=mode)
    pairs = "dev phrase pairs from extract, in place of the dev text in --source and --target"
    add("--pairs", type=Path, metavar="FILE", help=pairs)
    _text(command, required=False)
    for flag, what in (("--lex-f2e", "p(e|f)"), ("--lex-e2f", "p(f|e)")):
        add(flag, **_FILES, default=[], help=f"each table's word probabilities {what}")
    weights = "use these weights: one for each table, or such a row for each of the four features"
    add("--weights", nargs="+", type=float, default=[], metavar="W", help=weights)
    among = "interpolate p(e|f) and lex(e|f) only among the tables that have the source phrase"
    add("--renormalize", action="store_true", help=among)
    add("--json", action="store_true", help="print JSON")


def _text(command: ArgumentParser, required: bool) -> None:
    add = command.add_argument
    for side in ("source", "target"):
        what = f"the tokenised {side} text"
        add(f"--{side}", required=required, type=Path, metavar="FILE", help=what)
    add("--align", **_FILES, default=[], help="the text's word alignments; every file counts")
    add("--aligner", type=Path, metavar="MODEL", help="also align with this trained aligner")
    longest = "the most words on each side of a pair (default: 7, or 10 for rules)"
    add("--max-length", type=int, metavar="N", help=longest)
