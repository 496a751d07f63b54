"""Cutting a file's bytes into parts of whole segments."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from repass.data.encodings import decode
from repass.data.files import (
    PathLike,
    PipeCopy,
    clean_text,
    first_lines,
    is_stream,
    open_bytes,
    split_lines,
    utf8_chunks,
    whole_lines,
)
from repass.data.formats.shared.lookalikes import refuse_binary
from repass.data.formats.shared.part import Cuts
from repass.data.streaming.disk import copy_of_pipe

PART = 1 << 21  # bytes; a part ends at the first new segment after so many
_SAMPLE = 200  # lines


@dataclass(frozen=True)
class Block:
    """Whole lines in UTF-8, not yet checked."""

    data: bytes
    before: int  # lines of the file
    count: int  # line ends in it

    @classmethod
    def of(cls, data: bytes, before: int) -> "Block":
        return cls(data, before, int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)))

    @classmethod
    def joining(cls, blocks: Sequence["Block"]) -> "Block":
        data = b"".join(block.data for block in blocks)
        return cls(data, blocks[0].before, sum(block.count for block in blocks))

    @property
    def numbers(self) -> range:
        return range(self.before + 1, self.before + self.count + 1 + (self.data[-1:] != b"\n"))

    def each_line(self) -> Iterator["Block"]:
        return (Block.of(line, at) for at, line in enumerate(io.BytesIO(self.data), self.before))

    def text(self, path: PathLike) -> str:
        text = "".join(decode([self.data], "utf-8", path, self.before))
        return clean_text(text, path, self.before)

    def lines(self, path: PathLike) -> list[str]:
        return split_lines(self.text(path))


@dataclass(frozen=True)
class Head:
    """The start of a file."""

    blocks: Sequence[Block]
    lines: Sequence[str]  # the first few hundred
    sample: Sequence[str]  # the first that are not blank, by which its format is judged

    @classmethod
    def of(cls, blocks: Iterator[Block], path: PathLike, filled: int = _SAMPLE) -> "Head":
        """Take blocks until they hold so many lines that are not blank."""
        taken, lines, sample = list[Block](), list[str](), list[str]()
        while len(sample) < filled and (block := next(blocks, None)):
            if not taken:
                refuse_binary(block.data, path)
            taken.append(block)
            text = block.text(path)
            lines += text.removesuffix("\n").split("\n", _SAMPLE)[: max(_SAMPLE - len(lines), 0)]
            sample += first_lines(text, _SAMPLE - len(sample))
        return cls(taken, lines, sample)


def rereadable(path: PathLike) -> PathLike:
    """A path that can be read twice: a file as it is, and a pipe with a temporary copy."""
    if isinstance(path, PipeCopy) or not is_stream(path):
        return path
    with open_bytes(path) as stream:
        return copy_of_pipe(path, whole_lines(iter(partial(stream.read, PART), b""), path))


def blocks_of(path: PathLike, size: int | None = None) -> Iterator[Block]:
    """About `size` bytes at a time; from a pipe, whatever has arrived."""
    before = 0
    for data in whole_lines(utf8_chunks(path, size or PART), path, lambda: before):  # noqa: B023
        yield (block := Block.of(data, before))
        before += block.count


def in_parts(blocks: Iterable[Block], cuts: Cuts) -> Iterator[tuple[Block, bool]]:
    """Each part, and whether it is the last. A short end joins the part before it, since too
    few lines could be read otherwise than the rest."""
    ready: Block | None = None
    held: list[Block] = []
    filled = False  # whether what is held is more than blank lines and the header
    for block in blocks:
        at = _first_cut(block, cuts, _last_line(held[-1])) if filled else None
        if at is None:
            held.append(block)
            filled = filled or bool(_last_line(block, cuts.header))
            continue
        if ready:
            yield ready, False
        end = Block.of(block.data[:at], block.before)
        ready = Block.joining([*held, end])
        held = [Block(block.data[at:], block.before + end.count, block.count - end.count)]
    if ready and sum(len(block.data) for block in held) < len(ready.data) // 2:
        held.insert(0, ready)
    elif ready:
        yield ready, False
    yield Block.joining(held), True


def _last_line(block: Block, header: int = 0) -> str:
    """The block's last line; empty if that is blank or part of the header."""
    line = block.data[block.data.rfind(b"\n", 0, -1) + 1 :]
    return _text(line) if block.before + block.count > header else ""


def _first_cut(block: Block, cuts: Cuts, earlier: str) -> int | None:
    """The place of the first line that starts a segment, given the line before the block."""
    at = 0
    for before, raw in enumerate(io.BytesIO(block.data), block.before):
        if line := _text(raw):
            if cuts.between is None or (earlier and cuts.between(earlier, line, before)):
                return at
            earlier = line
        at += len(raw)
    return None


def _text(raw: bytes) -> str:
    line = raw.decode(errors="replace").rstrip("\r\n").lstrip("\ufeff")
    return "" if line.isspace() else line
