"""Anchors: phrases that occur once in each of two long texts, for near-linear alignment."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Editops, Levenshtein

from repass.data.arrays import Ids, Ints

_PHRASE = 4  # words in an anchor
_LONG = 15_000  # words; fewer are aligned as quickly whole
_PIECE = 1000  # anchors between two cuts
_RUN = 8  # so many anchors in a row are no accident


def edit_operations(one: Sequence[int], other: Sequence[int]) -> Editops:
    """Levenshtein edits. Very long texts are cut at anchors, which may add a few edits."""
    if min(len(one), len(other)) < _LONG:
        return Levenshtein.editops(one, other)
    pairs = np.stack(anchors(np.array(one, np.int32), np.array(other, np.int32)), axis=1)
    cuts = pairs[_RUN:][(pairs[_RUN:] - pairs[:-_RUN] == _RUN).all(axis=1)][::_PIECE].tolist()
    edits: list[Any] = []
    for (a, c), (b, d) in pairwise([(0, 0), *cuts, (len(one), len(other))]):
        own: list[Any] = Levenshtein.editops(one[a:b], other[c:d]).as_list()
        edits += [(tag, a + here, c + there) for tag, here, there in own]
    return Editops(edits, len(one), len(other))


def anchors(one: Ids, other: Ids) -> tuple[Ints, Ints]:
    """The starts, in each text, of the longest series of anchors that is in the same order."""
    (codes, here), (other_codes, there) = _unique_phrases(one), _unique_phrases(other)
    _, ours, theirs = np.intersect1d(codes, other_codes, assume_unique=True, return_indices=True)
    order = np.argsort(here[ours])
    here, there = here[ours][order], there[theirs][order]
    kept = longest_increasing(there.tolist())
    return here[kept], there[kept]


def _unique_phrases(keys: Ids) -> tuple[Ints, Ints]:
    """Hashes of the phrases that occur once, and their places."""
    codes = np.zeros(max(0, len(keys) - _PHRASE + 1), np.int64)
    for at in range(_PHRASE):
        codes = codes * 1_000_003 + keys[at : at + len(codes)]
    distinct, places, counts = np.unique(codes, return_index=True, return_counts=True)
    return distinct[counts == 1], places[counts == 1]


def longest_increasing(values: list[int]) -> Ints:
    """The places of a longest increasing subsequence, by patience sorting."""
    tops: list[int] = []
    piles = []
    for value in values:
        pile = bisect_left(tops, value)
        tops[pile : pile + 1] = [value]
        piles.append(pile)
    kept: list[int] = []
    for place in reversed(range(len(values))):
        if piles[place] == len(tops) - 1 - len(kept):
            kept.append(place)
    return np.array(kept[::-1], np.int64)
