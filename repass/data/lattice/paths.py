"""A lattice's best paths with distinct words, and those paths as the rows of a list."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints, group_of, offsets_of
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.nbest import SCORE, NBest
from repass.data.word_details import DURATIONS, STARTS


def best_paths(lattice: Lattice, totals: Floats, count: int) -> tuple[Ints, Ints]:
    """Up to `count` paths, best first by the arcs' `totals`: their arcs, and offsets into those.

    Of paths with the same words only the best is given. A tie goes to the earlier arc.
    """
    return _best_paths(lattice.offsets, lattice.targets, lattice.labels, totals, count)


def as_list(
    ids: Sequence[str],
    lattices: Sequence[Lattice],
    count: int,
    weights: Mapping[str, float] | None = None,
) -> NBest:
    """The best paths, with their scores and times, in a list that carries the lattices.

    A column that a lattice lacks counts as 0 there.
    """
    names = dict.fromkeys(name for lattice in lattices for name in lattice.scores)
    columns: dict[str, list[Any]] = {name: [] for name in names}
    texts, details, sizes = list[str](), list[dict[str, Any]](), list[int]()
    for lattice in lattices:
        totals = lattice.totals(weights or {SCORE: 1.0})
        arcs, offsets = best_paths(lattice, totals, count)
        sizes.append(size := len(offsets) - 1)
        rows, worded = group_of(offsets), lattice.labels[arcs] != EMPTY
        for name, column in columns.items():
            own = lattice.scores.get(name)
            # Summed from the end, as the search does, so that the rows' totals never rise.
            values = np.zeros(len(arcs)) if own is None else own[arcs[::-1]]
            column.append(np.bincount(rows[::-1], values, size))
        spans = [*pairwise(np.searchsorted(rows[worded], np.arange(size + 1)).tolist())]
        words = [*map(lattice.words.__getitem__, lattice.labels[arcs[worded]].tolist())]
        texts += [" ".join(words[a:b]) for a, b in spans]
        if lattice.times is None or np.isnan(lattice.times[arcs[worded]]).any():
            details += [{}] * size
            continue
        start, end = lattice.times[arcs[worded]].T
        starts, lengths = start.round(3).tolist(), (end - start).round(3).tolist()
        details += [{STARTS: starts[a:b], DURATIONS: lengths[a:b]} for a, b in spans]
    return NBest(
        ids,
        offsets_of(sizes),
        texts,
        {name: np.concatenate(column) for name, column in columns.items()},
        details=details if any(details) else None,
        lattices=lattices,
    )


def relisted(nbest: NBest, count: int, weights: Mapping[str, float] | None = None) -> NBest:
    """A plain list: with other rows, if the rows are still just paths of the lattices."""
    lattices = [own for own in nbest.lattices or () if isinstance(own, Lattice)]
    same = (own.scores.keys() == nbest.features.keys() for own in lattices)
    if (count == 1 and not weights) or len(lattices) < len(nbest) or nbest.sparse or not all(same):
        return replace(nbest, lattices=None) if nbest.lattices else nbest
    paths = as_list(nbest.ids, lattices, count, weights)
    own = {"form": nbest.form, "source": nbest.source, "context": nbest.context}
    return replace(paths, **own, side_forms=nbest.side_forms, lattices=None)  # type: ignore[arg-type]


@kernel
def _best_paths(
    offsets: Ints, targets: Ints, labels: Ints, totals: Floats, count: int
) -> tuple[Ints, Ints]:
    """From the end backwards, each node keeps its `count` best distinct endings.

    That is exact: a path whose ending is not among them is beaten by `count` other texts.
    An ending is an arc and an ending of its target, and its words are known by a 64-bit hash.
    """
    nodes = len(offsets) - 1
    room = np.full(nodes + 1, 0)  # node n's endings are from room[n + 1] to room[n]
    bound = np.full(nodes, 1)
    for node in range(nodes - 2, -1, -1):
        paths = 0
        for arc in range(offsets[node], offsets[node + 1]):
            paths += bound[targets[arc]]
        bound[node] = min(paths, count)
    size = bound.sum()
    score, code = np.full(size, 0.0), np.full(size, 0)
    arc_of, rest = np.full(size, -1), np.full(size, -1)
    cursor, slots = np.full(len(targets), 0), 4 * bound.max() + 1
    seen = np.full(slots, -1)  # a hash table of endings; those of other nodes count as free
    room[nodes - 1] = size = 1
    for node in range(nodes - 2, -1, -1):
        for arc in range(offsets[node], offsets[node + 1]):
            cursor[arc] = room[targets[arc] + 1]
        while size - room[node + 1] < count:
            best, top = -1, -np.inf
            for arc in range(offsets[node], offsets[node + 1]):
                if cursor[arc] < room[targets[arc]] and totals[arc] + score[cursor[arc]] > top:
                    best, top = arc, totals[arc] + score[cursor[arc]]
            if best < 0:
                break
            key = code[cursor[best]]
            if labels[best] != EMPTY:
                key = (key + labels[best]) * 0x2545F4914F6CDD1D
                key ^= (key >> 29) & 0x7FFFFFFFF
            slot = key % slots
            while seen[slot] >= room[node + 1] and code[seen[slot]] != key:
                slot = (slot + 1) % slots
            if seen[slot] < room[node + 1]:
                score[size], code[size], arc_of[size], rest[size] = top, key, best, cursor[best]
                seen[slot], size = size, size + 1
            cursor[best] += 1
        room[node] = size
    found = room[0] - room[1]
    starts, arcs, size = np.full(found + 1, 0), np.full(0, 0), 0
    for writing in range(2):
        arcs, size = np.full(size, 0), 0
        for path in range(found):
            ending = room[1] + path
            while ending > 0:
                if writing:
                    arcs[size] = arc_of[ending]
                ending, size = rest[ending], size + 1
            starts[path + 1] = size
    return arcs, starts
