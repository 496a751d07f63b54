"""Reading lines as they arrive, in bounded memory."""

import codecs
from collections.abc import Iterator
from functools import partial
from typing import Any

from repass.data import limits
from repass.data.encodings import marked_encoding, named_encoding, undecodable
from repass.data.files import PathLike, clean_text, line_too_long, open_bytes, split_lines

_CHUNK = 1 << 18


def decoded(
    stream: Any, path: PathLike, encoding: str | None = None, size: int = 0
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


def stream_lines(path: PathLike) -> Iterator[list[str]]:
    """The lines of `read_lines` in batches."""
    held: list[str] = []  # the start of a line
    done = 0
    with open_bytes(path) as stream:
        for text in decoded(stream, path):
            if end := text.rfind("\n") + 1:
                lines = split_lines(clean_text("".join([*held, text[:end]]), path, done))
                held, done = [], done + len(lines)
                yield lines
            held.append(text[end:])
            if sum(map(len, held)) > limits.LINE_BYTES:
                raise line_too_long(path, done + 1)
    yield split_lines(clean_text("".join(held), path, done))
