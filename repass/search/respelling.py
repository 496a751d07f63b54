"""Giving a lattice other words."""

from collections.abc import Mapping

import numpy as np

from repass.data.arrays import offsets_of, take_groups
from repass.data.lattice.graph import Lattice


def respelled(lattice: Lattice, spellings: Mapping[str, str]) -> Lattice:
    """An arc whose word becomes several is cut into as many, of which the first has its scores."""
    each = [spellings.get(word, word).split() or [""] for word in lattice.words]
    if all(len(own) == 1 for own in each):
        return lattice.respelt(lambda word: spellings.get(word, word).strip())
    labels, offsets = take_groups(offsets_of(list(map(len, each))), lattice.labels)
    firsts, sizes = offsets[:-1], np.diff(offsets)
    targets = lattice.nodes + np.arange(len(labels))
    sources = targets - 1
    sources[firsts], targets[offsets[1:] - 1] = lattice.sources, lattice.targets
    places = np.arange(len(labels)) - firsts.repeat(sizes)
    scores = {name: column.repeat(sizes) * (places == 0) for name, column in lattice.scores.items()}
    if (times := lattice.times) is not None:
        starts, steps = times[:, 0].repeat(sizes), (np.diff(times)[:, 0] / sizes).repeat(sizes)
        times = np.stack([starts + places * steps, starts + (places + 1) * steps], axis=1)
    words = [word for own in each for word in own]
    return Lattice.from_arcs(sources, targets, labels, words, scores, times, end=lattice.nodes - 1)
