"""The input words that emitting a word uses up, which keeps the inputs in step."""

import numpy as np

from repass.combine.bits import Bits, set_bit
from repass.combine.memt.align import Links
from repass.compiled import kernel
from repass.data.arrays import Ints


@kernel
def used_up(starts: Ints, links: Links, radius: int) -> Bits:
    """For each place of one piece, a set of its places. Sequence v begins at `starts[v]`, from 0.

    A word uses up itself and the words linked to it; the unlinked words just before those, which
    were another way to say what came before; and the words that are over `radius` behind it.
    """
    sets = np.zeros((starts[-1], starts[-1] // 64 + 1), np.uint64)
    for origin in range(len(starts) - 1):
        first, end = starts[origin], starts[origin + 1]
        for sequence in range(len(starts) - 1):
            position = -1  # where the word falls in the origin's order
            for place in range(starts[sequence], starts[sequence + 1] - 1):
                position = links[place, origin] if links[place, origin] >= 0 else position + 1
                if first + position + radius + 1 < end:
                    set_bit(sets, first + position + radius + 1, place)
        for place in range(first + 1, end):
            for at in range(sets.shape[1]):
                sets[place, at] |= sets[place - 1, at]
        for place in range(first, end - 1):
            for sequence in range(len(starts) - 1):
                if links[place, sequence] >= 0:
                    other = starts[sequence] + links[place, sequence]
                    set_bit(sets, place, other)
                    while other > starts[sequence] and links[other - 1, origin] < 0:
                        other -= 1
                        set_bit(sets, place, other)
    return sets
