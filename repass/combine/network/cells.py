"""Views of a network for describing its arcs: by row, by neighbour and by rival."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.networks import Networks
from repass.data.arrays import Floats, Ints, group_of, take_groups

Columns = Iterator[tuple[str, NDArray[Any]]]  # named features, with a value for each arc


class Cells:
    """Every row at every slot of its segment, row by row."""

    def __init__(self, nets: Networks) -> None:
        arcs = nets.arcs
        self.slot, self.offsets = take_groups(arcs.segments, nets.votes.nbest.segment_of)
        self.row = group_of(self.offsets)
        self.arc = arcs.slots[self.slot + 1] - 1
        self.arc[self.offsets[nets.row_of] + nets.places] = arcs.of_token
        self.heard = np.ones(len(self.slot), bool)  # false where the row abstains
        rows, slots = nets.absent
        self.heard[self.offsets[rows] + slots - self.slot[self.offsets[rows]]] = False
        self._nets = nets

    def total(self, values: Floats) -> Floats:
        """For each arc, the sum over its cells."""
        return np.bincount(self.arc, values * self.heard, len(self._nets.is_word)).astype(
            np.float64
        )

    def share(self, weights: Floats) -> Floats:
        mass = self.total(weights)
        return mass / np.maximum(self._nets.sum_slots(mass), 1e-30)

    def mean(self, values: NDArray[Any], weights: Floats) -> Floats:
        return self.total(values * weights) / np.maximum(self.total(weights), 1e-30)

    def most(self, values: Floats) -> Floats:
        tops = np.full(len(self._nets.is_word), -np.inf)
        np.maximum.at(tops, self.arc, values)
        return tops


def around(values: NDArray[Any], offsets: Ints, before: int, after: int) -> Floats:
    """The sum of each value's neighbours within its group, without the value itself."""
    group, at = group_of(offsets), np.arange(len(values))
    sums = np.r_[0.0, np.cumsum(values)]
    low = np.maximum(at - before, offsets[group])
    high = np.minimum(at + after + 1, offsets[group + 1])
    return np.asarray(sums[high] - sums[low] - values)


def rivals(nets: Networks, shares: Floats) -> Ints:
    """For each arc, the best other one of its slot, or itself if there is none."""
    best = nets.best_arcs(shares)
    rest = shares.copy()
    rest[best] = -1
    rival = best[nets.arcs.slot]
    rival[best] = nets.best_arcs(rest)
    return rival


def neighbors(nets: Networks, best: Ints, step: int) -> Ints:
    """For each arc, the word arc of a path that is `step` words from its slot, or -1."""
    said = np.flatnonzero(nets.is_word[best])
    slot = nets.arcs.slot
    at = np.searchsorted(said, slot, "right" if step > 0 else "left") + step - (step > 0)
    found = np.r_[best[said], -1][np.where((at >= 0) & (at < len(said)), at, -1)]
    return np.where((found >= 0) & (nets.segment_of[found] == nets.segment_of), found, -1)
