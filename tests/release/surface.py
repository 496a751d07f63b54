"""The public surface as it is now, a fact on each line. Run as a module, it prints them."""

import argparse
import inspect
from dataclasses import fields, is_dataclass

import repass
from repass.cli.parser import build_parser
from repass.notebook.ranking import TunedWeights
from repass.pipeline import schema
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from repass.report.standings import Row, Standings
from repass.tuning.pool import Pool

# Of the classes that users hold, only what the manual names is public.
MEMBERS = {
    repass.Bundle: "__call__ batch rank",
    repass.Form: "case punctuation subwords escaped language",
    repass.Listing: "nbest references",
    repass.Metric: "name higher_is_better counts score gain signature",
    repass.NBest: "ids offsets texts features form links source context sizes segment_of __len__ "
    "from_lists take with_features with_texts in_words",
    repass.Needs: "form source links context columns text_only whole_list",
    repass.RepassError: "__init__",
    repass.Sparse: "from_rows",
    TunedWeights: "record save __getitem__",
    Standings: "rows score to __getitem__",
    Row: " ".join(field.name for field in fields(Row)),
    Pool: "dense counts offsets totals step",
}
TABLES = {
    "": schema.PipelineFile,
    "sets.NAME.": schema.SetTable,
    "passes.": schema.PassTable,
    "passes.tune.": schema.TuneTable,
}


def parameters(name, function, by_place=True):
    """A line each, so that a new one leaves the old lines as they are."""
    yield name
    every = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(every, 1):
        placed = by_place and each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        default = "" if each.default is each.empty else f" = {each.default}"
        yield f"{name}: {f'({place}) ' * placed}{stars}{each.name}{default}"


def python():
    for name in repass.__all__:
        if (thing := getattr(repass, name)) not in MEMBERS:
            yield from parameters(f"python {name}", thing)
    for owner, names in MEMBERS.items():
        declared = {field.name for field in fields(owner)} if is_dataclass(owner) else set()
        for name in names.split():
            member = (
                None if name in declared | owner.__annotations__.keys() else getattr(owner, name)
            )
            label = f"python {owner.__name__}.{name}"
            yield from parameters(label, member) if callable(member) else [label]


def commands(parser, name):
    yield name
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, command in action.choices.items():
                yield from commands(command, f"{name} {word}")
            continue
        for flag in action.option_strings or [action.metavar]:
            required = " (required)" * bool(action.option_strings and action.required)
            yield from [f"{name}: {flag}{required}"] if flag not in ("-h", "--help") else ()
            yield from (f"{name}: {flag} {choice}" for choice in action.choices or ())


def current():
    yield from python()
    yield from commands(build_parser(), "command")
    for prefix, table in TABLES.items():
        yield from (f"pipeline {prefix}{key}" for key in table.model_fields)
    for kind, names in BUILT_IN.items():
        for name in names:
            yield from parameters(f"{kind} {name}", find(kind, name), by_place=False)


if __name__ == "__main__":
    print("\n".join(current()))
