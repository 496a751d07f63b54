"""A prefix trie over id sequences, so that a model computes each shared prefix once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints, offsets_of, take_groups


@dataclass(frozen=True, eq=False)
class PrefixTrie:
    """Node 0 is the empty prefix, with parent and token -1 and depth 0.

    Nodes are numbered by depth and then by parent, so `parent` never decreases.
    """

    parent: Ints
    token: Ints
    depth: Ints
    last: Ints  # for each text, the node where it ends: 0 for an empty one

    def __len__(self) -> int:
        """The number of nodes, the root included."""
        return len(self.parent)

    def levels(self) -> list[slice]:
        """The nodes of each depth, from the root down."""
        return [slice(*span) for span in pairwise(offsets_of(np.bincount(self.depth)).tolist())]

    def paths(self) -> tuple[Ints, Ints]:
        """Each text's nodes from the root to its end, and the offsets that divide the texts."""
        offsets = offsets_of(self.depth[self.last] + 1)
        nodes = np.empty(offsets[-1], np.int64)
        _trace(self.parent, self.last, offsets, nodes)
        return nodes, offsets

    def path_sums(self, values: ArrayLike) -> Floats:
        """For each text, the sum of its nodes' values, the root's included."""
        totals = np.array(values, np.float64).reshape(len(self))
        _accumulate(totals, self.parent)
        return totals[self.last]


def build_trie(ids: ArrayLike, offsets: Ints) -> PrefixTrie:
    """One trie of all the texts, where text i is `ids[offsets[i]:offsets[i + 1]]`."""
    flat, bounds = np.array(ids, np.int32), np.array(offsets, np.int64)
    order, shared = _sort_texts(flat, bounds)
    trie = _trie_of(flat, bounds, order, shared)
    return PrefixTrie(trie.parent, trie.token, trie.depth, trie.last[np.argsort(order)])


def build_tries(ids: ArrayLike, offsets: Ints, budget: int) -> Iterator[tuple[Ints, PrefixTrie]]:
    """Tries of at most `budget` nodes below the root, each with the numbers of its texts.

    Texts that begin alike stay together. A text longer than the budget is not cut: its trie
    holds nothing but that text and its prefixes.
    """
    flat, bounds = np.array(ids, np.int32), np.array(offsets, np.int64)
    order, shared = _sort_texts(flat, bounds)
    nodes = np.cumsum(np.diff(bounds)[order] - shared)
    start = 0
    while start < len(order):
        before = nodes[start] - (bounds[order[start] + 1] - bounds[order[start]])
        end = int(np.searchsorted(nodes, max(before + budget, nodes[start]), "right"))
        shared[start] = 0
        yield order[start:end], _trie_of(flat, bounds, order[start:end], shared[start:end])
        start = end


def _sort_texts(ids: Ids, offsets: Ints) -> tuple[Ints, Ints]:
    """The texts in lexicographic order, and how many ids each shares with the one before."""
    data = ids.astype(">i4").tobytes()
    keys = [data[start:end] for start, end in pairwise((4 * offsets).tolist())]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    shared = np.zeros(len(order), np.int64)
    _count_shared(ids, offsets, order, shared)
    return order, shared


def _trie_of(ids: Ids, offsets: Ints, order: Ints, shared: Ints) -> PrefixTrie:
    positions, bounds = take_groups(offsets, order)
    lengths = np.diff(bounds)
    size = 1 + int((lengths - shared).sum())
    parent, token, depth = np.full(size, -1), np.full(size, -1), np.zeros(size, np.int64)
    last, path = np.zeros(len(order), np.int64), np.zeros(lengths.max(initial=0) + 1, np.int64)
    _insert(ids[positions], bounds, shared, path, parent, token, depth, last)
    by_depth = np.argsort(depth, kind="stable")
    number = np.full(size + 1, -1)  # the spare entry is the root's parent
    number[by_depth] = np.arange(size)
    return PrefixTrie(number[parent[by_depth]], token[by_depth], depth[by_depth], number[last])


@kernel
def _count_shared(ids: Ids, offsets: Ints, order: Ints, shared: Ints) -> None:
    for rank in range(1, len(order)):
        one, other = offsets[order[rank - 1]], offsets[order[rank]]
        most = min(offsets[order[rank - 1] + 1] - one, offsets[order[rank] + 1] - other)
        while shared[rank] < most and ids[one + shared[rank]] == ids[other + shared[rank]]:
            shared[rank] += 1


@kernel
def _insert(
    ids: Ids,
    offsets: Ints,
    shared: Ints,
    path: Ints,
    parent: Ints,
    token: Ints,
    depth: Ints,
    last: Ints,
) -> None:
    """Number the nodes depth first. `path` holds the previous text's node at each depth."""
    node = 0
    for text in range(len(shared)):
        length = offsets[text + 1] - offsets[text]
        for at in range(shared[text], length):
            node += 1
            parent[node], token[node], depth[node] = path[at], ids[offsets[text] + at], at + 1
            path[at + 1] = node
        last[text] = path[length]


@kernel
def _trace(parent: Ints, last: Ints, offsets: Ints, nodes: Ints) -> None:
    for text in range(len(last)):
        node = last[text]
        for at in range(offsets[text + 1] - 1, offsets[text] - 1, -1):
            nodes[at], node = node, parent[node]


@kernel
def _accumulate(totals: Floats, parent: Ints) -> None:
    for node in range(1, len(totals)):
        totals[node] += totals[parent[node]]
