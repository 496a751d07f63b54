"""What saying a word uses up in every voice. This keeps the voices in step with each other."""

import numpy as np

from repass.combine.bits import Bits, set_bit
from repass.combine.memt.align import Links
from repass.compiled import kernel
from repass.data.arrays import Ints


@kernel
def used_up(starts: Ints, links: Links, radius: int) -> Bits:
    """For each place of one piece, a set of its places. Voice v begins at `starts[v]`, from 0.

    A word uses up itself and the words linked to it; the unlinked words just before those, which
    were another way to say what came before; and the words that are over `radius` behind it.
    """
    sets = np.zeros((starts[-1], starts[-1] // 64 + 1), np.uint64)
    for speaker in range(len(starts) - 1):
        first, end = starts[speaker], starts[speaker + 1]
        for voice in range(len(starts) - 1):
            position = -1  # where the word falls in the speaker's order
            for place in range(starts[voice], starts[voice + 1] - 1):
                position = links[place, speaker] if links[place, speaker] >= 0 else position + 1
                if first + position + radius + 1 < end:
                    set_bit(sets, first + position + radius + 1, place)
        for place in range(first + 1, end):
            for at in range(sets.shape[1]):
                sets[place, at] |= sets[place - 1, at]
        for place in range(first, end - 1):
            for voice in range(len(starts) - 1):
                if links[place, voice] >= 0:
                    other = starts[voice] + links[place, voice]
                    set_bit(sets, place, other)
                    while other > starts[voice] and links[other - 1, speaker] < 0:
                        other -= 1
                        set_bit(sets, place, other)
    return sets
