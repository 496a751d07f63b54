"""The names, flags, keys and options that exist, and which of them the manual shows.

The generated pages show every command, flag, key and option. Python's names, parameters and
members are looked for in the other pages.

    python -m tests.release.surface

pins those that the manual has gained since the last release, in surface.txt. At a release,
change that file's heading `unreleased` to the version.
"""

import argparse
import inspect
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import NamedTuple

import repass
from repass.api.ranking import TunedWeights
from repass.cli import plugin_help
from repass.cli.parser import build_parser
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.plugins.options import parameters
from repass.report.score_table import ScoreTable
from repass.tuning.pool import Pool
from scripts.reference.options import key_tables
from tests.release.manual import read_manual

PINS = Path(__file__).with_name("surface.txt")
UNRELEASED = "unreleased"
# Users are handed these without naming their class. The manual calls them so.
UNNAMED = {TunedWeights: "weights", ScoreTable: "result", Pool: "pool"}
TRAINERS = {"punctuate": "punctuation", "recase": "recaser"}


class Item(NamedTuple):
    """Such as ("feature", "ngram", "model"). With no `part`, the thing itself."""

    kind: str
    name: str
    part: str = ""

    def __str__(self):
        return f"{self.kind} {self.name}" + f": {self.part}" * bool(self.part)


def existing():
    yield from _python()
    yield from _commands(build_parser(), "repass")
    for prefix, keys in key_tables().items():
        yield from (Item("key", prefix + key.name) for key in keys)
    for kind, names in BUILT_IN.items():
        for name in names:
            options = [each.name for each in plugin_help.options(kind, find(kind, name))]
            yield from (Item(kind, name, option) for option in ["", *options])


def _python():
    public = {getattr(repass, name): name for name in repass.__all__}
    for thing, name in (public | UNNAMED).items():
        if not inspect.isclass(thing):
            yield from (Item("function", name, part) for part in ["", *parameters(thing)])
            continue
        declared = [field.name for field in fields(thing)] if is_dataclass(thing) else []
        members = dict.fromkeys([*declared, *inspect.get_annotations(thing), *vars(thing)])
        itself = [""] if thing in public else []
        yield from (Item("class", name, part) for part in [*itself, *members] if part[:1] != "_")


def _commands(parser, name):
    yield Item("command", name)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from _commands(command, f"{name} {word}")
        for flag in action.option_strings if action.dest != "help" else ():
            yield Item("command", name, flag)
            yield from (Item("command", name, f"{flag} {each}") for each in action.choices or ())


def is_shown(item, page):
    kind, name, part = item
    if kind not in ("class", "function"):
        return True
    if not part:
        return page.has(rf"\b{name}\b")
    if kind == "class":
        return part in listed_members(page).get(name, ()) or page.has(rf"(?i)\b{name}\.{part}\b")
    calls = [code for code in page.code if re.search(rf"\b{name}\(", code)]
    return part in [*re.findall(r"\w+", " ".join(calls)), *listed_keywords(page).get(name, ())]


def listed_members(page):
    """Each class's, from the table of types."""
    rows = (row for row in page.table_rows("Type") if len(row[0]) == 1)
    return {row[0][0]: [re.match(r"\w*", code)[0] for code in row[1]] for row in rows}


def listed_keywords(page):
    """Each function's, from the table of functions."""
    rows = page.table_rows("Function")
    return {row[0][0].partition("(")[0]: [*filter(str.isidentifier, row[2])] for row in rows}


def documented(manual):
    return [str(item) for item in existing() if any(is_shown(item, page) for page in manual)]


def read_pins():
    """The pinned lines, under the version whose manual first showed them."""
    sections = re.split(r"^# (.*)\n", PINS.read_text(encoding="utf-8"), flags=re.M)[1:]
    pairs = zip(sections[::2], sections[1::2], strict=True)
    return {version: lines.strip().splitlines() for version, lines in pairs}


def released(pins):
    return {line for version, lines in pins.items() if version != UNRELEASED for line in lines}


if __name__ == "__main__":
    pins = read_pins()
    pins[UNRELEASED] = [line for line in documented(read_manual()) if line not in released(pins)]
    sections = ("\n".join([f"# {version}", *lines, ""]) for version, lines in pins.items())
    PINS.write_text("\n".join(sections), encoding="utf-8")
