"""XML elements with their places in the file, and their content as text with inline tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.parsers import expat
from xml.sax.saxutils import escape

from repass.data.files import PathLike
from repass.data.limits import NESTING
from repass.errors import RepassError

_REST = r"""(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>"""  # of a tag, after its name
_ANY_TAG = re.compile(f"<{_REST}".encode())
# These hold the original document's own code, escaped. It stays so, and is one with its tags.
_CODE = rf"<(?P<code>(?:\w++:)?(?:bpt|ept|ph|it|ut))(?=[\s>]){_REST}(?<!/>).*?</(?P=code)\s*+>"
# The inline elements of XLIFF 1.2, XLIFF 2 and TMX.
_INLINE = "g|x|bx|ex|bpt|ept|ph|it|ut|mrk|sub|hi|cp|pc|sc|ec|sm|em"
_MARKUP = re.compile(rf"{_CODE}|</?(?P<name>(?:\w++:)?(?:{_INLINE}))(?=[\s/>]){_REST}", re.DOTALL)
_CONTENT = re.compile(
    rf"<!\[CDATA\[(?P<literal>.*?)\]\]>|(?P<aside><!--.*?-->|<\?.*?\?>)|{_CODE}|<{_REST}"
    r"|&(?P<entity>[^;]++);",
    re.DOTALL,
)
ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}

Place = tuple[tuple[int, int], str, str]


@dataclass
class Element:
    tag: str  # as written, with any prefix
    attributes: dict[str, str]
    line: int
    start: int
    inner: tuple[int, int]  # the bytes between its tags
    end: int
    children: list["Element"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def each(self, name: str) -> Iterator["Element"]:
        return (child for child in self.children if child.name == name)

    def inside(self, *names: str) -> Iterator["Element"]:
        """The outermost elements of these names, at any depth."""
        for child in self.children:
            yield from [child] if child.name in names else child.inside(*names)

    def first(self, name: str) -> "Element | None":
        return next(self.each(name), None)

    def raw(self, data: bytes) -> str:
        return data[slice(*self.inner)].decode().replace("\r\n", "\n")

    def text(self, data: bytes) -> str:
        """Escapes are undone, and inline tags stay as they were written."""
        return _CONTENT.sub(_as_text, self.raw(data))

    def plain_text(self, data: bytes) -> str:
        """Without inline tags."""
        edges = [
            self.inner[0],
            *(at for c in self.children for at in (c.start, c.end)),
            self.inner[1],
        ]
        own = (
            replace(self, inner=span).text(data)
            for span in zip(edges[::2], edges[1::2], strict=True)
        )
        inner = [child.plain_text(data) for child in self.children]
        return "".join(a + b for a, b in zip(own, [*inner, ""], strict=True))


def _as_text(found: re.Match[str]) -> str:
    if entity := found["entity"]:
        return ENTITIES.get(entity) or chr(int(entity.strip("#x"), 16 if "x" in entity else 10))
    return "" if found["aside"] else found[0] if found["literal"] is None else found["literal"]


def parse(data: bytes, path: PathLike) -> Element:
    """The root. No DTD or other file is opened, and a file with entities of its own is refused."""
    skipped = len(data) - len(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    parser, before = expat.ParserCreate("utf-8"), data.count(b"\n", 0, skipped)
    opened = [Element("", {}, 0, 0, (0, 0), 0)]

    def fault(cause: str) -> RepassError:
        return RepassError(cause, path, parser.CurrentLineNumber + before)

    def tag_here() -> tuple[int, int]:
        found = _ANY_TAG.match(data, parser.CurrentByteIndex + skipped)
        assert found is not None
        return found.span()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(opened) > NESTING:
            raise fault(f"elements nest more than {NESTING} deep. Is this the right file?")
        at, end = tag_here()
        element = Element(tag, attributes, parser.CurrentLineNumber + before, at, (end, end), end)
        opened[-1].children.append(element)
        opened.append(element)

    def end(_: str) -> None:
        element = opened.pop()
        if not data.endswith(b"/>", 0, element.end):
            at, element.end = tag_here()
            element.inner = element.inner[0], at

    def refuse(name: str, *_: object) -> None:
        raise fault(f"entities such as '{name}' are not expanded. Write the characters themselves.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(data[skipped:], True)
    except expat.ExpatError as error:
        raise fault(f"not valid XML ({expat.ErrorString(error.code)}). Is it cut off?") from None
    return opened[0].children[0]


def as_xml(text: str, unit: str, before: str, after: str) -> str | None:
    """The reverse of `Element.text`, between two tags. None if the text's own tags do not nest.

    `unit` is the unit's XML. A tag that only looks like an inline element, as HTML's `<em>` does,
    is escaped unless the unit has such an element. XLIFF's `mrk` is always an element.
    """
    elements = {"mrk", *re.findall(r"<([\w:]+)", re.sub(r"(?s)<!\[CDATA\[.*?\]\]>", "", unit))}
    pieces, done = [], 0
    for found in _MARKUP.finditer(text):
        if (found["code"] or found["name"]) in elements:
            pieces += [escape(text[done : found.start()], {"\r": "&#13;"}), found[0]]
            done = found.end()
    content = "".join([*pieces, escape(text[done:], {"\r": "&#13;"})])
    try:
        expat.ParserCreate().Parse(f"<a>{content}</a>", True)
    except expat.ExpatError:
        return None
    return before + content + after


def place_in(element: Element) -> Place:
    """The bytes that new content replaces, and what must go before and after it."""
    if element.inner[1] < element.end:
        return element.inner, "", ""
    return (element.end - 2, element.end), ">", f"</{element.tag}>"


def place_after(element: Element, data: bytes, opening: str, closing: str) -> Place:
    """The same for a new sibling, which is indented alike."""
    lead = data[max(element.start - 200, 0) : element.start]
    indent = lead[len(lead.rstrip()) :].decode().replace("\r\n", "\n")
    return (element.end, element.end), indent[max(indent.rfind("\n"), 0) :] + opening, closing
