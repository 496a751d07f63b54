"""How each cept lies in the source, seen from its neighbours in the target.

A jump is `ahead` if the later cept lies to the right in the source, and else `back`. The first and
last cepts face the ends of the sentence.
"""

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Ints, group_of
from repass.models.linked.cepts import Cepts, source_spans
from repass.models.parallel import ParallelText

# Any other jump is ahead or back, as the later of the two cepts lies right or left of the earlier.
MONOTONE, SWAP, AHEAD, BACK = range(4)


def orientations(text: ParallelText, cepts: Cepts) -> Ints:
    """[cepts, 4]: towards the previous and the next cept, then the previous and the next block."""
    first, last = source_spans(text, cepts)
    sizes, offsets = cepts.source.sizes, cepts.offsets
    before = _orient(first, last, sizes, offsets)
    # What follows a cept is what precedes it when both sentences are read backwards.
    top = (cepts.sum_by_pair(sizes) - 1)[group_of(offsets)]
    mirrored = (top - last, top - first, sizes, offsets[-1] - offsets)
    after = _orient(*(array[::-1].copy() for array in mirrored))[::-1]
    return np.column_stack([before[:, 0], after[:, 0], before[:, 1], after[:, 1]])


def distortion(text: ParallelText, cepts: Cepts) -> Ints:
    """Each pair's summed jumps from the end of one cept to the start of the next, from word 0."""
    first, last = source_spans(text, cepts)
    expected = np.roll(last + 1, 1)
    expected[cepts.offsets[:-1][np.diff(cepts.offsets) > 0]] = 0
    return cepts.sum_by_pair(np.abs(first - expected))


@kernel
def _orient(first: Ints, last: Ints, sizes: Ints, offsets: Ints) -> Ints:
    """A block is a run of cepts whose source words are a run too (Galley and Manning 2008)."""
    found = np.empty((len(first), 2), np.int64)
    for pair in range(len(offsets) - 1):
        start = offsets[pair]
        for cept in range(start, offsets[pair + 1]):
            if cept == start:
                found[cept, 0] = found[cept, 1] = MONOTONE if first[cept] == 0 else AHEAD
                continue
            low, high = first[cept - 1], last[cept - 1]
            found[cept, 0] = found[cept, 1] = _beside(low, high, first[cept], last[cept])
            words, other = sizes[cept - 1], cept - 2
            while other >= start and found[cept, 1] > SWAP:
                low, high = min(low, first[other]), max(high, last[other])
                if low < first[cept] < high:
                    break
                words, other = words + sizes[other], other - 1
                if words == high - low + 1:
                    found[cept, 1] = _beside(low, high, first[cept], last[cept])
    return found


@kernel
def _beside(low: int, high: int, first: int, last: int) -> int:
    if high + 1 == first:
        return MONOTONE
    if last + 1 == low:
        return SWAP
    return AHEAD if low < first else BACK
