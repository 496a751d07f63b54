"""Which systems write no case or punctuation, or cut words apart, and so have no vote on it."""

from typing import NamedTuple

import numpy as np

from repass.data.arrays import Bools, Floats, Ints, offsets_of
from repass.data.units import (
    CASED,
    FULL_STOP,
    IN_WORD,
    MARK,
    PROTECTED,
    SEPARATOR,
    TRADITIONAL,
    UNSPACED,
)
from repass.data.words import NO_SPACE, Words

_RARELY = 0.1  # of the highest rate among the systems
_STRETCH = 60  # so many units with no capital and no separator were left unformatted
_PATCHY, _SHORT_STRETCH = 0.2, 25  # with this share in such stretches, shorter ones count too
_LINE = 3  # units; a shorter line may be a label such as [music]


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
    # An unformatted stretch may still have "I" or "USA".
    titles = np.array([name[1:2].islower() for name in words.spelling_names], bool)[words.spellings]
    signs = capitals & titles | separators
    stretch = offsets_of(signs | ~words.follows)[1:]
    lengths = np.bincount(stretch, units)[stretch]
    shares = np.bincount(owner, units & (lengths >= _STRETCH)) / np.maximum(sizes, 1)
    unusual = (shares > 2 * shares[sizes > 0].min(initial=1)) | markless.any()
    lower = np.array([name.islower() for name in words.spelling_names], bool)[words.spellings]
    begun = np.bincount(stretch, lower & (np.roll(words.flags, 1) & FULL_STOP > 0))[stretch] > 0
    short = (shares > _PATCHY)[owner] & (begun | (lengths >= _SHORT_STRETCH))
    bare = (short | (lengths >= _STRETCH)) & unusual[owner] & ~signs
    return Unformatted(caseless[owner] | (bare & capitals.any()), markless[owner] | bare)


def with_bare_lines(found: Unformatted, words: Words, system: Ints, segment: Ints) -> Unformatted:
    """Also flag a transcript with no capital and no mark, if its system usually writes them and
    another system does so here. Whisper leaves some lines like that."""
    signs = np.bincount(words.text_of, words.flags & (CASED | SEPARATOR) > 0, len(words)) > 0
    long = np.diff(words.offsets) >= _LINE
    usually = np.bincount(system, np.where(signs, 1, -1) * long) > 0
    bare = ~signs & long & usually[system] & (np.bincount(segment, signs) > 0)[segment]
    rows = bare[words.text_of]
    return Unformatted(found.caseless | (rows & (words.flags & CASED).any()), found.markless | rows)


def segmenting_spaces(words: Words, system: Ints) -> Bools:
    """The rows whose space divides an unspaced script into words, unless all systems do that."""
    unspaced, owner = words.flags & UNSPACED > 0, system[words.text_of]
    joints = unspaced & np.roll(unspaced, 1) & words.follows & (words.flags & IN_WORD == 0)
    spaced = words.follows & (words.spaces != NO_SPACE)
    segmenting = (2 * np.bincount(owner, joints & spaced) > np.bincount(owner, joints))[owner]
    marks = words.flags & MARK > 0
    beside_marks = (unspaced & np.roll(marks, 1)) | (marks & np.roll(unspaced, 1))
    return np.asarray(spaced & (joints | beside_marks) & segmenting & (joints & ~segmenting).any())


def in_minority_script(words: Words, segment: Ints, weights: Floats) -> Bools:
    """For each text, whether it is in traditional characters and most of its segment is not, or
    the reverse. Voting on each character alone could mix the two."""
    traditional = np.bincount(words.text_of, words.flags & TRADITIONAL > 0, len(words)) > 0
    lead = np.bincount(segment, np.where(traditional, weights, -weights))
    return np.asarray(traditional != (lead[segment] > 0))
