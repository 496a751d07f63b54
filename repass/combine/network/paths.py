"""Searching a confusion network under an n-gram model: its best paths, and its arcs' posteriors.

Both expand a segment into a lattice whose nodes are the model's states after each slot. With no
model there is one state, and the search is exact.
"""

from typing import NamedTuple

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints
from repass.models.ngram.trie import EOS, Trie, step

_BEAM = 16  # states kept after each slot
_LN10 = np.log(10)


class Graph(NamedTuple):
    slots: Ints  # segment s has the slots from slots[s] to slots[s + 1]
    arcs: Ints  # and slot j the arcs from arcs[j] to arcs[j + 1]
    scores: Floats  # for each arc, all but the model's part


class LmArcs(NamedTuple):
    """An n-gram model, and each arc's words as that model's ids."""

    trie: Trie  # empty if there is no model
    start: int
    words: Ids
    offsets: Ints  # arc a is words[offsets[a]:offsets[a + 1]]


class _Lattice(NamedTuple):
    """Edges go slot by slot. Node 0 is the start, and the last node the end."""

    sources: Ints  # for each edge
    targets: Ints
    arcs: Ints  # -1 for the end of the sentence
    scores: Floats
    log_probs: Floats
    siblings: Ints  # an earlier edge with the same target, or -1
    best: Floats  # for each node, the score of the best path to it
    best_edge: Ints
    last_edge: Ints


def no_lm() -> LmArcs:
    ids, singles = np.zeros(0, np.int32), np.zeros(0, np.float32)
    return LmArcs(Trie(ids, singles, ids, singles, ids), 0, ids, np.zeros(0, np.int64))


@kernel
def best_paths(graph: Graph, lm_arcs: LmArcs, weight: float, size: int) -> tuple[Ints, Ids, Floats]:
    """How many paths each segment has, their arcs end to end, and their log probabilities.

    A path is an earlier one with one more edge changed, before all the changes that it had.
    """
    counts = np.zeros(len(graph.slots) - 1, np.int64)
    arcs = np.empty(size * (graph.slots[-1] - graph.slots[0]), np.int32)
    log_probs = np.zeros(size * len(counts))
    totals, plans = np.empty(size), np.empty((size, 3), np.int64)  # parent, place, new edge
    rows = written = 0
    for segment in range(len(counts)):
        lattice = _expand(graph, lm_arcs, weight, segment)
        length = graph.slots[segment + 1] - graph.slots[segment]
        paths = np.empty((size, length + 1), np.int64)
        totals[:] = -np.inf
        totals[0], plans[0, 0], plans[0, 1], plans[0, 2] = 0.0, 0, length, lattice.best_edge[-1]
        for rank in range(size):
            if totals[rank] == -np.inf:
                break
            parent, place, edge = plans[rank, 0], plans[rank, 1], plans[rank, 2]
            for at in range(length, -1, -1):
                if at > place:
                    paths[rank, at] = paths[parent, at]
                else:
                    paths[rank, at] = edge
                    if at < place or rank == 0:
                        _push_detours(lattice, edge, rank, at, totals, plans)
                    edge = lattice.best_edge[lattice.sources[edge]]
                log_probs[rows] += lattice.log_probs[paths[rank, at]]
                if at < length:
                    arcs[written + at] = lattice.arcs[paths[rank, at]]
            counts[segment] += 1
            rows, written = rows + 1, written + length
    return counts, arcs[:written], log_probs[:rows]


@kernel
def _push_detours(
    lattice: _Lattice, edge: int, rank: int, at: int, totals: Floats, plans: Ints
) -> None:
    """Put the paths that differ from this one in this edge into the sorted queue behind it."""
    node = lattice.targets[edge]
    other = lattice.last_edge[node]
    while other >= 0:
        loss = lattice.best[node] - (lattice.best[lattice.sources[other]] + lattice.scores[other])
        total, place = totals[rank] - loss, len(totals) - 1
        if other != edge and place > rank and total > totals[place]:
            while place > rank + 1 and total > totals[place - 1]:
                totals[place] = totals[place - 1]
                for field in range(3):
                    plans[place, field] = plans[place - 1, field]
                place -= 1
            totals[place] = total
            plans[place, 0], plans[place, 1], plans[place, 2] = rank, at, other
        other = lattice.siblings[other]


