"""A vocabulary held in three arrays, so that it is mapped from a file and never built."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from repass.compiled import lean_kernel
from repass.data.arrays import Ids, Ints, frozen
from repass.data.form import Form, Punctuation, Subwords, detect_case, has_escapes
from repass.data.tokens import Bytes

ABSENT, DAMAGED = -1, -2
_SUBWORDS: dict[Subwords, str] = {"bpe": r".@@$", "sentencepiece": r"^▁", "wordpiece": r"^##\w"}
_ENOUGH = 200  # fewer words than this say nothing about punctuation


class Vocabulary(NamedTuple):
    letters: Bytes  # word i is letters[bounds[i]:bounds[i + 1]], in UTF-8
    bounds: Ints
    slots: Ids  # an open-addressed hash table of word numbers

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        letters, bounds = _join(words)
        slots = np.full(1 << (2 * len(words)).bit_length(), ABSENT, np.int32)
        _fill(letters, bounds, slots)
        return cls(letters, bounds, frozen(slots, np.int32))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    def find(self, words: Sequence[str]) -> Ids:
        """Each word's number, or `ABSENT`, or `DAMAGED` where the arrays make no sense."""
        letters, bounds = _join(words)
        return self.find_spans(letters, bounds[:-1].copy(), bounds[1:].copy())

    def find_spans(self, data: Bytes, starts: Ints, ends: Ints) -> Ids:
        """As `find`, for words that lie in a buffer."""
        ids = np.empty(len(starts), np.int32)
        _find(self, data, starts, ends, ids)
        return ids

    def spell(self) -> list[str]:
        letters, bounds = self.letters.tobytes(), self.bounds.tolist()
        return [
            letters[bounds[i] : bounds[i + 1]].decode(errors="replace") for i in range(self.size)
        ]


def form_of_words(words: Sequence[str]) -> Form:
    """What a vocabulary shows of the form of the text that it came from."""
    joined = "\n".join(words)

    def count(pattern: str) -> int:
        return len(re.findall(pattern, joined, re.MULTILINE))

    case = detect_case(words[:: max(1, len(words) // 20_000)])
    subwords = next((n for n, mark in _SUBWORDS.items() if count(mark) * 50 > len(words)), None)
    punctuation: Punctuation | None = None
    if case and not subwords and len(words) >= _ENOUGH:
        # Full stops end abbreviations in any text, so only the other marks are evidence.
        if count(r"[^\W\d_][,?!]$") * 50 > len(words):
            punctuation = "attached"
        elif count(r"^[.,]$") == 2:
            punctuation = "split"
        elif not count(r"[,?!。，？！]|^\.$"):
            punctuation = "none"
    return Form(case, punctuation, subwords, has_escapes(joined))


def _join(words: Sequence[str]) -> tuple[Bytes, Ints]:
    encoded = [word.encode() for word in words]
    bounds = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64, len(encoded) + 1)
    bounds.flags.writeable = False
    return np.frombuffer(b"".join(encoded), np.uint8), bounds


@lean_kernel
def _hash(data: Bytes, start: int, end: int) -> int:
    """FNV-1a, folded. Model files depend on it."""
    code = 2166136261
    for at in range(start, end):
        code = ((code ^ data[at]) * 16777619) & 0xFFFFFFFF
    return code ^ (code >> 15)


@lean_kernel
def _fill(letters: Bytes, bounds: Ints, slots: Ids) -> None:
    for word in range(len(bounds) - 1):
        slot = _hash(letters, bounds[word], bounds[word + 1]) & (len(slots) - 1)
        while slots[slot] != ABSENT:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = word


@lean_kernel
def _find(vocabulary: Vocabulary, data: Bytes, starts: Ints, ends: Ints, ids: Ids) -> None:
    for row in range(len(ids)):
        ids[row] = _find_word(vocabulary, data, starts[row], ends[row] - starts[row])


@lean_kernel
def _find_word(vocabulary: Vocabulary, data: Bytes, start: int, length: int) -> int:
    letters, bounds, slots = vocabulary
    code = _hash(data, start, start + length)
    for probe in range(len(slots)):
        word: int = slots[(code + probe) & (len(slots) - 1)]
        if word == ABSENT:
            return ABSENT
        if not 0 <= word < len(bounds) - 1:
            break
        if not 0 <= bounds[word] <= bounds[word + 1] <= len(letters):
            break
        if bounds[word + 1] - bounds[word] == length:
            at = 0
            while at < length and letters[bounds[word] + at] == data[start + at]:
                at += 1
            if at == length:
                return word
    return DAMAGED
