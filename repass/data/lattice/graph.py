"""The word lattice, and making one from arcs in any order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ints, frozen, group_of
from repass.errors import RepassError

EMPTY = 0  # the label of an arc with no word


@dataclass(frozen=True, eq=False, repr=False)
class Lattice:
    """One segment's hypotheses as a graph: immutable and columnar, with a row for each arc.

    Node 0 is the start and the last node is the only end. Every arc leads to a higher node, and
    lies on a path from start to end. Node n's arcs are `offsets[n]` to `offsets[n + 1]`.
    Scores are finite natural logs that add up along a path. `score` is the first pass's total.
    """

    offsets: Ints
    targets: Ints
    labels: Ints  # places in `words`
    words: Sequence[str]  # distinct, without spaces; `words[EMPTY]` is ""
    scores: Mapping[str, Floats]
    times: Floats | None = None  # each arc's start and end, in seconds; NaN if unknown

    def __post_init__(self) -> None:
        for name in ("offsets", "targets", "labels"):
            object.__setattr__(self, name, frozen(getattr(self, name), np.int64))
        object.__setattr__(self, "words", tuple(self.words))
        scores = {name: frozen(column, np.float64) for name, column in self.scores.items()}
        object.__setattr__(self, "scores", scores)
        if self.times is not None:
            object.__setattr__(self, "times", frozen(self.times, np.float64).reshape(-1, 2))

    @classmethod
    def from_arcs(
        cls,
        sources: ArrayLike,
        targets: ArrayLike,
        labels: ArrayLike,
        words: Sequence[str],
        scores: Mapping[str, ArrayLike],
        times: ArrayLike | None = None,
        *,
        start: int = 0,
        end: int,
    ) -> "Lattice":
        """Nodes have any numbers, and `words` may have repeats, unused words and "" anywhere.

        Arcs with a score of minus infinity go, and so do those on no path from `start` to `end`.
        """
        columns = {name: np.asarray(column, np.float64) for name, column in scores.items()}
        table = np.array([*columns.values()])
        usable = ~(table == -np.inf).any(axis=0)
        if not (np.abs(table[:, usable]) < 1e30).all():
            raise RepassError("a score is NaN, infinite or beyond 1e30")
        ends = np.concatenate([np.asarray(n, np.int64) for n in ([start, end], sources, targets)])
        if ends.min() < 0 or ends.max() > len(ends):
            ends = np.unique(ends, return_inverse=True)[1]
        fault, arcs, offsets, heads = _sorted(ends, usable)
        if fault:
            raise RepassError(_FAULTS[fault])
        used, own = np.unique(np.asarray(labels, np.int64)[arcs], return_inverse=True)
        places = {"": EMPTY}
        renamed = [places.setdefault(words[label], len(places)) for label in used.tolist()]
        return cls(
            offsets,
            heads,
            np.array(renamed, np.int64)[own],
            tuple(places),
            {name: column[arcs] for name, column in columns.items()},
            None if times is None else np.asarray(times, np.float64).reshape(-1, 2)[arcs],
        )

    def __repr__(self) -> str:
        return f"Lattice({self.nodes} nodes, {len(self.targets)} arcs, scores={list(self.scores)})"

    @property
    def nodes(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        """Roughly."""
        return self.targets.nbytes * (len(self.scores) + 5)

    @property
    def sources(self) -> Ints:
        return group_of(self.offsets)

    def respelt(self, change: Callable[[str], str]) -> "Lattice":
        """With each word changed to another, or to none."""
        places = {"": EMPTY}
        new = [places.setdefault(word and change(word), len(places)) for word in self.words]
        return replace(self, labels=np.array(new)[self.labels], words=tuple(places))

    def totals(self, weights: Mapping[str, float]) -> Floats:
        """Each arc's weighted sum. Weights for other columns are ignored."""
        total = np.zeros(len(self.targets))
        for name, column in self.scores.items():
            total += weights.get(name, 0.0) * column
        return total


_CYCLE, _NO_PATH = 1, 2
_FAULTS = {_CYCLE: "it has a cycle", _NO_PATH: "no path leads from its start to an end state"}


@kernel
def _sorted(ends: Ints, usable: Bools) -> tuple[int, Ints, Ints, Ints]:
    """Any fault; the arcs to keep, in order; their offsets; their new targets.

    `ends` holds the start, the end, each arc's source, and each arc's target. Nodes are numbered
    by a depth-first search, in the reverse of the order in which it leaves them.
    """
    count, nodes = len(usable), ends.max() + 1
    start, end, sources, targets = ends[0], ends[1], ends[2 : 2 + count], ends[2 + count :]
    first, following = np.full(nodes, -1), np.full(count, -1)  # each node's arcs, linked
    for arc in range(count - 1, -1, -1):
        if usable[arc]:
            following[arc], first[sources[arc]] = first[sources[arc]], arc
    pending, stack, left = first.copy(), np.full(nodes, start), np.full(nodes, 0)
    state = np.full(nodes, 0)  # 1 on the stack; 2 left, a dead end; 3 left, on a path
    state[start], depth, kept = 1, 0, 0
    while depth >= 0:
        node = stack[depth]
        arc = pending[node]
        if arc >= 0:
            pending[node] = following[arc]
            if state[targets[arc]] == 1:
                return _CYCLE, first, first, first
            if state[targets[arc]] == 0:
                depth += 1
                stack[depth], state[targets[arc]] = targets[arc], 1
            continue
        state[node], arc, depth = 2 + (node == end), first[node], depth - 1
        while arc >= 0:
            state[node], arc = max(state[node], state[targets[arc]]), following[arc]
        if state[node] == 3:
            left[kept], pending[node], kept = node, kept, kept + 1
    arcs, heads, offsets = np.full(count, 0), np.full(count, 0), np.full(kept + 1, 0)
    size = 0
    for place in range(kept):
        arc = first[left[kept - 1 - place]]
        while arc >= 0:
            if state[targets[arc]] == 3:
                arcs[size], heads[size], size = arc, kept - 1 - pending[targets[arc]], size + 1
            arc = following[arc]
        offsets[place + 1] = size
    return 0 if kept else _NO_PATH, arcs[:size], offsets, heads[:size]
