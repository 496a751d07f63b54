"""Texts as arrays of word numbers, the form in which compiled code works on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repass.compiled import lean_kernel
from repass.data.arrays import Ids, Ints

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint64]

_BLOCK = 1 << 11  # bytes that are searched for spaces at a time
_LF = 10
_TEXTS = 64
_IS_SPACE = np.isin(np.arange(256), list(b" \t\n\v\f\r")).astype(np.uint64)
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_MIX, _STIR = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


@dataclass(frozen=True)
class Tokens:
    """Text i is `ids[offsets[i]:offsets[i + 1]]`; `words` spells each id."""

    ids: Ids
    offsets: Ints
    words: Sequence[str]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]


def number_words(texts: Sequence[str]) -> Tokens:
    """Split at ASCII white space and number the words in order of first appearance.

    A no-break space stays inside its word, as in KenLM and Moses; `str.split` would cut there.
    """
    data = _as_lines(texts)
    buffer = np.frombuffer(data, np.uint8)
    ids, offsets = np.empty(len(data) // 2, np.int32), np.zeros(len(texts) + 1, np.int64)
    ends = np.empty(_BLOCK, np.int64)
    seen = np.empty((0, 4), np.uint64)
    state: tuple[int, ...] = (0, 0, 0, 0, 0)
    while state[0] < len(data):
        room = 4 * len(seen) or min(_BLOCK, 1 << len(ids).bit_length())
        seen.resize((room, 4), refcheck=False)
        table = np.full(4 * room, -1, np.int32)
        state = _number(buffer, ends, seen, table, ids, offsets, state)
    *_, lines, tokens, distinct = state
    if lines > len(texts):
        return number_words([text.replace("\n", " ") for text in texts])
    words = [data[start : start + size].decode() for start, size in seen[:distinct, :2].tolist()]
    ids.resize(tokens, refcheck=False)
    return Tokens(ids, offsets, words)


def _as_lines(texts: Sequence[str]) -> bytes:
    """A line for each text, and spaces so that eight bytes can be read from any word's start."""
    # One wide character slows the encoding of all that is joined with it.
    parts = ["\n".join(texts[at : at + _TEXTS]).encode() for at in range(0, len(texts), _TEXTS)]
    return b"\n".join([*parts, b" " * 8])


@lean_kernel
def _number(
    data: Bytes,
    ends: Ints,
    seen: Codes,
    table: Ids,
    ids: Ids,
    offsets: Ints,
    state: tuple[int, ...],
) -> tuple[int, ...]:
    """Go on from `state` to the end, or until `seen` may overflow. `table` comes empty.

    A row of `seen` is a word's start, size, and first and last eight bytes. Those tell most words
    apart without a loop over their letters, which would cause branch mispredictions.
    """
    at, start, line, tokens, distinct = state
    last = np.uint64(len(table) - 1)
    for word in range(distinct):
        slot = (
            _hash_word(data, int(np.int64(seen[word, 0])), int(np.int64(seen[word, 1])))[0] & last
        )
        while table[slot] >= 0:
            slot = (slot + np.uint64(1)) & last
        table[slot] = word
    while at < len(data) and distinct + min(_BLOCK, len(data) - at) // 2 < len(seen):
        for gap in range(_find_spaces(data, at, ends)):
            end = ends[gap]
            if end > start:
                code, head, tail = _hash_word(data, start, end - start)
                slot, size = code & last, np.uint64(end - start)
                while table[slot] >= 0:
                    row = np.uint64(table[slot])
                    if not (seen[row, 1] ^ size) | (seen[row, 2] ^ head) | (seen[row, 3] ^ tail):
                        inner, other = start + 8, np.int64(seen[row, 0]) - start
                        while inner < end - 8 and data[inner] == data[inner + other]:
                            inner += 1
                        if inner >= end - 8:
                            break
                    slot = (slot + np.uint64(1)) & last
                if table[slot] < 0:
                    seen[distinct, 0], seen[distinct, 1] = start, size
                    seen[distinct, 2], seen[distinct, 3] = head, tail
                    table[slot] = distinct
                    distinct += 1
                ids[np.uint64(tokens)] = table[slot]
                tokens += 1
            start = end + 1
            if data[np.uint64(end)] == _LF:
                line += 1
                offsets[min(line, len(offsets) - 1)] = tokens
        at += _BLOCK
    return at, start, line, tokens, distinct


@lean_kernel
def _find_spaces(data: Bytes, at: int, ends: Ints) -> int:
    """Put the places of the white space in the block from `at` in `ends`, and count them."""
    found = np.uint64(0)
    for place in range(at, min(at + _BLOCK, len(data))):
        ends[found] = place
        found += _IS_SPACE[data[np.uint64(place)]]
    return int(np.int64(found))


@lean_kernel
def _hash_word(data: Bytes, start: int, size: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A word's hash, and its first and last eight bytes."""
    mask = _MASKS[np.uint64(min(size, 8))]
    head, tail = _eight(data, start) & mask, _eight(data, start + max(size - 8, 0)) & mask
    code = head * _MIX + tail * _STIR
    inner = start + 8
    while inner < start + size - 8:
        code = (code ^ (code >> np.uint64(32)) ^ _eight(data, inner)) * _MIX
        inner += 8
    code = (code ^ (code >> np.uint64(32))) * _STIR
    return code >> np.uint64(32), head, tail


@lean_kernel
def _eight(data: Bytes, at: int) -> np.uint64:
    """Eight bytes as a number, which the compiler reads in one step."""
    number = np.uint64(0)
    for byte in range(8):
        number |= np.uint64(data[np.uint64(at + byte)]) << np.uint64(8 * byte)
    return number
