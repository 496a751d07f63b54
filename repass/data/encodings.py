"""Text that is not UTF-8: reading it in the encoding that the user names, or saying which to."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from repass.errors import RepassError

# UTF-32's mark begins with UTF-16's, so it comes first.
_SOUNDS = (b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"NIST_1A")
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
# Each with the codec and the range of codes that hold its everyday characters and marks.
_CHINESE = {"gb18030": ("gb2312", 0xA1A1, 0xD7F9), "big5": ("big5", 0xA140, 0xC67E)}
_NAMES = {"gb18030": "GB18030 (or GBK)", "big5": "Big5", "cp1252": "Windows-1252 (or Latin-1)"}
_CHUNK = 1 << 18

named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)


@contextmanager
def reading_as(encoding: str | None) -> Iterator[None]:
    """During the block, files that are not UTF-8 are read in this encoding."""
    try:
        b"x".decode(encoding or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise RepassError(f"unknown encoding: '{encoding}'. Try gb18030, big5 or cp1252.") from None
    token = named_encoding.set(encoding or named_encoding.get())
    try:
        yield
    finally:
        named_encoding.reset(token)


def marked_encoding(start: bytes) -> str | None:
    return next((name for name, marks in _MARKS.items() if start.startswith(marks)), None)


def decode(data: bytes, path: str | os.PathLike[str]) -> str:
    """By a byte-order mark; or as UTF-8; or, failing that, in the named encoding."""
    marked, named = marked_encoding(data), named_encoding.get()
    encodings = [marked] if marked else ["utf-8", *filter(None, [named])]
    for encoding in encodings:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            failure = undecodable(error, encoding, path)
            continue
        if "\0" not in text or encoding == encodings[-1]:  # unmarked UTF-16 passes for UTF-8
            return text
    raise failure


def decoded(
    stream: Any, path: str | os.PathLike[str], encoding: str | None = None, size: int = 0
) -> Iterator[str]:
    """The text of each `size` bytes, or else of whatever has arrived. A named encoding is taken
    at its word, as what has passed cannot be read again."""
    read = partial(stream.read, size) if size else partial(stream.read1, _CHUNK)
    data = read()
    encoding = encoding or marked_encoding(data) or named_encoding.get() or "utf-8"
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    while True:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            raise undecodable(error, encoding, path, done) from None
        yield text
        if not data:
            return
        data, done = read(), done + text.count("\n")


def undecodable(
    error: UnicodeDecodeError, encoding: str, path: str | os.PathLike[str], lines_before: int = 0
) -> RepassError:
    data, at = error.object, error.start
    if not lines_before and data.startswith(_SOUNDS):
        return RepassError("this is a recording. Make a list of it with `repass decode`.", path)
    line = lines_before + data[:at].decode(encoding, "replace").count("\n") + 1
    cause = f"not {encoding.upper()} text (byte 0x{data[at]:02x})."
    advice = "Save it as UTF-8, or check it is whole."
    # Sound characters before the fault show a damaged file, rather than another encoding.
    damaged = encoding == "utf-8" and sum(byte > 127 for byte in data[:at]) > 20
    likely = _likely(data[data.rfind(b"\n", 0, at) + 1 :][:20_000])
    if not (damaged or likely == encoding.lower() or encoding in _MARKS):
        advice = (
            f"It looks like {_NAMES[likely]}: read it with --encoding {likely} "
            f'(in a pipeline file, encoding = "{likely}"), or save it as UTF-8.'
        )
    return RepassError(f"{cause} {advice}", path, line)


def _likely(sample: bytes) -> str:
    """The encoding in which most of the characters are everyday ones."""
    shares = {}
    for encoding, (codec, low, high) in _CHINESE.items():
        wide = [char for char in sample.decode(encoding, "replace") if not char.isascii()]
        codes = [int.from_bytes(char.encode(codec, "replace")) for char in wide]
        shares[encoding] = sum(low <= code <= high for code in codes) / max(len(codes), 1)
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 0.6 else "cp1252"
