"""WMT's XML, from 2021 on: `dataset/[collection/]doc/{src,ref,hyp}/p/seg`."""

import re
from collections.abc import Sequence
from xml.parsers import expat

from repass.data.files import PathLike
from repass.data.formats.shared.wmt import Role, TestSet
from repass.data.limits import NESTING
from repass.data.listing import Listing
from repass.errors import RepassError, suggest

_ROLES: dict[str, Role] = {"src": "src", "ref": "ref", "hyp": "hyp"}


class WmtXml:
    """`system` and `collection` keep only that one; `testsuites=false` leaves those out."""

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
        text = "\n".join(lines)
        start = len(text) - len(text.lstrip())
        reader = _Reader(path, text.count("\n", 0, start), self._collection, self._testsuites)
        try:
            reader.parser.Parse(text[start:], True)
        except expat.ExpatError as error:
            cause = f"not valid XML ({expat.ErrorString(error.code)}). Is the file cut off?"
            raise RepassError(cause, path, reader.line) from None
        if self._collection is not None and self._collection not in reader.collections:
            advice = suggest(self._collection, reader.collections)
            raise RepassError(f"no collection '{self._collection}'. {advice}", path)
        return reader.found


class _Reader:
    def __init__(self, path: PathLike, skipped: int, only: str | None, testsuites: bool) -> None:
        self.found = TestSet(path)
        self.collections: list[str] = []
        self._skipped, self._only, self._testsuites = skipped, only, testsuites
        self._open: list[tuple[str, dict[str, str]]] = []
        self._text: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self._skipped

    def _refuse_entity(self, name: str, *_: object) -> None:
        cause = f"entities such as '{name}' are not expanded. Write the characters themselves."
        raise RepassError(cause, self.found.path, self.line)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        self._open.append((name, attributes))
        if len(self._open) > NESTING:
            cause = f"elements nest more than {NESTING} deep. Is this the right file?"
            raise RepassError(cause, self.found.path, self.line)
        if name == "seg":
            self._text.clear()
        elif name == "collection":
            self.collections.append(attributes.get("id", ""))

    def _end(self, _: str) -> None:
        name, own = self._open.pop()
        if name != "seg":
            return
        around = dict(self._open)
        role = next((role for role in _ROLES.values() if role in around), None)
        if role is None or self._only not in (None, around.get("collection", {}).get("id")):
            return
        document = around.get("doc", {})
        if "id" not in own or "id" not in document:
            cause = "a <seg> needs an id, and a <doc> with an id around it."
            raise RepassError(cause, self.found.path, self.line)
        if self._testsuites or "testsuite" not in document:
            author = around[role].get("system", around[role].get("translator", ""))
            place = (document["id"], own["id"].strip())
            self.found.add(place, role, author, "".join(self._text), self.line)
