"""Expanding lattices by the features' states, with beam pruning and state merging.

A hypothesis is a node of a lattice with a state of each feature. Nodes are visited by level, the
length of the longest path to them. So all the lattices advance together, and a feature is called
once for each level.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ints, offsets_of
from repass.data.lattice.graph import Lattice
from repass.search.beam import joint_keys, merged
from repass.search.steppers import Stepper

_SHOWN = 4  # a costly feature sees so many times the beam
STEPS = "\0steps"  # the column of an expanded lattice that holds the features' weighted scores


class _Edges(NamedTuple):
    """The expanded lattices' arcs. Each leaves a start, or the target of an earlier one."""

    sources: Ints
    targets: Ints
    arcs: Ints
    steps: Floats


def expand(
    lattices: Sequence[Lattice],
    steppers: Sequence[Stepper],
    weights: Mapping[str, float],
    beam: int,
    threshold: float,
) -> list[Lattice]:
    """Lattices with a node for each hypothesis that the beam kept, and one more column, `STEPS`.

    A node keeps its `beam` best hypotheses, within `threshold` of its best. Where hypotheses merge,
    the best one's states go on. Arcs on no path within `threshold` of the best path are left out.
    """
    nodes = offsets_of([each.nodes for each in lattices])
    sources = np.concatenate([e.sources + n for e, n in zip(lattices, nodes, strict=False)])
    targets = np.concatenate([e.targets + n for e, n in zip(lattices, nodes, strict=False)])
    totals, places = np.concatenate([e.totals(weights) for e in lattices]), dict[str, int]()
    labels = np.concatenate(
        [np.array([places.setdefault(w, len(places)) for w in e.words])[e.labels] for e in lattices]
    )
    search = _Search(steppers, list(places), nodes, beam, threshold)
    levels = _levels(sources, targets, nodes[-1])[targets]
    order = np.lexsort((targets, levels))
    parts = [
        search.advance(arcs, sources[arcs], targets[arcs], labels[arcs], totals[arcs])
        for arcs in np.split(order, np.flatnonzero(np.diff(levels[order])) + 1)
    ]
    edges = _Edges(*map(np.concatenate, zip(*parts, strict=True)))
    ends, first_arcs = search.first[nodes[1:] - 1], offsets_of([len(e.targets) for e in lattices])
    scores = totals[edges.arcs] + edges.steps
    kept = np.flatnonzero(_near_best(*edges[:2], scores, search.scores, ends, threshold))
    kept = kept[np.argsort(edges.arcs[kept], kind="stable")]
    bounds = np.searchsorted(edges.arcs[kept], first_arcs)
    expanded = []
    for at, lattice in enumerate(lattices):
        own = _Edges._make(column[kept[bounds[at] : bounds[at + 1]]] for column in edges)
        expanded.append(_lattice_of(own, own.arcs - first_arcs[at], lattice, at, ends[at]))
    return expanded


def _lattice_of(edges: _Edges, arcs: Ints, lattice: Lattice, start: int, end: int) -> Lattice:
    scores = {name: column[arcs] for name, column in lattice.scores.items()} | {STEPS: edges.steps}
    times = None if lattice.times is None else lattice.times[arcs]
    words = lattice.labels[arcs], lattice.words
    return Lattice.from_arcs(*edges[:2], *words, scores, times, start=start, end=end)


class _Search:
    """Node n's hypotheses are `count[n]` from `first[n]`. Hypothesis i starts lattice i."""

    def __init__(
        self,
        steppers: Sequence[Stepper],
        words: Sequence[str],
        nodes: Ints,
        beam: int,
        threshold: float,
    ) -> None:
        self._steppers, self._beam, self._threshold = steppers, beam, threshold
        self._words = [stepper.spell(words) for stepper in steppers]
        self._size = len(nodes) - 1
        self.first, self._count = np.zeros((2, nodes[-1]), np.int64)
        self.first[nodes[:-1]], self._count[nodes[:-1]] = np.arange(self._size), 1
        self._is_end = np.isin(np.arange(nodes[-1]), nodes[1:] - 1)
        self.scores = np.zeros(self._size)  # of the best path to each hypothesis
        self._states = np.array([stepper.start for stepper in steppers])

    def advance(
        self, arcs: Ints, sources: Ints, targets: Ints, labels: Ints, totals: Floats
    ) -> _Edges:
        """Follow all the arcs into some nodes. They are sorted by target."""
        counts = self._count[sources]
        rows = np.repeat(np.arange(len(arcs)), counts)
        before = (self.first[sources] - offsets_of(counts)[:-1])[rows] + np.arange(len(rows))
        states, steps = self._states[:, before], np.zeros(len(rows))
        scores, pruned = self.scores[before] + totals[rows], False
        for at, stepper in enumerate(self._steppers):
            if stepper.costly and not pruned:
                most, apart = _SHOWN * self._beam, np.arange(len(rows))
                shown = merged(targets[rows], apart, scores + steps, most, self._threshold) >= 0
                rows, before, scores, steps = (
                    rows[shown],
                    before[shown],
                    scores[shown],
                    steps[shown],
                )
                states, pruned = states[:, shown], True
            own, states[at] = stepper.step(states[at], self._words[at], labels[rows])
            if len(ended := np.flatnonzero(self._is_end[targets[rows]])):
                own[ended] += stepper.end(states[at, ended])
            steps += own
        nodes = targets[rows]
        keys = np.where(self._is_end[nodes], 0, joint_keys(self._steppers, states))
        best = merged(nodes, keys, scores := scores + steps, self._beam, self._threshold)
        is_new, kept = best == np.arange(len(rows)), np.flatnonzero(best >= 0)
        numbers = self._size + np.cumsum(is_new) - 1
        self._add(nodes[is_new], scores[is_new], states[:, is_new])
        return _Edges(before[kept], numbers[best[kept]], arcs[rows[kept]], steps[kept])

    def _add(self, nodes: Ints, scores: Floats, states: Ints) -> None:
        starts = np.flatnonzero(np.diff(nodes, prepend=-1))
        self.first[nodes[starts]] = self._size + starts
        self._count[nodes[starts]] = np.diff(starts, append=len(nodes))
        new = slice(self._size, self._size + len(nodes))
        if new.stop > len(self.scores):
            self.scores = np.pad(self.scores, (0, new.stop))
            self._states = np.pad(self._states, ((0, 0), (0, new.stop)))
        self.scores[new], self._states[:, new], self._size = scores, states, new.stop


@kernel
def _levels(sources: Ints, targets: Ints, nodes: int) -> Ints:
    levels = np.full(nodes, 0)
    for arc in range(len(sources)):
        levels[targets[arc]] = max(levels[targets[arc]], levels[sources[arc]] + 1)
    return levels


@kernel
def _near_best(
    sources: Ints, targets: Ints, scores: Floats, forward: Floats, ends: Ints, threshold: float
) -> Bools:
    """Whether each edge is on a path within `threshold` of its lattice's best."""
    backward, near = np.full(len(forward), -np.inf), np.full(len(sources), False)
    for end in ends:
        backward[end] = -forward[end]
    for edge in range(len(sources) - 1, -1, -1):
        rest = scores[edge] + backward[targets[edge]]
        backward[sources[edge]] = max(backward[sources[edge]], rest)
        near[edge] = forward[sources[edge]] + rest >= -threshold
    return near
