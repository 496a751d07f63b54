"""Merging and pruning hypotheses, as every search does it."""

from collections.abc import Sequence

import numpy as np

from repass.compiled import kernel, lean_kernel
from repass.data.arrays import Floats, Ints
from repass.search.steppers import Stepper

MIX = 0x2545F4914F6CDD1D  # spreads a number over 64 bits, for hashing


def joint_keys(steppers: Sequence[Stepper], states: Ints) -> Ints:
    """For each column of states, which has a row for each feature, a 64-bit hash of their keys."""
    keys = np.zeros(states.shape[1], np.int64)
    for stepper, own in zip(steppers, states, strict=True):
        keys = (keys + stepper.keys(own)) * MIX
        keys ^= keys >> 29
    return keys


@kernel
def merged(nodes: Ints, keys: Ints, scores: Floats, beam: int, threshold: float) -> Ints:
    """For each candidate, the best one with its node and key; or -1 if it is pruned."""
    size = 2
    while size < 2 * len(nodes):
        size *= 2
    table, slots = np.full(size, -1), np.full(len(nodes), -1)
    best, leaders, end = np.full(len(nodes), -1), np.full(len(nodes), 0), 0
    while end < len(nodes):
        start, top, count = end, -np.inf, 0
        while end < len(nodes) and nodes[end] == nodes[start]:
            top, end = max(top, scores[end]), end + 1
        for row in range(start, end):
            if scores[row] >= top - threshold and scores[row] > -np.inf:
                slot = (keys[row] * MIX >> 24) & (size - 1)
                while table[slot] >= start and keys[table[slot]] != keys[row]:
                    slot = (slot + 1) & (size - 1)
                if table[slot] < start:  # free, or of an earlier node
                    table[slot], leaders[count], count = row, slot, count + 1
                elif scores[row] > scores[table[slot]]:
                    table[slot] = row
                slots[row] = slot
        if count > beam:
            _select(leaders, count, beam, table, scores)
            for at in range(beam, count):
                table[leaders[at]] = -1
        for row in range(start, end):
            if slots[row] >= 0:
                best[row] = table[slots[row]]
    return best


@lean_kernel
def _select(slots: Ints, count: int, beam: int, table: Ints, scores: Floats) -> None:
    """Hoare's selection: put the `beam` best of the first `count` slots before the others.

    Sorting takes longer to run, and numba's `partition` takes many seconds to compile.
    """
    low, high = 0, count - 1
    while low < high:
        pivot, left, right = scores[table[slots[beam]]], low, high
        while left <= right:
            while scores[table[slots[left]]] > pivot:
                left += 1
            while scores[table[slots[right]]] < pivot:
                right -= 1
            if left <= right:
                slots[left], slots[right] = slots[right], slots[left]
                left, right = left + 1, right - 1
        low, high = left if right < beam else low, right if beam < left else high
