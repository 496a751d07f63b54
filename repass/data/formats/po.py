"""gettext's PO files: entries of `msgid` and `msgstr`, each a run of quoted C strings."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from repass.data.files import PathLike
from repass.data.formats.shared.catalog import Catalog, Unit
from repass.data.formats.shared.part import most
from repass.errors import RepassError

_STRING = rb'"((?:[^"\\\n]|\\.)*+)"'
_BLANK = re.compile(rb"(?:\s|\xef\xbb\xbf|#.*)*+")  # comments hold the obsolete entries too
_FIELD = re.compile(rb"(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)(?:\s*+%s)++" % _STRING)
_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))
_UNESCAPED = {letter.encode(): character.encode() for character, letter in _ESCAPES.items()}
_ESCAPED = str.maketrans({character: f"\\{letter}" for character, letter in _ESCAPES.items()})
# The keywords that may come after each one.
_NEXT = {
    "msgctxt": "msgid",
    "msgid": "msgid_plural|msgstr",
    "msgid_plural": r"msgstr\[\d+\]",
    "msgstr": "msgctxt|msgid|",
    "msgstr[": r"msgstr\[\d+\]|msgctxt|msgid|",
}


class _Field(NamedTuple):
    keyword: str
    text: str
    line: int
    span: tuple[int, int]


class Po(Catalog):
    """gettext's PO.

    A unit's id is its `msgid`, with `CONTEXT|` in front if it has one. Each plural form is a unit,
    with `[N]` behind. Fuzzy entries are read, since tools mark machine translations so.
    """

    def recognizes(self, lines: Sequence[str]) -> bool:
        lines = [line.strip() for line in lines if not line.startswith("#")]
        started = any(re.match(r'msgid\s+"', line) for line in lines)
        return started and most(lines, re.compile(r'msg(?:id|str|ctxt)|"').match)

    def units(self, data: bytes, path: PathLike) -> Iterator[Unit]:
        entry: dict[str, str] = {}
        translated = False
        for keyword, text, line, span in _fields(data, path):
            if not keyword.startswith("msgstr"):
                entry, translated = ({} if translated else entry) | {keyword: text}, False
                continue
            translated, form = True, keyword.removeprefix("msgstr")
            if entry["msgid"]:  # or it is the header
                context = f"{entry['msgctxt']}|" if "msgctxt" in entry else ""
                name = (context + entry["msgid"]).translate(_ESCAPED) + form
                source = entry["msgid" if form in ("", "[0]") else "msgid_plural"]
                yield Unit(name, source, text, line, span, partial(_written, keyword))


def _fields(data: bytes, path: PathLike) -> Iterator[_Field]:
    at, line, expected = 0, 1, _NEXT["msgstr"]
    while True:
        blank = _BLANK.match(data, at)
        assert blank is not None
        line, at = line + blank[0].count(b"\n"), blank.end()
        found = _FIELD.match(data, at)
        keyword = found[1].decode() if found else "" if at == len(data) else "?"
        if not re.fullmatch(expected, keyword):
            wanted = expected.replace(r"\[\d+\]", "[N]").strip("|").replace("|", " or ")
            cause = f"expected {wanted} and a quoted text. Is the file cut off, or a quote missing?"
            raise RepassError(cause, path, line)
        if not found:
            return
        text = re.sub(
            rb"\\([0-7]{1,3}|x[0-9A-Fa-f]{1,2}|.)",
            _unescaped,
            b"".join(re.findall(_STRING, found[0])),
        )
        yield _Field(keyword, text.decode(errors="replace"), line, found.span())
        line, at, expected = (
            line + found[0].count(b"\n"),
            found.end(),
            _NEXT[keyword.rstrip("0123456789]")],
        )


def _unescaped(found: re.Match[bytes]) -> bytes:
    if (code := found[1])[:1] in b"01234567" or len(code) > 1:
        return bytes([int(code.lstrip(b"x"), 16 if code[:1] == b"x" else 8) & 0xFF])
    return _UNESCAPED.get(code, found[0])


def _written(keyword: str, text: str) -> str:
    """A text of several lines has a string for each, after an empty one, as gettext writes it."""
    lines = [line.translate(_ESCAPED) for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return f"{keyword} " + "\n".join(f'"{line}"' for line in [""] * (len(lines) > 1) + lines)
