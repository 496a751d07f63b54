"""Where the search may switch from one input to another, and what it may put together.

A switch damages a text in two ways. The two inputs may not have said the same so far, so that
something is lost or doubled. Or words on its two sides depend on each other, as an auxiliary and
its participle do. No grammar is known here, so the inputs are the only evidence for either.

A sequence *supports* a place's word if it has the same word linked to it, and the place's phrase
if it also has the two words before. A phrase does not reach back beyond its sentence's start.
"""

from typing import NamedTuple

import numpy as np

from repass.combine.bits import HASH_MULTIPLIER, ONE, Bits, count_bits, set_bit
from repass.combine.memt.align import Links
from repass.compiled import kernel
from repass.data.arrays import Bools, Ids, Ints
from repass.data.units import FIGURE, FULL_STOP, MARK, STOP

_PHRASE = 3  # tokens; a switch needs all but the last of them in both sequences


class Switches(NamedTuple):
    """For one piece. Places with the same supporters of both kinds are of one *group*."""

    links: Links  # those along which the search may switch after a place
    groups: Ints  # for each place
    near: Bits  # for each group, those that may follow it in its sentence
    far: Bits  # and those that may follow it in a later sentence
    stops: Bools  # for each place, whether it ends a sentence
    skips: bool  # whether the search may also go on with any sequence's first unused word


def any_switches(links: Links) -> Switches:
    every, size = np.ones((1, 1), np.uint64), len(links)
    return Switches(links, np.zeros(size, np.int64), every, every, np.zeros(size, bool), True)


def supported_switches(starts: Ints, links: Links, keys: Ids, flags: Ids) -> Switches:
    """Sequence v begins at `starts[v]`, from 0. `keys` and `flags` are those of the places."""
    # The full stop of "am 12. Februar" ends no sentence.
    stops = (flags & STOP > 0) & ~((flags & FULL_STOP > 0) & (np.roll(flags, 1) & FIGURE > 0))
    anchors, words, phrases = _compare(starts, links, keys, stops)
    _drop_crossed(starts, links, flags & MARK > 0, anchors)
    codes = phrases * np.uint64(HASH_MULTIPLIER) + words
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    near, far = _compatible(words[firsts], phrases[firsts], len(starts) - 1)
    return Switches(anchors, groups, near, far, stops, False)


@kernel
def _compare(starts: Ints, links: Links, keys: Ids, stops: Bools) -> tuple[Links, Bits, Bits]:
    """The links that end a shared anchor; and each place's supporters, of its word and phrase."""
    anchors = np.full_like(links, -1)
    words, phrases = np.zeros(len(keys), np.uint64), np.zeros(len(keys), np.uint64)
    for origin in range(len(starts) - 1):
        first = starts[origin]
        for other in range(len(starts) - 1):
            run = 0  # of tokens that the two share, up to this place
            for place in range(first, starts[origin + 1]):
                link = links[place, other]
                twin = starts[other] + link
                if link < 0 or keys[twin] != keys[place]:
                    run = 0
                    continue
                if (place == first or stops[place - 1]) and (link == 0 or stops[twin - 1]):
                    run = _PHRASE
                else:
                    run = run + 1 if run and link == links[place - 1, other] + 1 else 1
                words[place] |= ONE << np.uint64(other)
                if run >= _PHRASE:
                    phrases[place] |= ONE << np.uint64(other)
                if run >= _PHRASE - 1 or stops[place]:
                    anchors[place, other] = link
    return anchors, words, phrases


@kernel
def _drop_crossed(starts: Ints, links: Links, marks: Bools, anchors: Links) -> None:
    """Drop an anchor if one sequence has a word before it that the other has after it."""
    for origin in range(len(starts) - 1):
        for other in range(len(starts) - 1):
            furthest, nearest = -1, len(links)
            for place in range(starts[origin], starts[origin + 1]):
                if anchors[place, other] < furthest:
                    anchors[place, other] = -1
                if not marks[place]:
                    furthest = max(furthest, links[place, other])
            for place in range(starts[origin + 1] - 1, starts[origin] - 1, -1):
                if anchors[place, other] > nearest:
                    anchors[place, other] = -1
                if links[place, other] >= 0 and not marks[place]:
                    nearest = min(nearest, links[place, other])


@kernel
def _compatible(words: Bits, phrases: Bits, sequences: int) -> tuple[Bits, Bits]:
    """Two phrases of a sentence need a common supporter. So do two words of a text, unless they
    have so few that chance would give them none. That keeps one gender or term throughout."""
    near = np.zeros((len(words), len(words) // 64 + 1), np.uint64)
    far, counts = near.copy(), np.array([count_bits(own) for own in words])
    for one in range(len(words)):
        for other in range(len(words)):
            if phrases[one] & phrases[other]:
                set_bit(near, one, other)
            if words[one] & words[other] or counts[one] * counts[other] < sequences:
                set_bit(far, one, other)
    return near, far
