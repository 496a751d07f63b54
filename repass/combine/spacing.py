"""The space between two rows that may come from different texts."""

import numpy as np

from repass.data.arrays import Bools, Ids, Ints
from repass.data.units import CLOSES, MARK, OPENS, PROTECTED, SYMBOL, UNSPACED
from repass.data.words import NO_SPACE, ONE_SPACE, Words

_WORD, _GRAPHEME, _OPENING, _TRAILING = range(4)


def choose_spaces(words: Words, rows: Ints, offsets: Ints, spacers: Ints | None) -> tuple[Ids, Ids]:
    """For new texts, the space before each row and after each text.

    A space is copied from a text that has the same two neighbours, or neighbours of the same
    sorts: that of the row's spacer, its own, or that of the row before. Otherwise it is the usual.
    """
    filled = np.flatnonzero(np.diff(offsets))
    firsts, lasts = offsets[filled], offsets[filled + 1] - 1
    spaces, tails = words.spaces[rows], np.zeros(len(offsets) - 1, np.int32)
    spaces[firsts] = words.spaces[words.offsets[words.text_of[rows[firsts]]]]
    tails[filled] = words.tails[words.text_of[rows[lasts]]]
    spacers = rows if spacers is None else spacers
    joints = (rows != np.roll(rows, 1) + 1) | (spacers != rows) | ~words.follows[rows]
    joints[firsts] = False
    at = np.flatnonzero(joints)
    spaces[at] = _between(words, rows[at - 1], rows[at], spacers[at])
    return spaces, tails


def _between(words: Words, left: Ints, right: Ints, spacers: Ints) -> Ids:
    spaces, todo = np.empty(len(left), np.int32), np.arange(len(left))
    after = np.minimum(left + 1, len(words.keys) - 1)
    attempts = (_same, spacers), (_alike, spacers), (_alike, right), (_alike, after)
    for fits, models in (*attempts, (_mark_on_right, right), (_mark_on_left, after)):
        model = models[todo]
        found = words.follows[model] & fits(words, left[todo], right[todo], model)
        spaces[todo[found]], todo = words.spaces[model[found]], todo[~found]
    names = np.array(words.spelling_names, object)
    pairs = zip(
        names[words.spellings[left[todo]]], names[words.spellings[right[todo]]], strict=True
    )
    spaced = np.array([bool(words.language.space_between(*pair)) for pair in pairs], bool)
    spaced &= (_sort(words, left[todo]) != _OPENING) & (_sort(words, right[todo]) != _TRAILING)
    spaces[todo] = np.where(spaced, ONE_SPACE, NO_SPACE)
    return spaces


# Whether the space before the row `model` fits between `left` and `right`.


def _same(words: Words, left: Ints, right: Ints, model: Ints) -> Bools:
    names = words.spellings
    return np.asarray((names[model - 1] == names[left]) & (names[model] == names[right]))


def _alike(words: Words, left: Ints, right: Ints, model: Ints) -> Bools:
    one, other = _class(words, left), _class(words, right)
    alike = (_class(words, model - 1) == one) & (_class(words, model) == other)
    glued = (one == _WORD) & (other == _WORD) & (words.spaces[model] == NO_SPACE)
    return np.asarray(alike & (~glued | _same(words, left, right, model)))


def _mark_on_right(words: Words, left: Ints, right: Ints, model: Ints) -> Bools:
    own, before, sort = _sort(words, model - 1), _sort(words, left), _sort(words, right)
    trails = (sort == _TRAILING) & (own != _OPENING) & (before != _OPENING)
    return np.asarray(trails | ((sort == _OPENING) & (own == before) & (before < _OPENING)))


def _mark_on_left(words: Words, left: Ints, right: Ints, model: Ints) -> Bools:
    trails = _sort(words, model) == _TRAILING, _sort(words, right) == _TRAILING
    return np.asarray((_sort(words, left) >= _OPENING) & (trails[0] == trails[1]) & (model > left))


def _sort(words: Words, rows: Ints) -> Ints:
    flags = words.flags[rows]
    tests = [flags & OPENS > 0, flags & (MARK | CLOSES) > 0, flags & UNSPACED > 0]
    return np.select(tests, [_OPENING, _TRAILING, _GRAPHEME], _WORD)


def _class(words: Words, rows: Ints) -> Ints:
    """A class for spacing: all words share one, and each mark, symbol or span has its own."""
    special = words.flags[rows] & (MARK | PROTECTED | SYMBOL) > 0
    return np.asarray(
        _sort(words, rows) + 4 * special * (words.spellings[rows].astype(np.int64) + 1)
    )
