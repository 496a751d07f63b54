"""Word alignment of every pair of sequences, in METEOR's stages: exact, then stem, then synonym.

METEOR searches for the alignment with the fewest chunks. This links the longest runs first.
"""

import numpy as np
from numpy.typing import NDArray

from repass.combine.memt.sequences import Sequences
from repass.compiled import kernel
from repass.data.arrays import Ids, Ints
from repass.metrics.stems_synonyms import StemsAndSynonyms

Links = NDArray[np.int16]

_EXACT, _STEM, _SYNONYM = 0, 1, 2
_NEAR = 3  # how far a lone match may be from where its neighbours' links would put it


def align(sequences: Sequences, matchers: StemsAndSynonyms) -> Links:
    """Shape [places, sequences of a piece]: the linked position in that sequence, or -1.

    A place is linked to itself, and ends to each other.
    """
    links = np.full((len(sequences.keys), np.diff(sequences.pieces).max(initial=0)), -1, np.int16)
    _align_all(sequences.keys, sequences.bounds, sequences.pieces, matchers, links)
    return links


@kernel
def _align_all(
    keys: Ids, bounds: Ints, pieces: Ints, matchers: StemsAndSynonyms, links: Links
) -> None:
    for piece in range(len(pieces) - 1):
        first = pieces[piece]
        for one in range(first, pieces[piece + 1]):
            a = keys[bounds[one] : bounds[one + 1]]
            for other in range(first, one + 1):
                b = keys[bounds[other] : bounds[other + 1]]
                forth = links[bounds[one] : bounds[one + 1], other - first]
                back = links[bounds[other] : bounds[other + 1], one - first]
                if one == other:
                    for at in range(len(a)):
                        forth[at] = at
                    continue
                forth[-1], back[-1] = len(b) - 1, len(a) - 1
                for stage in range(1 + (_SYNONYM if len(matchers.senses) else _STEM)):
                    pairs = _matches(a, b, forth, back, stage, matchers)
                    _link_runs(pairs, forth, back)
                    _link_lone(pairs, forth, back, stage == _EXACT)


@kernel
def _matches(
    a: Ids, b: Ids, forth: Links, back: Links, stage: int, matchers: StemsAndSynonyms
) -> Ints:
    """The pairs of unlinked positions whose words are alike at this stage, in order."""
    stems, senses, bounds = matchers
    pairs, count = np.empty((len(a) * len(b), 2), np.int64), 0
    for i in range(len(a)):
        for j in range(len(b) if forth[i] < 0 else 0):
            if stage == _EXACT:
                alike = a[i] == b[j]
            elif stage == _STEM or back[j] >= 0:
                alike = stems[a[i]] == stems[b[j]]
            else:
                x, y = bounds[a[i]], bounds[b[j]]
                while x < bounds[a[i] + 1] and y < bounds[b[j] + 1] and senses[x] != senses[y]:
                    x, y = (x + 1, y) if senses[x] < senses[y] else (x, y + 1)
                alike = x < bounds[a[i] + 1] and y < bounds[b[j] + 1]
            if alike and back[j] < 0:
                pairs[count, 0], pairs[count, 1] = i, j
                count += 1
    return pairs[:count]


@kernel
def _link_runs(pairs: Ints, forth: Links, back: Links) -> None:
    """Link matches that adjoin other matches or links: longest run first, then least displaced."""
    if not len(pairs):
        return
    rows, columns = len(forth), len(back)
    open_ = np.zeros((rows, columns), np.bool_)
    for at in range(len(pairs)):
        open_[pairs[at, 0], pairs[at, 1]] = True
    runs, count = np.empty((len(pairs), 3), np.int64), 0
    priorities = np.empty(len(pairs))
    for at in range(len(pairs)):
        i, j, size = pairs[at, 0], pairs[at, 1], 0
        while open_[i + size, j + size]:  # the ends are never open
            open_[i + size, j + size] = False
            size += 1
        adjoined = int(i + j == 0 or (i > 0 and j > 0 and forth[i - 1] == j - 1))
        adjoined += int(forth[i + size] == j + size)
        if size and size + adjoined > 1:
            runs[count, 0], runs[count, 1], runs[count, 2] = i, j, size
            priorities[count] = 3 * size + adjoined - abs(i / rows - j / columns)
            count += 1
    for run in np.argsort(-priorities[:count], kind="mergesort"):
        for step in range(runs[run, 2]):
            i, j = runs[run, 0] + step, runs[run, 1] + step
            if forth[i] < 0 and back[j] < 0:
                forth[i], back[j] = j, i


@kernel
def _link_lone(pairs: Ints, forth: Links, back: Links, moves: bool) -> None:
    """Link each other match that is near its place, or, if words may move, that has no rival."""
    at = 0
    while at < len(pairs):
        i, nearest, least, rivals = pairs[at, 0], -1, len(forth) + len(back), 0
        before = after = i
        while before >= 0 and forth[before] < 0:
            before -= 1
        while forth[after] < 0:
            after += 1
        early = i + (forth[before] - before if before >= 0 else 0)
        late = i + forth[after] - after
        while at < len(pairs) and pairs[at, 0] == i:
            j = pairs[at, 1]
            rivals += 1
            if back[j] < 0 and min(abs(j - early), abs(j - late)) < least:
                nearest, least = j, min(abs(j - early), abs(j - late))
            at += 1
        if forth[i] >= 0 or nearest < 0:
            continue
        if least <= _NEAR or (moves and rivals == 1 and (pairs[:, 1] == nearest).sum() == 1):
            forth[i], back[nearest] = nearest, i
