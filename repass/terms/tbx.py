"""TermBase eXchange (ISO 30042), in its versions of 2008 and 2019."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from repass.errors import RepassError

Concept = dict[str, list[str]]  # the terms that mean one thing, by language

_UNWANTED = re.compile(r"deprecated|superseded|notRecommended|forbidden|obsolete", re.IGNORECASE)
_STATUSES = ("administrativeStatus", "normativeAuthorization", "usageStatus")


def read_tbx(text: str, path: Path) -> list[Concept]:
    """Deprecated terms are left out. A source language that the file names comes first."""
    root, concepts = _parse(text, path), []
    for entry in (*root.iter("termEntry"), *root.iter("conceptEntry")):
        concept: Concept = {}
        for section in (*entry.iter("langSet"), *entry.iter("langSec")):
            groups = [each for each in section if each.tag in ("tig", "ntig", "termSec")]
            terms = (term for each in groups if _is_wanted(each) for term in each.iter("term"))
            texts = (" ".join("".join(term.itertext()).split()) for term in terms)
            language = section.get("xml:lang") or section.get("lang", "")
            concept.setdefault(language, []).extend(filter(None, texts))
        concepts.append(dict(sorted(concept.items(), key=lambda i: i[0] != root.get("xml:lang"))))
    if not concepts:
        raise RepassError("no termEntry or conceptEntry here. Is this a TBX file?", path)
    return concepts


def _is_wanted(group: Element) -> bool:
    notes = (each for each in group.iter() if each.get("type", each.tag) in _STATUSES)
    return not any(_UNWANTED.search(note.text or "") for note in notes)


def _parse(text: str, path: Path) -> Element:
    """Without namespaces' prefixes. Entities are refused, and no other file is opened."""
    parser, tree = expat.ParserCreate(), TreeBuilder()

    def refuse_entity(name: str, *_: object) -> None:
        cause = f"entities such as '{name}' are not expanded. Write the characters themselves."
        raise RepassError(cause, path, parser.CurrentLineNumber)

    parser.StartElementHandler = lambda name, own: tree.start(name.rpartition(":")[2], own)
    parser.EndElementHandler = lambda name: tree.end(name.rpartition(":")[2])
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        cause = f"not valid XML ({expat.ErrorString(error.code)}). Is the file cut off?"
        raise RepassError(cause, path, error.lineno) from None
    return tree.close()
