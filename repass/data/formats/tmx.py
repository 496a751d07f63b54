"""TMX translation memories: `body/tu/tuv/seg`, with a `tuv` for each language."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.sax.saxutils import quoteattr

from repass.data.files import PathLike
from repass.data.formats.shared.catalog import Catalog, Unit
from repass.data.formats.shared.inline_xml import Element, as_xml, parse, place_after, place_in
from repass.errors import RepassError, some


class Tmx(Catalog):
    """A TMX translation memory.

    A unit's id is its `tuid`, or else its position.

    Args:
        source: The source language; by default, the header's.
        target: The target language; by default, the only other one.
    """

    unencodable = "xmlcharrefreplace"

    def __init__(
        self, *, source: str | None = None, target: str | None = None, into: Path | None = None
    ) -> None:
        super().__init__(into=into)
        self._source, self._target = source, target

    def recognizes(self, lines: Sequence[str]) -> bool:
        marked = lines[0].lstrip().startswith("<")
        return marked and any(re.search(r"<tmx(?:[\s>]|$)", line) for line in lines)

    def units(self, data: bytes, path: PathLike) -> Iterator[Unit]:
        root = parse(data, path)
        units = [unit for body in root.each("body") for unit in body.each("tu")]
        spelt = {_language(v).lower(): _language(v) for unit in units for v in unit.each("tuv")}
        stated = (root.first("header") or root).attributes.get("srclang", "*all*")
        stated = next(iter(spelt), "") if stated == "*all*" else stated
        source = _one_of([*spelt], self._source or stated, "source", path)
        others = [code for code in spelt if code != source]
        target = others and _one_of(others, self._target, "target", path)
        code = spelt[target] if target else self._target
        for place, unit in enumerate(units):
            variants = {_language(v).lower(): v for v in unit.each("tuv") if v.first("seg")}
            if source not in variants:
                continue
            original = next(variants[source].each("seg"))
            seg = variants[target].first("seg") if target and target in variants else None
            opening = f"<tuv xml:lang={quoteattr(code or 'und')}><seg>"
            span, before, after = (
                place_in(seg)
                if seg
                else place_after(variants[source], data, opening, "</seg></tuv>")
            )
            written = partial(as_xml, unit=unit.raw(data), before=before, after=after)
            name, text = unit.attributes.get("tuid", str(place)), seg.text(data) if seg else ""
            yield Unit(name, original.text(data), text, unit.line, span, written)


def _language(variant: Element) -> str:
    """Before TMX 1.3 the attribute was `lang`."""
    return variant.attributes.get("xml:lang") or variant.attributes.get("lang", "")


def _one_of(codes: Sequence[str], wanted: str | None, option: str, path: PathLike) -> str:
    """`en` also stands for `en-US`, and the reverse, if that is the only English."""
    wanted = (wanted or "").lower()
    alike = [c for c in codes if not wanted or c.partition("-")[0] == wanted.partition("-")[0]]
    if wanted in codes or len(alike) == 1:
        return wanted if wanted in codes else alike[0]
    cause = f"cannot tell which of its languages ({some(codes) or 'none'}) is the {option}."
    raise RepassError(f"{cause} Name it, as in tmx,{option}=de, with --from or --to.", path)
