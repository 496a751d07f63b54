"""A prefix trie laid out in rows, in which each token attends to its ancestors alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from repass.data.arrays import Bools, Floats, Ints, offsets_of, take_groups
from repass.models.pretrained.batches import Span
from repass.models.trie import build_trie

# Attention costs more in longer rows, and shorter ones repeat more ancestors.
_WIDTH = 256


@dataclass(frozen=True)
class Row:
    """Nodes in depth-first order. The first `repeated` are ancestors that an earlier row owns."""

    nodes: Ints
    repeated: int


class Tree:
    """The spans' trie. Only nodes with children are read by the network; leaves are predicted."""

    def __init__(self, spans: Sequence[Span]) -> None:
        # Each given part is a text of the trie too, so that its total can be taken off.
        known: dict[tuple[int, ...], int] = {}
        self._given = [known.setdefault(s.tokens[: s.given], len(known)) for s in spans]
        texts = [*known, *(span.tokens for span in spans)]
        ids = np.fromiter(chain.from_iterable(texts), np.int32)
        self.trie = trie = build_trie(ids, offsets_of(list(map(len, texts))))
        self._children = offsets_of(np.bincount(trie.parent[1:], minlength=len(trie))) + 1
        inner = np.diff(self._children) > 0

        self._size = inner.astype(np.int64)  # how many inner nodes each subtree has
        least_given = trie.depth.copy()
        np.minimum.at(least_given, trie.last[len(known) :], [span.given for span in spans])
        levels = trie.levels()[1:]
        for level in reversed(levels):
            np.add.at(self._size, trie.parent[level], self._size[level].copy())
            np.minimum.at(least_given, trie.parent[level], least_given[level].copy())
        self._scored = least_given < trie.depth

        self._rank = np.zeros(len(trie), np.int64)  # among the inner nodes, depth first
        before = offsets_of(self._size)
        for level in levels:
            parents = trie.parent[level]
            elder_siblings = before[level] - before[self._children[parents]]
            self._rank[level] = self._rank[parents] + 1 + elder_siblings
        self.order = np.flatnonzero(inner)[np.argsort(self._rank[inner])][1:]

    def rows(self, longest: int, width: int = _WIDTH, ratio: int = 3) -> list[Row]:
        """Rows that own each inner node once. No node may be deeper than `longest`.

        A row ends at `width`, or later, once it is `ratio` times what the next one must repeat.
        """
        depths, rows, start = self.trie.depth[self.order].tolist(), [], 0
        while start < len(depths):
            ancestors = [self.trie.parent[self.order[start]]]
            while ancestors[-1]:
                ancestors.append(self.trie.parent[ancestors[-1]])
            repeated, end = len(ancestors) - 1, start + 1
            while end < len(depths):
                size = repeated + end - start
                if size >= longest or (size >= width and size >= ratio * depths[end]):
                    break
                end += 1
            path = np.array(ancestors[-2::-1], np.int64)
            rows.append(Row(np.concatenate((path, self.order[start:end])), repeated))
            start = end
        return rows

    def sees(self, nodes: Ints) -> Bools:
        """For rows of nodes, [row, i, j] says whether j is i or its ancestor.

        Padding is node 0, the root, which sees only padding and is seen by no other node.
        """
        rank = self._rank[nodes]
        end = rank + np.where(nodes > 0, self._size[nodes], 1)
        return np.asarray((rank[:, None] <= rank[:, :, None]) & (rank[:, :, None] < end[:, None]))

    def predicted(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The children whose probability is wanted, and where in `nodes` their parents are."""
        children, offsets = take_groups(self._children, nodes)
        wanted = self._scored[children]
        return children[wanted], np.repeat(np.arange(len(nodes)), np.diff(offsets))[wanted]

    def totals(self, values: Floats) -> Floats:
        """Each span's score, from the log probability of each node."""
        sums = self.trie.path_sums(values)
        return np.asarray(sums[-len(self._given) :] - sums[self._given])
