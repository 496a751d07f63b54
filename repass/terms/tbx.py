"""TermBase eXchange (ISO 30042), in its versions of 2008 and 2019."""

import re
from pathlib import Path

from repass.data.formats.shared.inline_xml import Element, parse
from repass.errors import RepassError

Concept = dict[str, list[str]]  # the terms that mean one thing, by language

_UNWANTED = re.compile(r"deprecated|superseded|notRecommended|forbidden|obsolete", re.IGNORECASE)
_STATUSES = ("administrativeStatus", "normativeAuthorization", "usageStatus")


def read_tbx(text: str, path: Path) -> list[Concept]:
    """Deprecated terms are left out. A source language that the file names comes first."""
    data, concepts = text.encode(), []
    root = parse(data, path)
    source = root.attributes.get("xml:lang")
    for entry in root.inside("termEntry", "conceptEntry"):
        concept: Concept = {}
        for section in entry.inside("langSet", "langSec"):
            groups = section.inside("tig", "ntig", "termSec")
            wanted = (group for group in groups if not _is_deprecated(group, data))
            terms = (term.plain_text(data) for group in wanted for term in group.inside("term"))
            texts = (" ".join(term.split()) for term in terms)
            language = section.attributes.get("xml:lang") or section.attributes.get("lang", "")
            concept.setdefault(language, []).extend(filter(None, texts))
        concepts.append(dict(sorted(concept.items(), key=lambda item: item[0] != source)))
    if not concepts:
        raise RepassError("no termEntry or conceptEntry here. Is this a TBX file?", path)
    return concepts


def _is_deprecated(element: Element, data: bytes) -> bool:
    """A status is a note's type, or an element of its own, at any depth."""
    if element.attributes.get("type", element.name) in _STATUSES:
        return bool(_UNWANTED.search(element.plain_text(data)))
    return any(_is_deprecated(child, data) for child in element.children)
