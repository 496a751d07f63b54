"""Plain lines as they arrive, in bounded memory. For lists, see shards.py."""

from collections.abc import Iterator

from repass.data import limits
from repass.data.encodings import decoded
from repass.data.files import PathLike, clean_text, line_too_long, open_bytes, split_lines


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
