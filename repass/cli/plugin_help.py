"""What a plug-in's docstring and signature tell its users, for `--help` and `repass options`.

scripts/reference makes docs/options.md from the same descriptions.
"""

import inspect
import re
import textwrap
from argparse import Namespace
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import Factory, find, installed
from repass.plugins.options import ROOT, parameters, text_argument
from repass.plugins.spec import parse_spec

# How the plug-ins of each kind are named, and the options that all of them take.
USAGE = {
    "feature": "Write a feature as `-f lm=ngram:lm.arpa`. The part before `=` names its column, "
    "and the part after `:` is its first option. In a whole run, `train=FILE` trains the model "
    "instead, with the options of the trainer of the same name.",
    "metric": "Write a metric as `--metric bleu,lowercase=true`. Every metric also takes "
    "`normalize`: `basic`, `whisper`, `quotes` or `simplified`, or several joined by `+`.",
    "format": "Write a format as `--from csv,id=utt`. Every format, and `auto`, also takes "
    "`subwords` (`none`, `bpe`, `sentencepiece` or `wordpiece`), `escapes` (whether to undo "
    "Moses' escapes) and `speakers` (an RTTM file or folder).",
    "trainer": "Run a trainer as `repass train ngram --order 3 --text FILE -o MODEL`.",
    "optimizer": "Write an optimiser as `--optimizer mert,restarts=5`.",
    "pass": "In a pipeline file, a pass's options are keys of its table.",
    "corrector": "Write a corrector as `--corrector correct-terms,boost=1`, or use it as a pass.",
    "combiner": "Write a combiner as `--method memt,beam=50`, or use it as a pass.",
    "step": "Run a step as `repass text numbers --style digits`, or use it as a pass.",
    "decoder": "Run a decoder as `repass decode whisper INPUT -o OUT --model MODEL`, or use it "
    "as a pass.",
}


class Option(NamedTuple):
    name: str
    text: str  # empty if no docstring describes it
    default: str = ""  # as users write it; empty if it is None or empty
    required: bool = False
    choices: tuple[str, ...] = ()


def summary(factory: Factory) -> str:
    """The first paragraph of its own docstring."""
    return " ".join(_docstring(factory).partition("\n\n")[0].split())


def options(kind: str, factory: Factory) -> list[Option]:
    texts: dict[str, str] = {}
    for each in reversed(getattr(factory, "__mro__", [factory])):
        texts |= _args_section(_docstring(each))
    supplied = ["text", "output"] if kind == "trainer" else [ROOT, *text_argument(factory)]
    try:
        hints = get_type_hints(factory.__init__ if inspect.isclass(factory) else factory)
    except NameError:  # a type that is imported only for type checkers
        hints = {}
    defaults = {name: parameter.default for name, parameter in parameters(factory).items()}
    if getattr(factory, "precision_by_hardware", False):
        defaults["precision"] = None  # a run chooses it, in place of the signature's
    return [
        option(name, texts.get(name, ""), default, hints.get(name))
        for name, default in defaults.items()
        if name not in supplied
    ]


def option(name: str, text: str, default: Any, hint: Any) -> Option:
    if default is inspect.Parameter.empty:
        return Option(name, text, required=True, choices=_choices(hint))
    return Option(name, text, _written(default), choices=_choices(hint))


def _docstring(thing: object) -> str:
    doc = getattr(thing, "__doc__", None) or ""
    generated = doc.startswith(f"{getattr(thing, '__name__', '')}(")  # as by @dataclass
    return "" if generated else inspect.cleandoc(doc)


def _args_section(doc: str) -> dict[str, str]:
    section = re.search(r"^Args:\n((?:(?: .*)?(?:\n|\Z))+)", doc, re.M)
    entries = re.findall(
        r"^(\w+): (.*(?:\n .*)*)", textwrap.dedent(section[1] if section else ""), re.M
    )
    return {name: " ".join(text.split()) for name, text in entries}


def _choices(hint: Any) -> tuple[str, ...]:
    """Empty unless the type allows only some words."""
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    if not words or any(get_origin(k) is not Literal and k not in (bool, NoneType) for k in kinds):
        return ()
    return tuple(map(_written, [True, False] * (bool in kinds) + words))


def _written(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple | dict):
        return ",".join(map(_written, value))
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


def describe(kind: str, name: str | None, as_flags: bool = False) -> str:
    """One plug-in with its options; or with no name, every plug-in of the kind."""
    if name is None:
        return _columns((each, summary(find(kind, each))) for each in installed(kind))
    factory = find(kind, use := parse_spec(kind, name).use)
    rows = []
    for each in options(kind, factory):
        notes = [", ".join(each.choices), each.default and f"default: {each.default}"]
        note = "; ".join(filter(None, [*notes, "required" * each.required]))
        label = f"--{each.name.replace('_', '-')}" if as_flags else each.name
        rows.append((label, f"{each.text} ({note})" if note else each.text))
    heading = textwrap.fill(f"{use}: {summary(factory)}".removesuffix(": "), 79)
    return f"{heading}\n{_columns(rows) or '  It has no options of its own.'}"


def _columns(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(
        textwrap.fill(f"  {label:20}  {text.strip()}", 79, subsequent_indent=" " * 24)
        for label, text in rows
    )


def options_command(arguments: Namespace) -> None:
    print(describe(arguments.plugin_kind, arguments.plugin), end="\n\n")
    print(textwrap.fill(USAGE[arguments.plugin_kind], 79))


def print_help(arguments: Namespace, kind: str, name: str | None) -> None:
    """For a command whose other flags are the options of the plug-in that it names."""
    print(arguments.parser.format_help())
    names = f"{kind}s: {', '.join(BUILT_IN[kind])}"
    print(describe(kind, name, as_flags=True) if name else names)
