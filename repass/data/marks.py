"""What a mark's neighbours show: whether a full stop ends a sentence, and a quote's side."""

from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Bools, Ids, Ints, group_of
from repass.data.units import (
    CASED,
    CLOSES,
    MARK,
    OPENS,
    PAUSE,
    QUOTES,
    STOP,
    UNSPACED,
    pair_name,
)

_DOTTED = 0.4  # an abbreviation has its full stop at least so often
_CLOSING = ("”", "’", "」", "』", "''")
_CORNERS = ("「", "」", "『", "』")  # unlike other quotes, each has the same role in every language


def flag_abbreviations(flags: Ids, spellings: Ids, names: Sequence[str], offsets: Ints) -> None:
    """A full stop is only a pause after a word like "Dr", and before one without a capital.
    It does end a sentence after a word that mostly has none."""
    if "." not in names:
        return
    inner = np.ones(len(flags) + 1, bool)
    inner[offsets] = False
    dots = np.flatnonzero(
        (spellings == names.index(".")) & (flags & CASED > 0) & inner[1:] & inner[:-1]
    )
    title = np.array([len(name) <= 3 and name.istitle() and name.isalpha() for name in names])
    goes_on = np.array([name[0].islower() or name[0].isdigit() or name == "," for name in names])
    before = spellings[dots - 1]
    usual = np.bincount(before, None, len(names)) > _DOTTED * np.bincount(
        spellings, None, len(names)
    )
    digits = np.array([len(name) * name.isdecimal() for name in names])
    usual = np.where(digits, digits <= 2, usual)  # as in "3. Mai", but not after a year
    flags[dots[usual[before] & (title[before] | goes_on[spellings[dots + 1]])]] ^= STOP | PAUSE


def flag_quotes(
    flags: Ids,
    keys: Ids,
    key_names: Sequence[str],
    spellings: Ids,
    names: Sequence[str],
    touching: Bools,
    offsets: Ints,
) -> None:
    """Set `OPENS` or `CLOSES` on each quote. `touching` rows follow another with no space."""
    rows = np.flatnonzero(np.array([name in QUOTES for name in key_names], bool)[keys])
    if not len(rows):
        return
    touching = np.append(touching, False)
    opened: set[tuple[int, int]] = set()
    for at, text in zip(rows.tolist(), group_of(offsets)[rows].tolist(), strict=True):
        quote = text, int(keys[at])
        after_text = touching[at] and not flags[at - 1] & OPENS
        before_word = touching[at + 1] and not flags[at + 1] & MARK
        if names[spellings[at]] in _CORNERS:
            closes = names[spellings[at]] in _CLOSING
        elif after_text != before_word and not (touching[at] and flags[at - 1] & UNSPACED):
            closes = after_text and (quote in opened or key_names[keys[at - 1]] != ":")
        else:
            closes = names[spellings[at]] in _CLOSING or quote in opened
        flags[at] |= CLOSES if closes else OPENS
        (opened.discard if closes else opened.add)(quote)


def find_partners(flags: Ids, keys: Ids, key_names: Sequence[str], offsets: Ints) -> Ints:
    """For each row, the other half of its pair in the same text, or -1."""
    partners = np.full(len(flags), -1)
    rows = np.flatnonzero(flags & (OPENS | CLOSES))
    names = {key: pair_name(key_names[key]) for key in np.unique(keys[rows]).tolist()}
    texts = np.searchsorted(offsets, rows, "right").tolist()
    waiting: dict[tuple[int, str], list[int]] = {}
    for at, text, key in zip(rows.tolist(), texts, keys[rows].tolist(), strict=True):
        stack = waiting.setdefault((text, names[key]), [])
        if flags[at] & OPENS:
            stack.append(at)
        elif stack:
            partners[at] = stack.pop()
            partners[partners[at]] = at
    return partners
