"""WMT's XML, from 2021 on: `dataset/[collection/]doc/{src,ref,hyp}/p/seg`."""

import re
from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.inline_xml import Element, parse
from repass.data.formats.shared.wmt import Role, TestSet
from repass.data.listing import Listing
from repass.errors import RepassError, suggest

_ROLES: dict[str, Role] = {"src": "src", "ref": "ref", "hyp": "hyp"}


class WmtXml:
    """WMT's XML, with a hypothesis from each system.

    Args:
        system: The one system to read; by default, all.
        collection: The one collection to read; by default, all.
        testsuites: Read the test suites too.
    """

    def __init__(
        self, *, system: str | None = None, collection: str | None = None, testsuites: bool = True
    ) -> None:
        self._system, self._collection, self._testsuites = system, collection, testsuites

    def recognizes(self, lines: Sequence[str]) -> bool:
        marked = lines[0].lstrip().startswith("<")
        return marked and any(re.search(r"<(?:\w{1,20}:)?dataset(?:[\s>]|$)", x) for x in lines)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._parse(lines, path).hypotheses(self._system)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._parse(lines, path).references()

    def read_source(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._parse(lines, path).source()

    def _parse(self, lines: Sequence[str], path: PathLike) -> TestSet:
        data, found = "\n".join(lines).encode(), TestSet(path)
        for document in self._documents(parse(data, path), path):
            for text in document.inside(*_ROLES):
                author = text.attributes.get("system", text.attributes.get("translator", ""))
                for seg in text.inside("seg"):
                    if "id" not in seg.attributes or "id" not in document.attributes:
                        cause = "a <seg> needs an id, and a <doc> with an id around it."
                        raise RepassError(cause, path, seg.line)
                    place = document.attributes["id"], seg.attributes["id"].strip()
                    found.add(place, _ROLES[text.name], author, seg.plain_text(data), seg.line)
        return found

    def _documents(self, root: Element, path: PathLike) -> list[Element]:
        parents = [root]
        if self._collection is not None:
            named = [(own.attributes.get("id", ""), own) for own in root.inside("collection")]
            if not (parents := [own for name, own in named if name == self._collection]):
                advice = suggest(self._collection, [name for name, _ in named])
                raise RepassError(f"no collection '{self._collection}'. {advice}", path)
        documents = (document for parent in parents for document in parent.inside("doc"))
        return [own for own in documents if self._testsuites or "testsuite" not in own.attributes]
