"""What one system writes as one word and another as several: "long-term", "Q1", "we're".

Aligned word by word, their votes would split, and could give "long-term term". So the several words
become one unit with the key of the one, and the vote on spelling then chooses between them.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from repass.combine.bits import HASH_MULTIPLIER
from repass.data.arrays import Ints, offsets_of
from repass.data.figures.finding import find_figures, is_number
from repass.data.language import Language
from repass.data.units import COMPOUND, FIGURE, MARK, PROTECTED, UNSPACED
from repass.data.words import Words, join_rows

Hashes = NDArray[np.uint64]

_LONGEST = 5  # rows, as in: U . S . A
_BASE, _MIX = 1_000_003, np.uint64(HASH_MULTIPLIER)
_JOINT = re.compile(r"(?<!\d)[-.]|[-.](?!\d)")


def join_compounds(words: Words, segments: Ints, models: tuple[Words, Ints] | None = None) -> Words:
    """Join rows that spell a word which the segment has whole, beside one of the same neighbours.

    `segments` has each text's segment. The whole words are sought in `models`, if it is given.
    """
    names = [_closed(name, words.language) for name in words.key_names]
    numbers = {name: number for number, name in enumerate(words.key_names)}
    keys = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
    keys = np.where(words.flags & (MARK | PROTECTED | FIGURE), words.keys, keys[words.keys])
    known = next(_runs(*(models or (words, segments))))[2].ravel()
    ends, sieve = np.zeros(len(keys), np.int64), np.zeros(1 << 24, bool)
    sieve[known >> 40] = True  # spares most of the slow searches
    known = np.sort(known)
    for size, starts, hashes in islice(_runs(words, segments), 1, _LONGEST):
        found = sieve[hashes >> 40]
        found[found] = (
            known[np.searchsorted(known, hashes[found]) % max(1, len(known))] == hashes[found]
        )
        ends[starts[found.any(axis=0)]] = starts[found.any(axis=0)] + size
    spans = [(0, 0)]
    for start in np.flatnonzero(ends).tolist():
        spans += [(start, int(ends[start]))] * (start >= spans[-1][1])
    joined = ["".join(names[key] for key in words.keys[start:end]) for start, end in spans[1:]]
    starts, ends = np.array(spans)[1:].T
    words = replace(words, keys=keys, key_names=list(numbers))
    return join_rows(words, starts, ends, joined, COMPOUND)


@lru_cache(1 << 17)
def _closed(key: str, language: Language) -> str:
    """A key without hyphens and dots, with numbers as values and contractions expanded."""
    if in_full := language.word_lists.in_full:
        key = re.sub(rf"(?:{'|'.join(in_full)})\b", lambda found: in_full[found[0]], key)
    parts = _JOINT.split(key)
    for at, part in enumerate(parts):
        if is_number(part) and (part.isalpha() or len(parts) > 1):
            parts[at] = next((f.key for f in find_figures((part,), (True,), language)), part)
    return "".join(parts)


def _runs(words: Words, segments: Ints) -> Iterator[tuple[int, Ints, Hashes]]:
    """For each size from 1, where the runs of so many rows start that could be one word. Each has
    two hashes of its letters and its segment: with the unit before it, and with that after it."""
    names = [_closed(name, words.language) for name in words.key_names]
    table = [(_hash(name), pow(_BASE, len(name), 1 << 64), len(name)) for name in names]
    letters, shifts, lengths = np.array(table, np.uint64).reshape(-1, 3)[words.keys].T
    mark, text = words.flags & MARK > 0, np.append(words.text_of, -1)
    # The only marks inside a word are those of initials, as in "U. S".
    initial = (lengths == 1) & (words.flags & FIGURE == 0)
    joint = (lengths == 0) & np.roll(initial, 1) & np.roll(initial, -1)
    fits = np.append((words.flags & (PROTECTED | UNSPACED) == 0) & (~mark | joint), False)
    units, seen = np.append(np.flatnonzero(~mark), -1), offsets_of(~mark)
    starts = np.flatnonzero(fits[:-1] & ~mark)
    hashes = np.zeros(len(starts), np.uint64)
    for size in count(1):
        going = fits[starts + size - 1] & (text[starts + size - 1] == text[starts])
        starts = starts[going]
        hashes = hashes[going] * shifts[starts + size - 1] + letters[starts + size - 1]
        whole = (hashes * _MIX + segments[text[starts]].astype(np.uint64)) * _MIX
        beside = units[[seen[starts] - 1, seen[starts + size]]]
        left, right = letters[beside] * (text[beside] == text[starts])
        ended = ~mark[starts + size - 1]
        yield size, starts[ended], np.stack([whole + left, whole * _MIX + right])[:, ended]


@lru_cache(1 << 17)
def _hash(letters: str) -> int:
    """A polynomial, so that the hash of two strings together follows from theirs."""
    return reduce(lambda total, letter: (total * _BASE + ord(letter)) % (1 << 64), letters, 0)
