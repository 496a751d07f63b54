"""Which systems write no case or no punctuation, and so have no vote on it."""

from typing import NamedTuple

import numpy as np

from repass.data.arrays import Bools, Floats, Ints, offsets_of
from repass.data.units import MARK, PROTECTED, SEPARATOR, TRADITIONAL
from repass.data.words import Words

_RARELY = 0.1  # of the highest rate among the systems
_STRETCH = 60  # so many units with no capital and no separator were left unformatted


class Unformatted(NamedTuple):
    """Flags for each row of some `Words`."""

    caseless: Bools
    markless: Bools


def find_unformatted(words: Words, system: Ints) -> Unformatted:
    """`system` numbers each text's system. A system is judged on all its texts together.

    One that has capitals and happens to have no marks, in a title or two, still votes on marks.
    """
    capital = np.array([name != name.lower() for name in words.spelling_names], bool)
    capitals = capital[words.spellings] & (words.flags & PROTECTED == 0)
    separators, units = words.flags & SEPARATOR > 0, words.flags & MARK == 0
    if not capitals.any() and not separators.any():
        return Unformatted(capitals, capitals)
    owner = system[words.text_of]
    sizes = np.bincount(owner, units)

    def found_and_expected(flagged: Bools) -> tuple[Floats, Floats]:
        counts = np.bincount(owner, flagged).astype(np.float64)
        return counts, sizes * counts.max() / max(1, sizes[counts.argmax()])

    found, expected = found_and_expected(capitals)
    caseless, any_capitals = found < _RARELY * expected, found > _RARELY * expected
    found, expected = found_and_expected(separators)
    markless = (found < _RARELY * expected) & (~any_capitals | (expected >= 2))
    stretch = offsets_of(capitals | separators | ~words.follows)[1:]
    bare = (np.bincount(stretch, units) >= _STRETCH)[stretch]
    shares = np.bincount(owner, bare & units) / np.maximum(sizes, 1)
    bare &= (shares > 2 * shares[sizes > 0].min(initial=1))[owner]  # not where all have it
    return Unformatted(caseless[owner] | (bare & capitals.any()), markless[owner] | bare)


def in_minority_script(words: Words, segment: Ints, weights: Floats) -> Bools:
    """For each text, whether it is in traditional characters and most of its segment is not, or
    the reverse. Voting on each character alone could mix the two."""
    traditional = np.bincount(words.text_of, words.flags & TRADITIONAL > 0, len(words)) > 0
    lead = np.bincount(segment, np.where(traditional, weights, -weights))
    return np.asarray(traditional != (lead[segment] > 0))
