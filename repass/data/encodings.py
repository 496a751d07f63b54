"""Turning bytes into text: by a byte-order mark, else as UTF-8, else in the user's `--encoding`."""

import codecs
import os
from collections.abc import Iterable, Iterator
from itertools import chain

from repass.errors import RepassError

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
_AUDIO = (b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"NIST_1A")


def check_encoding(encoding: str) -> None:
    try:
        b"x".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise RepassError(f"unknown encoding: '{encoding}'. Try gb18030, big5 or cp1252.") from None


def choose_encoding(chunks: Iterable[bytes], named: str | None, whole: bool = True) -> str:
    """The encoding of a file's bytes; or of its start, which may end inside a character."""
    rest = iter(chunks)
    first = next(rest, b"")
    marked = next((name for name, marks in _MARKS.items() if first.startswith(marks)), None)
    if marked or not named:
        return marked or "utf-8"
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:  # UTF-16 without a mark can be valid UTF-8, but then it has NUL bytes
        if all("\0" not in decoder.decode(chunk) for chunk in chain([first], rest)):
            decoder.decode(b"", final=whole)
            return "utf-8"
    except UnicodeDecodeError:
        pass
    return named


def decode(
    chunks: Iterable[bytes], encoding: str, path: str | os.PathLike[str], lines_before: int = 0
) -> Iterator[str]:
    """The text of each chunk. A character may be split between two chunks."""
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            yield (text := decoder.decode(chunk))
            lines_before += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        data, at = error.object, error.start
        if not lines_before and data.startswith(_AUDIO):
            cause = "this is a recording. Make a list of it with `repass decode`."
            raise RepassError(cause, path) from None
        cause = (
            f"not {encoding.upper()} text (byte 0x{data[at]:02x}). Name its encoding, as in "
            '--encoding gb18030 (in a pipeline file, encoding = "gb18030"), '
            "or save it as UTF-8 and check that it is whole."
        )
        line = lines_before + data[:at].decode(encoding, "replace").count("\n") + 1
        raise RepassError(cause, path, line) from None
