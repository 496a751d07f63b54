"""The path of a lattice that is closest to a reference."""

from collections.abc import Callable, Sequence

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Ints, offsets_of
from repass.data.lattice.graph import Lattice


def closest_text(lattice: Lattice, reference: str, split: Callable[[str], Sequence[str]]) -> str:
    """The words of a path with the fewest edits, in the units that `split` makes of a text."""
    ids: dict[str, int] = {}
    wanted = np.array([ids.setdefault(unit, len(ids)) for unit in split(reference)], np.int64)
    each = [[ids.get(unit, -1) for unit in split(word)] for word in lattice.words]
    units = np.array([unit for own in each for unit in own], np.int64)
    spans = offsets_of([*map(len, each)])
    labels = _closest(lattice.offsets, lattice.targets, lattice.labels, spans, units, wanted)
    return " ".join(lattice.words[label] for label in labels[::-1].tolist() if label)


@kernel
def _closest(
    offsets: Ints, targets: Ints, labels: Ints, spans: Ints, units: Ints, wanted: Ints
) -> Ints:
    """The path's labels, last first. A cell is a node and how much of `wanted` comes before it."""
    nodes, width = len(offsets) - 1, len(wanted) + 1
    edits, came_from = np.full(nodes * width, 1 << 40), np.full(nodes * width, 0)
    came_by, row, origin = np.full(nodes * width, 0), np.full(width, 0), np.full(width, 0)
    for at in range(width):
        edits[at] = at
    for node in range(nodes):
        for arc in range(offsets[node], offsets[node + 1]):
            for at in range(width):
                row[at], origin[at] = edits[node * width + at], node * width + at
            for unit in units[spans[labels[arc]] : spans[labels[arc] + 1]]:
                for at in range(width - 1, -1, -1):
                    row[at] += 1
                    if at and row[at - 1] + (unit != wanted[at - 1]) <= row[at]:
                        row[at], origin[at] = row[at - 1] + (unit != wanted[at - 1]), origin[at - 1]
                for at in range(1, width):
                    if row[at - 1] + 1 < row[at]:
                        row[at], origin[at] = row[at - 1] + 1, origin[at - 1]
            for at in range(width):
                to = targets[arc] * width + at
                if row[at] < edits[to]:
                    edits[to], came_from[to], came_by[to] = row[at], origin[at], labels[arc]
    path, size, cell = np.full(nodes, 0), 0, nodes * width - 1
    while cell >= width:
        path[size], size, cell = came_by[cell], size + 1, came_from[cell]
    return path[:size]
