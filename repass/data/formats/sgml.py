"""WMT's and NIST's SGML: `<tstset>`, `<doc docid sysid>` and `<seg id>`. It need not be XML."""

import re
from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.inline_xml import ENTITIES
from repass.data.formats.shared.wmt import Role, TestSet
from repass.data.listing import Listing
from repass.errors import RepassError

_TAG = re.compile(
    r"<(/?)((?:src|ref|tst)set|doc|seg)(?=[\s>/])([^<>]*+)>", re.IGNORECASE | re.ASCII
)
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_ROLES: dict[str, Role] = {"srcset": "src", "refset": "ref", "tstset": "hyp"}


class Sgml:
    """WMT's and NIST's SGML, with a hypothesis from each system.

    Args:
        system: The one system to read; by default, all.
    """

    def __init__(self, *, system: str | None = None) -> None:
        self._system = system

    def recognizes(self, lines: Sequence[str]) -> bool:
        opens = r"<(?:(?:src|ref|tst)set[\s>]|doc\s[^<>]{0,300}docid)"
        return lines[0].lstrip().startswith("<") and any(re.search(opens, x, re.I) for x in lines)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return _parse("\n".join(lines), path).hypotheses(self._system)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        return _parse("\n".join(lines), path).references()

    def read_source(self, lines: Sequence[str], path: PathLike) -> Listing:
        return _parse("\n".join(lines), path).source()


def _parse(text: str, path: PathLike) -> TestSet:
    found = TestSet(path)
    role: Role = "hyp"
    outer: dict[str, str] = {}  # the attributes of the set
    document: dict[str, str] | None = None
    segment: tuple[str, int, int] | None = None  # its id, where its text starts, and its line
    line, counted, opened = 1, 0, False
    for tag in _TAG.finditer(text):
        line, counted = line + text.count("\n", counted, tag.start()), tag.start()
        closes, name = bool(tag[1]), tag[2].lower()
        given = {key.lower(): _unescaped("".join(v)) for key, *v in _ATTRIBUTE.findall(tag[3])}
        if (segment is not None) != (closes and name == "seg"):
            cause = "<seg> and </seg> do not pair up. Fix the line."
            raise RepassError(cause, path, segment[2] if segment else line)
        if name in _ROLES:
            role, outer, opened = _ROLES[name], given, not closes
        elif name == "doc":
            document = None if closes else outer | given
        elif document is None or "docid" not in document or not (closes or "id" in given):
            raise RepassError(
                "a <seg> needs an id, and a <doc> with a docid around it.", path, line
            )
        else:
            segment = segment or (given["id"], tag.end(), line)
            if closes or tag[3].endswith("/"):
                author = document.get("sysid", document.get("refid", ""))
                words = _unescaped(text[segment[1] : tag.start()])
                found.add((document["docid"], segment[0]), role, author, words, line)
                segment = None
    if segment or document is not None or opened:
        raise RepassError("the last tags are not closed. Is the file cut off?", path, line)
    return found


def _unescaped(text: str) -> str:
    """Only XML's own five names and numbered characters. A bare `&` is text."""

    def character(entity: re.Match[str]) -> str:
        name = entity[1]
        if name in ENTITIES:
            return ENTITIES[name]
        code = int(name[2:], 16) if name[1] == "x" else int(name[1:])
        return chr(code) if 9 <= code < 0xD800 or 0xE000 <= code < 0x110000 else entity[0]

    return _ENTITY.sub(character, text)
