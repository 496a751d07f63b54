"""Where a path may switch from one hypothesis to another.

A switch at any slot could print half a Chinese word, "5 € Euro", or a translation without its verb.
So a path is replaced by the nearest path that switches only at safe points.
"""

import numpy as np

from repass.combine.network.gaps import Tokens
from repass.combine.network.paths import Graph
from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, Ints
from repass.data.units import COMPOUND, FIGURE, IN_WORD

_WHOLE = FIGURE | COMPOUND  # one unit, for which another hypothesis may have several words
_REACH = 3  # so many empty slots beside a figure may stand for the words of its scale and unit
_CHANGE = 0.1  # the least cost of leaving the path in a slot


@kernel
def constrain_switches(
    graph: Graph, tokens: Tokens, flags: Ids, translations: bool, arcs: Ints, segments: Ints
) -> None:
    """Change `arcs`, which has an arc for each slot of each path. Path p is in `segments[p]`.

    No change falls inside a word of an unspaced script. Beside a figure or a compound, and
    everywhere in `translations`, a path changes only at a token that both hypotheses have. So each
    two neighbours there were neighbours in some hypothesis.
    """
    done, ready = 0, -1
    cells = held = np.empty((0, 0), np.int64)
    locked = np.empty((0, 0), np.bool_)
    for segment in segments:
        offsets = tokens.offsets[tokens.segments[segment] : tokens.segments[segment + 1] + 1]
        low, size = graph.slots[segment], graph.slots[segment + 1] - graph.slots[segment]
        if translations or (flags[offsets[0] : offsets[-1]] & (_WHOLE | IN_WORD)).any():
            if segment != ready:
                cells, held = _cells(graph.arcs[low : low + size + 1], low, tokens, offsets)
                locked, ready = _locks(held, flags) | translations, segment
            path = arcs[done : done + size]
            _nearest(cells, held, locked, offsets, flags, translations, graph.scores, path)
        done += size


@kernel
def _cells(slots: Ints, low: int, tokens: Tokens, offsets: Ints) -> tuple[Ints, Ints]:
    """For each slot and hypothesis of a segment, the arc; and the token, or -1."""
    held = np.full((len(slots) - 1, len(offsets) - 1), -1)
    cells = np.empty_like(held)
    for slot in range(len(held)):
        cells[slot] = slots[slot + 1] - 1  # the gap's arc
    for row in range(len(offsets) - 1):
        for token in range(offsets[row], offsets[row + 1]):
            slot = tokens.slots[token] - low
            cells[slot, row], held[slot, row] = tokens.arcs[token], token
    return cells, held


@kernel
def _locks(held: Ints, flags: Ids) -> Bools:
    """For each slot and hypothesis, whether switching to or from it before that slot is barred."""
    size, rows = held.shape
    locked = np.zeros((size + 1, rows), np.bool_)
    for row in range(rows):
        last = -1
        for slot in range(size + 1):
            if slot < size and held[slot, row] < 0:
                continue
            own = flags[held[slot, row]] if slot < size else 0
            if own & IN_WORD:
                locked[last + 1 : slot + 1, row] = True
            if own & _WHOLE:
                locked[max(last + 1, slot - _REACH + 1) : slot + 1, row] = True
            if last >= 0 and flags[held[last, row]] & _WHOLE:
                locked[last + 1 : min(slot, last + _REACH) + 1, row] = True
            last = slot
    return locked


@kernel
def _nearest(
    cells: Ints,
    held: Ints,
    locked: Bools,
    offsets: Ints,
    flags: Ids,
    translations: bool,
    scores: Floats,
    path: Ints,
) -> None:
    """Viterbi search with a state for each hypothesis."""
    size, rows = cells.shape
    costs, before, came = np.zeros(rows), np.zeros(rows), np.empty((size, rows), np.int64)
    following = offsets[:-1].copy()  # each hypothesis's next token, in its own order
    for slot in range(size):
        free = -1
        for row in range(rows):
            before[row], token = costs[row], held[slot, row]
            if token >= 0:  # reordering may have put it after a token that it did not follow
                before[row] = before[row] if token == following[row] else np.inf
                following[row] = token + 1
            if not locked[slot, row] and (free < 0 or before[row] < before[free]):
                free = row
        for row in range(rows):
            best = row if locked[slot, row] or before[row] <= before[free] else free
            if held[slot, row] >= 0 and (translations or flags[held[slot, row]] & _WHOLE):
                for other in range(rows):
                    if cells[slot, other] == cells[slot, row] and before[other] < before[best]:
                        best = other
            came[slot, row], costs[row] = best, before[best]
            if cells[slot, row] != path[slot]:
                costs[row] += _CHANGE + max(0.0, scores[path[slot]] - scores[cells[slot, row]])
    row = int(np.where(following == offsets[1:], costs, np.inf).argmin())
    for slot in range(size - 1, -1, -1):
        path[slot], row = cells[slot, row], came[slot, row]
