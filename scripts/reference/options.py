"""docs/options.md, from the plug-ins' docstrings and the pipeline file's schema."""

import inspect
from collections.abc import Iterator

from pydantic import BaseModel

from repass.cli.plugin_help import USAGE, Option, option, options, summary
from repass.pipeline import schema
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from scripts.reference.markdown import GENERATED, codes, escaped, joined, shared

TABLES: dict[str, type[BaseModel]] = {
    "The top level": schema.PipelineFile,
    "`[sets.NAME]`": schema.SetTable,
    "`[[passes]]`": schema.PassTable,
    "`[passes.tune]`": schema.TuneTable,
}
_INTRODUCTION = """\
This page lists the keys of a [pipeline file](pipeline.md), and every built-in plug-in with its
options. `order=3` means that the default is 3. In a terminal, `repass options feature` lists the
features, and `repass options feature ngram` explains one. You can also
[write your own](plugins.md)."""


def _keys(table: type[BaseModel]) -> list[Option]:
    keys = []
    for name, field in table.model_fields.items():
        default = inspect.Parameter.empty if field.is_required() else field.default
        text = " ".join((field.description or "").split())
        keys.append(option(name, text, default, field.annotation))
    return keys


def _label(each: Option) -> str:
    code = f"`{each.name}={each.default}`" if each.default else f"`{each.name}`"
    return code + " (required)" * each.required


def _text(each: Option) -> str:
    """The description, and the choices unless it names them all."""
    named = all(f"`{choice}`" in each.text for choice in each.choices)
    return escaped(each.text) + ("" if named else f" Choices: {codes(each.choices)}.")


def _list(own: list[Option]) -> str:
    return "\n".join(f"- {_label(each)}: {_text(each)}".rstrip() for each in own)


def _section(kind: str) -> Iterator[str]:
    factories = {name: find(kind, name) for name in sorted(BUILT_IN[kind])}
    every = {name: options(kind, factory) for name, factory in factories.items()}
    once = shared((each.name, _text(each)) for own in every.values() for each in own)
    yield f"## {kind.capitalize()}{'es' if kind.endswith('s') else 's'}"
    yield USAGE[kind] + " Several share these options:" * bool(once)
    yield "\n".join(f"- `{name}`: {text}" for name, text in once.items())
    for name, own in every.items():
        common = [each for each in own if once.get(each.name) == _text(each)]
        takes = f" Takes {', '.join(map(_label, common))}." * bool(common)
        yield f"### `{name}`"
        yield (escaped(summary(factories[name])) + takes).strip()
        yield _list([each for each in own if each not in common])


def page() -> str:
    blocks = [GENERATED, "# Options", _INTRODUCTION, "## Pipeline keys"]
    for title, table in TABLES.items():
        blocks += [f"### {title}", _list(_keys(table))]
    return joined([*blocks, *(block for kind in USAGE for block in _section(kind))])


def undescribed() -> list[str]:
    missing = {}
    for title, table in TABLES.items():
        missing[f"keys of {title}"] = [key.name for key in _keys(table) if not key.text]
    for kind, names in BUILT_IN.items():
        for name, target in names.items():
            factory = find(kind, name)
            own = [each.name for each in options(kind, factory) if not each.text]
            missing[f"{kind} {name} ({target})"] = ["its summary"] * (not summary(factory)) + own
    return [f"{where}: {', '.join(names)}" for where, names in missing.items() if names]