@kernel
def posteriors(graph: Graph, lm_arcs: LmArcs, weight: float) -> Floats:
    """Each arc's log probability over all paths, by the forward-backward algorithm."""
    result = np.full(len(graph.scores), -np.inf)
    for segment in range(len(graph.slots) - 1):
        sources, targets, arcs, scores, _, _, best, _, _ = _expand(graph, lm_arcs, weight, segment)
        forward, backward = np.full(len(best), -np.inf), np.full(len(best), -np.inf)
        forward[0] = backward[-1] = 0.0
        for edge in range(len(arcs)):
            through = forward[sources[edge]] + scores[edge]
            forward[targets[edge]] = np.logaddexp(forward[targets[edge]], through)
        for edge in range(len(arcs) - 1, -1, -1):
            through = scores[edge] + backward[targets[edge]]
            if through > -np.inf:
                backward[sources[edge]] = np.logaddexp(backward[sources[edge]], through)
                if arcs[edge] >= 0:
                    share = forward[sources[edge]] + through - forward[-1]
                    result[arcs[edge]] = np.logaddexp(result[arcs[edge]], share)
    return result


@kernel
def _expand(graph: Graph, lm_arcs: LmArcs, weight: float, segment: int) -> _Lattice:
    first, end = graph.slots[segment], graph.slots[segment + 1]
    reads = len(lm_arcs.trie.words) > 0
    room = (graph.arcs[end] - graph.arcs[first] + 1) * (_BEAM if reads else 1) + 1
    sources, targets = np.empty(room, np.int64), np.empty(room, np.int64)
    arcs, siblings = np.empty(room, np.int64), np.empty(room, np.int64)
    scores, log_probs, best = np.empty(room), np.empty(room), np.empty(room)
    states, best_edge = np.empty(room, np.int64), np.empty(room, np.int64)
    last_edge, alive = np.empty(room, np.int64), np.zeros(_BEAM, np.int64)
    states[0], best[0], best_edge[0] = lm_arcs.start, 0.0, -1
    edges, nodes, living = 0, 1, 1
    for slot in range(first, end + 1):
        layer = nodes
        low, high = (graph.arcs[slot], graph.arcs[slot + 1]) if slot < end else (-1, 0)
        for place in range(living):
            source = alive[place]
            for arc in range(low, high):
                log_prob, state = _read(lm_arcs, states[source], arc) if reads else (0.0, 0)
                score = weight * log_prob + (graph.scores[arc] if arc >= 0 else 0.0)
                node = layer
                while node < nodes and states[node] != state:
                    node += 1
                if node == nodes:
                    states[node], last_edge[node] = state, -1
                if node == nodes or best[source] + score > best[node]:
                    best[node], best_edge[node] = best[source] + score, edges
                sources[edges], targets[edges], arcs[edges] = source, node, arc
                scores[edges], log_probs[edges] = score, log_prob
                siblings[edges], last_edge[node] = last_edge[node], edges
                edges, nodes = edges + 1, max(nodes, node + 1)
        living = _prune(best, layer, nodes, alive)
    return _Lattice(
        sources, targets, arcs[:edges], scores, log_probs, siblings,
        best[:nodes], best_edge[:nodes], last_edge,
    )  # fmt: skip


@kernel
def _read(lm_arcs: LmArcs, state: int, arc: int) -> tuple[float, int]:
    if arc < 0:
        return _LN10 * step(lm_arcs.trie, state, EOS)[0], 0
    total = 0.0
    for at in range(lm_arcs.offsets[arc], lm_arcs.offsets[arc + 1]):
        log_prob, state = step(lm_arcs.trie, state, lm_arcs.words[at])
        total += log_prob
    return _LN10 * total, state


@kernel
def _prune(best: Floats, first: int, end: int, alive: Ints) -> int:
    """Fill `alive` with the best of these nodes, best first, and say how many it holds."""
    living = 0
    for node in range(first, end):
        if living < len(alive) or best[node] > best[alive[-1]]:
            living = min(living + 1, len(alive))
            place = living - 1
            while place > 0 and best[node] > best[alive[place - 1]]:
                alive[place] = alive[place - 1]
                place -= 1
            alive[place] = node
    return living
