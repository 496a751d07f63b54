"""XLIFF 1.2 (`file/body/group/trans-unit`) and 2 (`file/group/unit/segment`)."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from repass.data.files import PathLike
from repass.data.formats.shared.catalog import Catalog, Unit
from repass.data.formats.shared.inline_xml import Element, as_xml, parse, place_after, place_in
from repass.errors import RepassError


class Xliff(Catalog):
    """XLIFF 1.2 or 2.

    A unit's id has its file's name in front if there are several, and `/N` behind it if the unit
    has several segments. Units with `translate="no"` and alternative translations are skipped.
    """

    unencodable = "xmlcharrefreplace"

    def recognizes(self, lines: Sequence[str]) -> bool:
        marked = lines[0].lstrip().startswith("<")
        return marked and any(re.search(r"<(?:\w{1,20}:)?xliff(?:[\s>]|$)", line) for line in lines)

    def units(self, data: bytes, path: PathLike) -> Iterator[Unit]:
        files = list(parse(data, path).each("file"))
        for file in files:
            name = file.attributes.get("id") or file.attributes.get("original", "")
            for unit in _translatable(file, True):
                own = f"{name}/" * (len(files) > 1) + unit.attributes.get("id", "unit")
                pairs = list(unit.each("segment")) if unit.name == "unit" else [unit]
                for number, pair in enumerate(pairs, 1):
                    yield _unit(own + f"/{number}" * (len(pairs) > 1), pair, data, path)


def _translatable(element: Element, inherited: bool) -> Iterator[Element]:
    wanted = element.attributes.get("translate", "yes" if inherited else "no") != "no"
    if element.name in ("trans-unit", "unit"):
        yield from [element] * wanted
    elif element.name in ("file", "body", "group"):
        for child in element.children:
            yield from _translatable(child, wanted)


def _unit(name: str, pair: Element, data: bytes, path: PathLike) -> Unit:
    # In 1.2, `seg-source` is the source with the marks that its target has around each sentence.
    source, target = pair.first("seg-source") or pair.first("source"), pair.first("target")
    if source is None:
        raise RepassError(f"the unit '{name}' has no <source>. Is this XLIFF?", path, pair.line)
    tag = source.tag.removesuffix(source.name) + "target"
    span, before, after = (
        place_in(target) if target else place_after(source, data, f"<{tag}>", f"</{tag}>")
    )
    written = partial(as_xml, unit=pair.raw(data), before=before, after=after)
    text = target.text(data) if target else ""
    return Unit(name, source.text(data), text, pair.line, span, written)
