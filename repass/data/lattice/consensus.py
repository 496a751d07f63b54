"""Minimum Bayes risk decoding of a lattice, which also gives its confusion network.

This is the algorithm of Xu, Povey, Mangu and Zhu (2011), as in Kaldi's `lattice-mbr-decode`. It
aligns the whole lattice with a hypothesis, takes the likeliest word at each place, and repeats.
"""

from dataclasses import dataclass

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.data.lattice.graph import EMPTY, Lattice
from repass.data.lattice.paths import best_paths
from repass.errors import RepassError

_CELLS = 20_000_000  # nodes or words, times slots
_ROUNDS = 20
_INSERTION = 1 + 1e-5  # a word that has no slot costs a little more than one in an empty slot


@dataclass(frozen=True)
class Consensus:
    """A confusion network. It has a slot for each word of the best text, and one on either side."""

    labels: Ints  # each slot's best word, which is EMPTY in the slots between
    confidences: Floats  # the probability of that word, in any spelling
    posteriors: Floats  # [slots, the lattice's words]
    times: Floats  # each slot's start and end; NaN if no word there has times
    risk: float  # the expected word errors of the best text; an upper bound


def consensus(lattice: Lattice, totals: Floats, keys: Ints | None = None) -> Consensus:
    """A path's probability is in proportion to the exponential of its arcs' `totals`.

    Words with the same number in `keys` count as one, and the likeliest spelling is chosen.
    """
    keys = np.arange(len(lattice.words)) if keys is None else keys
    best = lattice.labels[best_paths(lattice, totals, 1)[0]]
    best = best[best != EMPTY]
    if (2 * len(best) + 2) * max(lattice.nodes, len(keys)) > _CELLS:
        cause = f"a lattice of {lattice.nodes} nodes and {len(best)} words is too long to align."
        raise RepassError(f"{cause} Cut the recording, or combine with --method network.")
    times = np.full((len(totals), 2), np.nan) if lattice.times is None else lattice.times.copy()
    return Consensus(
        *_consensus(
            lattice.offsets, lattice.targets, lattice.labels, totals, keys, times, keys[best]
        )
    )


@kernel
def _consensus(
    offsets: Ints,
    targets: Ints,
    labels: Ints,
    totals: Floats,
    keys: Ints,
    times: Floats,
    text: Ints,
) -> tuple[Ints, Floats, Floats, Floats, float]:
    nodes = len(offsets) - 1
    reach, shares = np.full(nodes, -np.inf), np.full(len(targets), 0.0)
    reach[0] = 0.0
    for node in range(nodes):
        for arc in range(offsets[node], offsets[node + 1]):
            shares[arc] = reach[node] + totals[arc]
            if shares[arc] > -np.inf:
                reach[targets[arc]] = np.logaddexp(reach[targets[arc]], shares[arc])
    for arc in range(len(targets)):  # its part of all that comes into its target
        shares[arc] = np.exp(shares[arc] - reach[targets[arc]]) if shares[arc] > -np.inf else 0.0
    words, mass = len(text), np.full(len(keys), 0.0)
    for _ in range(_ROUNDS):
        slots = np.full(2 * words + 2, EMPTY)  # the first is not a slot, but "before any"
        for at in range(words):
            slots[2 * at + 2] = text[at]
        posteriors, spans, risk = _align(offsets, targets, labels, shares, keys, times, slots)
        text, chosen = np.full(len(slots), EMPTY), np.full(len(slots), EMPTY)
        confidences, words, changed = np.full(len(slots), 0.0), 0, False
        for slot in range(1, len(slots)):
            mass[:] = 0.0
            for label in range(len(keys)):
                mass[keys[label]] += posteriors[slot, label]
            key, top = slots[slot], -1.0
            for other in range(len(keys)):
                key = other if mass[other] > mass[key] + 1e-9 else key
            for label in range(len(keys)):
                if keys[label] == key and posteriors[slot, label] > top:
                    chosen[slot], top = label, posteriors[slot, label]
            confidences[slot], changed = mass[key], changed or key != slots[slot]
            text[words], words = key, words + (key != EMPTY)
        if not changed:
            break
    return chosen[1:], confidences[1:], posteriors[1:], spans[1:], risk


@kernel
def _align(
    offsets: Ints,
    targets: Ints,
    labels: Ints,
    shares: Floats,
    keys: Ints,
    times: Floats,
    slots: Ints,
) -> tuple[Floats, Floats, float]:
    """Each slot's posteriors and times, and the expected edit distance."""
    nodes, width = len(offsets) - 1, len(slots)
    cost, flow = np.full((nodes, width), 0.0), np.full((nodes, width), 0.0)
    row, moves = np.full(width, 0.0), np.full(width, 0)
    for slot in range(1, width):
        cost[0, slot] = cost[0, slot - 1] + (slots[slot] != EMPTY)
    for node in range(nodes):
        for arc in range(offsets[node], offsets[node + 1]):
            _edit(cost[node], keys[labels[arc]], slots, row, moves)
            for slot in range(width):
                cost[targets[arc], slot] += shares[arc] * row[slot]
    posteriors, spans = np.full((width, len(keys)), 0.0), np.full((width, 2), 0.0)
    timed = np.full(width, 0.0)
    flow[nodes - 1, width - 1] = 1.0
    for node in range(nodes - 1, -1, -1):
        for arc in range(offsets[node], offsets[node + 1]):
            key, mass = keys[labels[arc]], 0.0
            _edit(cost[node], key, slots, row, moves)
            for slot in range(width - 1, -1, -1):
                mass += shares[arc] * flow[targets[arc], slot]
                if moves[slot] == _SKIP:
                    posteriors[slot, EMPTY] += mass
                    continue
                flow[node, slot - moves[slot]] += mass
                if moves[slot] == _FILL:
                    posteriors[slot, labels[arc]] += mass
                    if key != EMPTY and slots[slot] in (key, EMPTY) and times[arc, 0] >= 0:
                        spans[slot, 0] += mass * times[arc, 0]
                        spans[slot, 1] += mass * times[arc, 1]
                        timed[slot] += mass
                mass = 0.0
    mass = 0.0
    for slot in range(width - 1, 0, -1):
        mass += flow[0, slot]
        posteriors[slot, EMPTY] += mass
        spans[slot, 0], spans[slot, 1] = spans[slot, 0] / timed[slot], spans[slot, 1] / timed[slot]
    return posteriors, spans, cost[nodes - 1, width - 1]


_INSERT, _FILL, _SKIP = range(3)  # the arc's word has no slot; it has this one; the slot has none


@kernel
def _edit(before: Floats, key: int, slots: Ints, row: Floats, moves: Ints) -> None:
    """One row of the edit distance, for one more word."""
    insertion = _INSERTION if key != EMPTY else 0.0
    row[0], moves[0] = before[0] + insertion, _INSERT
    for slot in range(1, len(slots)):
        cost, move = before[slot - 1] + (key != slots[slot]), _FILL
        if before[slot] + insertion < cost:
            cost, move = before[slot] + insertion, _INSERT
        if row[slot - 1] + (slots[slot] != EMPTY) < cost:
            cost, move = row[slot - 1] + (slots[slot] != EMPTY), _SKIP
        row[slot], moves[slot] = cost, move
