"""docs/options.md, from the plug-ins' docstrings and the pipeline file's schema."""

import inspect
from collections.abc import Iterator

from pydantic import BaseModel

from repass.cli.plugin_help import USAGE, Option, option, options, summary
from repass.passes.component import COMPONENT_KEYS
from repass.passes.kinds import KINDS
from repass.pipeline import schema
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find
from scripts.reference.markdown import GENERATED, escaped, joined

_TITLES = {
    "": "The top level",
    "sets.NAME.": "`[sets.NAME]`",
    "features.NAME.": "`[features.NAME]`, and also passes",
    "passes.": "`[[passes]]`",
    "passes.tune.": "`[passes.tune]`",
}
_INTRODUCTION = """\
These are the keys of a [pipeline file](pipeline.md), and the built-in [plug-ins](plugins.md) with
their options. `order=3` means that the default is 3, and a bold name is required. An option that
several plug-ins take links to its explanation. In a terminal, try
`repass options feature ngram`."""
_WORTH_A_LINK = 5  # options: a later plug-in that has them all takes "the options of" this one


def _keys(table: type[BaseModel]) -> list[Option]:
    keys = []
    for name, field in table.model_fields.items():
        default = inspect.Parameter.empty if field.is_required() else field.default
        text = " ".join((field.description or "").split())
        keys.append(option(name, text, default, field.annotation))
    return keys


def key_tables() -> dict[str, list[Option]]:
    """The keys of a pipeline file, by the path of their table."""
    of_kinds = []
    for kind in KINDS:
        for key, text in kind.keys.items():
            scoped = f"For a {kind.fitted.kind}: {text[0].lower()}{text[1:]}"
            of_kinds.append(Option(key, text if text.startswith("For ") else scoped))
    return {
        "": _keys(schema.PipelineFile),
        "sets.NAME.": _keys(schema.SetTable),
        "features.NAME.": [Option(*each) for each in COMPONENT_KEYS.items()],
        "passes.": [*_keys(schema.PassTable), *of_kinds],
        "passes.tune.": _keys(schema.TuneTable),
    }


def _label(each: Option) -> str:
    code = f"`{each.name}={each.default}`" if each.default else f"`{each.name}`"
    return f"**{code}**" if each.required else code


def _text(each: Option) -> str:
    """The description, and the choices unless it names them all."""
    if all(f"`{choice}`" in each.text for choice in each.choices):
        return escaped(each.text)
    return f"{escaped(each.text).removesuffix('.')} (`{'|'.join(each.choices)}`)."


def _list(own: list[Option]) -> str:
    return "\n".join(f"- {_label(each)}: {_text(each)}".rstrip() for each in own)


def _plugin_sections() -> Iterator[str]:
    """An option is explained where it first occurs. Later plug-ins link to that place."""
    explained: dict[tuple[str, str], str] = {}
    earlier: dict[str, set[Option]] = {}
    headings = set()
    for kind, usage in USAGE.items():
        yield from (f"## {kind.capitalize()}{'es' if kind.endswith('s') else 's'}", usage)
        for name in sorted(BUILT_IN[kind]):
            factory, again = find(kind, name), name in headings
            anchor = f"{kind}-{name}" if again else name
            headings.add(name)
            own, links = options(kind, factory), []
            included = [link for link, theirs in earlier.items() if theirs <= set(own)]
            earlier[f"[`{name}`](#{anchor})"] = set(own)
            base = max(included, key=lambda link: len(earlier[link]), default="")
            if len(earlier.get(base, ())) >= _WORTH_A_LINK:
                own = [each for each in own if each not in earlier[base]]
                links.append(f"the options of {base}")
            new = []
            for each in own:
                place = explained.setdefault((each.name, _text(each)), anchor)
                if place == anchor:
                    new.append(each)
                else:
                    links.append(f"[{_label(each)}](#{place})")
            takes = f" Takes {', '.join(links)}." * bool(links)
            yield f"### `{name}`" + f'<a id="{anchor}"></a>' * again
            yield (escaped(summary(factory)) + takes).strip()
            yield _list(new)


def page() -> str:
    blocks = [GENERATED, "# Options", _INTRODUCTION, "## Pipeline keys"]
    for path, keys in key_tables().items():
        blocks += [f"### {_TITLES[path]}", _list(keys)]
    return joined([*blocks, *_plugin_sections()])


def undescribed() -> list[str]:
    missing = {}
    for path, keys in key_tables().items():
        missing[_TITLES[path]] = [key.name for key in keys if not key.text]
    for kind, names in BUILT_IN.items():
        for name, target in names.items():
            factory = find(kind, name)
            own = [each.name for each in options(kind, factory) if not each.text]
            missing[f"{kind} {name} ({target})"] = ["its summary"] * (not summary(factory)) + own
    return [f"{where}: {', '.join(names)}" for where, names in missing.items() if names]
