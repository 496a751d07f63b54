"""What a manual has shown keeps existing, and today's manual shows nothing that does not exist."""

import re
import tomllib

import pytest

import repass
from repass.plugins.builtin import BUILT_IN
from tests.release import surface
from tests.release.manual import Page, read_manual
from tests.release.surface import Item

MANUAL = read_manual()
PINS = surface.read_pins()


@pytest.fixture(scope="module")
def items():
    return set(surface.existing())


def test_nothing_that_a_manual_showed_is_gone(items):
    pinned = {line for lines in PINS.values() for line in lines}
    gone = sorted(pinned - set(map(str, items)))
    assert gone == [], "restore these; or give the upgrade step in CHANGELOG.md, and unpin them"


def test_the_new_pins_are_just_what_the_manual_has_gained():
    gained = set(surface.documented(MANUAL)) - surface.released(PINS)
    assert gained == set(PINS[surface.UNRELEASED]), "run python -m tests.release.surface"


def parts(items, names=None, kinds=BUILT_IN):
    """The options, flags or members of all that has one of these names."""
    return {i.part for i in items if i.kind in kinds and (names is None or i.name in names)}


def options(items, names=None):
    """A metric also takes `normalize`, and a feature or step takes its trainer's options."""
    names = names and {*names, *(surface.TRAINERS.get(name) for name in names)}
    return parts(items, names) | {"model", "train", "normalize", "depends"}


def unknown_flags(page, items):
    for code in page.code:
        for line in re.findall(r"(?:^|[|;] *)(repass [a-z][^|;]*)", code):
            _, command, *words = re.sub(r"'[^']*'|\"[^\"]*\"", "", line).split()
            names = {f"repass {command}", f"repass {command} {''.join(words[:1])}"}
            known = parts(items, names, ["command"])
            if not known:
                yield f"repass {command}"
            elif command in ("train", "text", "decode") and words:
                own = options(items, [words[0].partition(":")[0]])
                known |= {f"--{option.replace('_', '-')}" for option in own}
            flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))
            yield from (flag for flag in flags if flag not in known | {"--help"})


def unknown_options(page, items):
    """In `ngram:FILE,order=3`, and in tables of options."""
    built_in = {name for names in BUILT_IN.values() for name in names}
    for name, given in re.findall(r"([\w-]+)(?::[^\s,]+)?((?:,[\w-]+=[^\s,]*)+)", page.text):
        if name in built_in:
            keys = (key.replace("-", "_") for key in re.findall(r",([\w-]+)=", given))
            yield from (f"{name},{key}" for key in keys if key not in options(items, [name]))
    keys = {i.name.rpartition(".")[2] for i in items if i.kind == "key"}
    flags = {part.strip("-").replace("-", "_") for part in parts(items, kinds=["command"])}
    known = options(items) | keys | flags
    headings = "Option|Flag|Key" if page.name == "pipeline.md" else "Option|Flag"
    for row in page.table_rows(rf"(?:{headings})[^|]*?"):
        for code in row[0]:
            name = re.split(r"[ =]", code)[0].rpartition(".")[2].strip("-").replace("-", "_")
            if name not in known and not name.isupper() and not name.startswith("{"):
                yield code


def unknown_keys(page, items):
    """In the pipeline files that it prints."""
    for block in page.blocks("toml"):
        top = tomllib.loads(block)
        tables = [("", top), *(("sets.NAME.", table) for table in top.get("sets", {}).values())]
        for table in top.get("passes", ()):
            tables += [("passes.", table), ("passes.tune.", table.get("tune", {}))]
        features = top.get("features", {}).values()
        tables += [("features.", table) for table in features if isinstance(table, dict)]
        for prefix, table in tables:
            use = table.get("use", "")
            own = {"use", *options(items, [use])} if use else ()
            for key in table if ":" not in use else ():
                if Item("key", prefix + key) not in items and key not in own:
                    yield prefix + key


def unknown_python(page, items):
    for name in re.findall(r"(?<![\w./\"])repass\.(\w+)", "\n".join(page.code)):
        if not hasattr(repass, name) and name not in [*BUILT_IN, "KIND"]:  # groups of entry points
            yield f"repass.{name}"
    listed = {"class": surface.listed_members(page), "function": surface.listed_keywords(page)}
    for kind, owners in listed.items():
        for name, own in owners.items():
            shown = (Item(kind, name, part) for part in ["", *own] if part != "len")
            yield from (str(item) for item in shown if item not in items)


def unknown(page, items):
    checks = (unknown_flags, unknown_options, unknown_keys, unknown_python)
    return [name for check in checks for name in check(page, items)]


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manual_shows_only_what_exists(page, items):
    assert unknown(page, items) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("`repass polish FILE`", "repass polish"),
        ("Run:\n\n    repass rerank a \\\n        --best 3\n", "--best"),
        ("`repass train ngram --order 2 --depth 3`", "--depth"),
        ("`-f lm=ngram:x,order=2,depth=3`", "ngram,depth"),
        ("| Option | Is |\n|---|---|\n| `beam`, `bream` | a size |\n", "bream"),
        ('```toml\n[[passes]]\nuse = "rescore"\ntop = 1\nbottom = 2\n```\n', "passes.bottom"),
        ("`repass.polish(texts)`", "repass.polish"),
        ("| Type | Members |\n|---|---|\n| `Form` | `case`, `mood` |\n", "class Form: mood"),
    ],
)
def test_a_name_that_does_not_exist_is_noticed(items, text, found):
    assert unknown(Page("new.md", text), items) == [found]
