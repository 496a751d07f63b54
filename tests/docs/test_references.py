"""The manual's links, and what it says of the code's commands, layers and files, are true."""

import re
import tomllib
from functools import cache
from pathlib import Path

import pytest

from scripts.reference import commands, options

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/*.md"))


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.M | re.S)


def links(page):
    found = re.findall(r'\]\(([^)\s]+)\)|<img src="([^"]+)"', prose(page))
    return [link for link in map("".join, found) if "://" not in link]


@cache
def anchors(page):
    """Those that are written out, and those that GitHub makes from headings."""
    headings = re.findall(r"^#+ ([^<\n]*)", prose(page), re.M)
    made = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return made | set(re.findall(r'<a id="([^"]+)"', prose(page)))


def leads_somewhere(link, page):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    pages = {f"docs/{page.name}" for page in PAGES if page.name != "index.md"}
    assert pages <= set(links("README.md"))


@pytest.mark.parametrize(("name", "module"), [("commands.md", commands), ("options.md", options)])
def test_the_reference_pages_are_complete_and_current(name, module):
    assert module.undescribed() == []
    assert read(f"docs/{name}") == module.page(), "run python -m scripts.reference"


def test_the_architecture_has_the_layers_that_are_enforced():
    (contract,) = tomllib.loads(read("pyproject.toml"))["tool"]["importlinter"]["contracts"]
    table = read("docs/architecture.md").partition("## Packages")[2].partition("\n## ")[0]
    rows = [re.findall(r"\w+", cell) for cell in re.findall(r"^\| (`.*?) \|", table, re.M)]
    assert rows == [layer.split(" | ") for layer in contract["layers"]]


def test_the_code_of_the_papers_is_where_their_page_says():
    paths = re.findall(r"`([\w.]+/[\w./]*)`", read("docs/papers.md").partition("\n## ")[2])
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "repass" / path).exists()] == []
