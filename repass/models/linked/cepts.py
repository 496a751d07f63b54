"""Cepts: the smallest groups of words that no link leaves, also called minimal translation units.

Lists have word links but no phrase boundaries, so these stand in for a decoder's phrases.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repass.compiled import kernel
from repass.data.arrays import Ids, Ints, group_of, offsets_of
from repass.models.linked.links import link_places
from repass.models.parallel import ParallelText

Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class CeptSide:
    """Cept c has, on one side, the words at `places[offsets[c]:offsets[c + 1]]`, left to right."""

    places: Ints
    offsets: Ints

    @classmethod
    def of(cls, cept_of: Ints) -> "CeptSide":
        linked = np.flatnonzero(cept_of >= 0)
        cepts = cept_of[linked]
        return cls(linked[np.argsort(cepts, kind="stable")], offsets_of(np.bincount(cepts)))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    def keys(self, ids: Ids, start: Keys | None = None) -> Keys:
        """A 64-bit hash of each cept's word numbers, which may go on from the other side's."""
        keys = np.zeros(len(self.offsets) - 1, np.uint64) if start is None else start.copy()
        _hash(ids[self.places].astype(np.uint64), self.offsets, keys)
        return keys


@dataclass(frozen=True)
class Cepts:
    """Pair i has cepts `offsets[i]` to `offsets[i + 1]`, in order of their first target words."""

    offsets: Ints
    source: CeptSide
    target: CeptSide

    def sum_by_pair(self, values: Ints) -> Ints:
        return np.diff(offsets_of(values)[self.offsets])


def find_cepts(text: ParallelText) -> Cepts:
    sources, targets = link_places(text)
    source_cept, target_cept = _label(sources, targets, len(text.source.ids), len(text.target.ids))
    source, target = CeptSide.of(source_cept), CeptSide.of(target_cept)
    firsts = target.places[target.offsets[:-1]]
    return Cepts(np.searchsorted(firsts, text.target.offsets), source, target)


def source_spans(text: ParallelText, cepts: Cepts) -> tuple[Ints, Ints]:
    """Each cept's first and last source position, counting the linked words of its pair only.

    A decoder's phrase takes in the unlinked words around it, so stepping over one is no jump.
    """
    places, offsets = cepts.source.places, cepts.source.offsets
    linked_before = offsets_of(np.bincount(places, minlength=len(text.source.ids)))
    starts = linked_before[text.source.offsets[group_of(cepts.offsets)]]
    first, last = places[offsets[:-1]], places[offsets[1:] - 1]
    return linked_before[first] - starts, linked_before[last] - starts


@kernel
def _label(sources: Ints, targets: Ints, source_words: int, target_words: int) -> tuple[Ints, Ints]:
    """Each word's cept, or -1. Union-find over target words, with the leftmost as the root."""
    parent = np.full(target_words, -1, np.int64)
    source_cept = np.full(source_words, -1, np.int64)  # until the end, a target word of the cept
    for link in range(len(sources)):
        source, target = sources[link], targets[link]
        if parent[target] < 0:
            parent[target] = target
        if source_cept[source] < 0:
            source_cept[source] = target
        one, other = _root(parent, target), _root(parent, source_cept[source])
        parent[max(one, other)] = min(one, other)
    target_cept, count = np.full(target_words, -1, np.int64), 0
    for target in range(target_words):
        if parent[target] == target:
            target_cept[target] = count
            count += 1
        elif parent[target] >= 0:
            target_cept[target] = target_cept[parent[target]]
    for source in range(source_words):
        if source_cept[source] >= 0:
            source_cept[source] = target_cept[source_cept[source]]
    return source_cept, target_cept


@kernel
def _root(parent: Ints, word: int) -> int:
    while parent[word] != word:
        word = parent[word]
    return word


@kernel
def _hash(words: Keys, offsets: Ints, keys: Keys) -> None:
    """Model files depend on this."""
    odd, shift = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)
    for cept in range(len(keys)):
        key = (keys[cept] + np.uint64(offsets[cept + 1] - offsets[cept])) * odd
        for at in range(offsets[cept], offsets[cept + 1]):
            key = (key ^ (key >> shift) ^ words[at]) * odd
        keys[cept] = key ^ (key >> shift)
