"""Plain lines as they arrive, in bounded memory. For lists, see shards.py."""

from collections.abc import Iterator

from repass.data.files import PathLike
from repass.data.streaming.cutting import blocks_of

_CHUNK = 1 << 18


def stream_lines(path: PathLike) -> Iterator[list[str]]:
    """The lines of `read_lines` in batches."""
    return (block.lines(path) for block in blocks_of(path, _CHUNK))
