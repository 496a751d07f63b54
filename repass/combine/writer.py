"""Rows chosen from several texts, written as one text: its pairs, marks, case and spaces."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from repass.combine.spacing import choose_spaces
from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, Ints, group_of, offsets_of
from repass.data.figures.finding import is_number
from repass.data.units import (
    CASED,
    CLOSES,
    FULL_STOP,
    MARK,
    OPENS,
    PAUSE,
    PROTECTED,
    SEPARATOR,
    STOP,
    SYMBOL,
    pair_name,
)
from repass.data.words import Words

# Where a word stands in its sentence. After an opening quote or a colon, either case is right.
START, INSIDE, EITHER = 0, 1, 2

_ELSEWHERE = 1e-2  # the weight of a spelling from another place in a sentence
_ABSTAINS = 1e-5
_DIGITS = 1.5  # "2020" wins a tie with "twenty twenty", in formatted text


class Writer:
    """Writes any sequence of the rows of `words`. A text's own rows give that text back.

    A gap keeps one comma or full stop. A quote, bracket or tag that has lost its other half is
    dropped. A word that comes to begin a sentence gets a capital, and one that no longer does is
    spelt as the texts mostly spell it elsewhere. Protected spans are never recased.

    `caseless` flags the rows whose systems write no capitals: see `formatting.find_unformatted`.
    Those of them that are `proper` names get a capital anywhere.
    """

    def __init__(
        self, words: Words, caseless: Bools | None = None, proper: Bools | None = None
    ) -> None:
        self._words = words
        self._proper = np.zeros(len(words.keys), bool) if proper is None else proper
        self._caseless = np.zeros(len(words.keys), bool) if caseless is None else caseless
        self.places = find_places(words.flags, words.offsets)
        # Where a system takes up formatting again, it begins a sentence.
        self.places[np.roll(self._caseless, 1) & ~self._caseless & words.follows] = START
        pairs = np.unique([pair_name(name) for name in words.key_names], return_inverse=True)[1]
        self._pairs = np.where(words.flags & (OPENS | CLOSES), pairs[words.keys], -1)
        self._in_digits = _notation_weights(words)
        self._firsts = words.offsets[words.text_of]
        self.names, self._recased = _recasings(words, self.places, self._caseless)

    def write(self, rows: ArrayLike, offsets: ArrayLike) -> list[str]:
        """A text for each `rows[offsets[i]:offsets[i + 1]]`."""
        return self.arrange(np.array(rows, np.int64), np.array(offsets, np.int64))[0].texts()

    def arrange(self, rows: Ints, offsets: Ints, spacers: Ints | None = None) -> tuple[Words, Ints]:
        """The new texts, and for each of their rows its place in `rows`.

        `spacers` has, for each row, another whose space should stand before it, if that fits.
        """
        words, rows = self._words, rows.copy()
        if (words.flags[rows] & (MARK | OPENS | CLOSES)).any():
            _drop_strays(rows, offsets, words.flags, self._pairs, words.partners, words.spellings)
            _drop_doubled_marks(rows, offsets, words.flags, words.keys, self._firsts)
        kept = np.flatnonzero(rows >= 0)
        rows, offsets = rows[kept], np.searchsorted(kept, offsets)
        spaces, tails = choose_spaces(
            words, rows, offsets, None if spacers is None else spacers[kept]
        )
        new = words.of_rows(rows, offsets)
        cased = np.diff(offsets_of(new.flags & CASED > 0)[offsets]) > 0
        if cased.any():
            places = find_places(new.flags, offsets)
            moved = (places != self.places[rows]) | self._caseless[rows]
            if self._caseless.any():  # transcripts, where a system may forget a sentence's capital
                moved |= (places == START) & new.follows
            at = np.flatnonzero(moved & cased[group_of(offsets)] & (new.flags & PROTECTED == 0))
            new.spellings[at] = self._spelt(rows[at], places[at])
        return replace(new, spaces=spaces, tails=tails, spelling_names=self.names), kept

    def inside(self, rows: Ints) -> Ids:
        """How the rows are spelt inside a sentence, as numbers into `names`."""
        return self._spelt(rows, np.full(len(rows), INSIDE))

    def usualness(self) -> Floats:
        """Each spelling's uses inside sentences, relative to its word's commonest casing."""
        names = self._words.spelling_names
        inside = self._words.spellings[(self.places == INSIDE) & ~self._caseless]
        uses, most = np.bincount(inside, None, len(names)) + 1.0, np.zeros(len(names))
        word = np.unique(np.array([name.lower() for name in names], object), return_inverse=True)[1]
        np.maximum.at(most, word, uses)
        return np.asarray(uses / most[word])

    def _spelt(self, rows: Ints, places: Ids) -> Ids:
        how = np.where(self._caseless[rows], 3, 0) + np.where(self._proper[rows], START, places)
        # A capital inside a sentence is the word's own, and stays.
        how[(how == INSIDE) & (self.places[rows] != START)] = EITHER
        return np.asarray(self._recased[how, self._words.spellings[rows]])

    def vote(
        self, rows: ArrayLike, offsets: ArrayLike, weights: ArrayLike, place: int = INSIDE
    ) -> Ints:
        """For each group of rows of one key, the one whose spelling has the most weight.

        Spellings from another place in a sentence barely count, and those of a system that writes
        no case only if there is no other. A quote on another side than the group's first does not
        count. No group may be empty.
        """
        words, voters = self._words, np.array(rows, np.int64)
        own = self.places[voters]
        elsewhere = (own == START) != (place == START)
        votes = np.array(weights, np.float64) * np.where(elsewhere, _ELSEWHERE, 1)
        votes *= np.where(self._caseless[voters], _ABSTAINS, 1)
        votes *= self._in_digits[words.spellings[voters]]
        partners = np.append(words.spellings + 1, 0)[words.partners[voters]]
        variants = words.spellings[voters] | partners.astype(np.int64) << 32  # a pair is one style
        sides = words.flags[voters] & (OPENS | CLOSES)
        return np.asarray(voters[_vote(np.array(offsets, np.int64), votes, variants, sides)])


def _notation_weights(words: Words) -> Floats:
    """For each spelling. Text with no case or marks keeps to words if it nearly always has them."""
    names = words.spelling_names
    digits = np.array([any(map(str.isdecimal, name)) for name in names], bool)
    if words.formatted:
        return np.where(digits & (np.array(list(map(len, names))) > 1), _DIGITS, 1.0)
    numbers = np.array(list(map(is_number, names)), bool)[words.spellings].sum()
    return np.where(digits & (4 * digits[words.spellings].sum() < numbers), _ELSEWHERE, 1.0)


def _recasings(words: Words, places: Ids, caseless: Bools) -> tuple[list[str], Ids]:
    """More spellings' names, and a table of what each spelling becomes at each place.

    Rows 0 to 2 of the table are the places. Rows 3 to 5 are the same for a system with no case,
    whose words are spelt as the other systems mostly spell them, and whose figures of
    several words are in digits if they have those.
    """
    names, language = list(words.spelling_names), words.language
    if not (words.flags & CASED).any():
        return names, np.tile(np.arange(len(names), dtype=np.int32), (6, 1))
    inside = words.spellings[(places == INSIDE) & (words.flags & CASED > 0) & ~caseless]
    uses = Counter(dict(zip(names, np.bincount(inside, None, len(names)).tolist(), strict=True)))
    commonest = {language.lower(name): name for name, n in uses.most_common()[::-1] if n}

    def capital(name: str) -> str:
        return language.capitalize(name) if name.split(" ")[0].islower() else name

    def lowered(name: str) -> str:
        lower = language.lower(name[:1]) + name[1:]
        return lower if lower in uses and uses[lower] >= uses[name] else name

    key_of = np.full(len(names), -1)
    key_of[words.spellings] = words.keys
    keys = dict(zip(names, key_of.tolist(), strict=True))
    digits = {keys[name]: name for name in commonest.values() if any(map(str.isdecimal, name))}
    usual = [
        (" " in name and digits.get(keys[name])) or commonest.get(name, name) for name in names
    ]
    table = [map(capital, names), map(lowered, names), names, map(capital, usual), usual, usual]
    numbers = {name: number for number, name in enumerate(names)}
    recased = [[numbers.setdefault(name, len(numbers)) for name in row] for row in table]
    return list(numbers), np.array(recased, np.int32)


@kernel
def find_places(flags: Ids, offsets: Ints) -> Ids:
    """For each row of some texts, `START`, `INSIDE` or `EITHER`."""
    places = np.empty(len(flags), np.int32)
    for text in range(len(offsets) - 1):
        place = START
        for at in range(offsets[text], offsets[text + 1]):
            places[at], flag = place, flags[at]
            if flag & STOP:
                place = START
            elif flag & PROTECTED and flag & (OPENS | CLOSES):
                pass
            elif flag & (CLOSES | SYMBOL):  # as in: "Why?" he said.
                place = EITHER if place == START else place
            elif flag & OPENS or (flag & PAUSE and flag & MARK):
                place = START if place == START else EITHER
            else:
                place = EITHER if flag & PAUSE else INSIDE
    return places


@kernel
def _vote(offsets: Ints, weights: Floats, variants: Ints, sides: Ids) -> Ints:
    winners = offsets[:-1].copy()
    for group in range(len(winners)):
        first, end, most = offsets[group], offsets[group + 1], -np.inf
        for at in range(first, end):
            if sides[at] != sides[first] or (
                at > first and variants[at] == variants[winners[group]]
            ):
                continue
            total, heaviest = 0.0, at
            for other in range(first, end):
                if variants[other] == variants[at] and sides[other] == sides[at]:
                    total += weights[other]
                    heaviest = other if weights[other] > weights[heaviest] else heaviest
            if total > most * (1 + 1e-9):
                winners[group], most = heaviest, total
    return winners


@kernel
def _drop_strays(
    rows: Ints, offsets: Ints, flags: Ids, pairs: Ints, partners: Ints, spellings: Ids
) -> None:
    """Put -1 for each half of a pair that has lost the other, and close a pair in its own style."""
    waiting = np.empty(len(rows), np.int64)
    for text in range(len(offsets) - 1):
        count = 0
        for at in range(offsets[text], offsets[text + 1]):
            row = rows[at]
            if flags[row] & OPENS:
                waiting[count], count = at, count + 1
            elif flags[row] & CLOSES:
                found = count - 1
                while found >= 0 and pairs[rows[waiting[found]]] != pairs[row]:
                    found -= 1
                if found < 0:
                    rows[at] = -1 if partners[row] >= 0 else row
                    continue
                own = partners[rows[waiting[found]]]
                if own >= 0 and spellings[own] != spellings[row]:
                    rows[at] = own
                count -= 1
                for later in range(found, count):
                    waiting[later] = waiting[later + 1]
        for at in waiting[:count]:
            if partners[rows[at]] >= 0:
                rows[at] = -1


@kernel
def _drop_doubled_marks(rows: Ints, offsets: Ints, flags: Ids, keys: Ids, firsts: Ints) -> None:
    """Put -1 for a mark that cannot follow the row before it, unless it did so in its own text."""
    for text in range(len(offsets) - 1):
        last = -1  # the place of the row before; closing quotes and tags do not count
        for at in range(offsets[text], offsets[text + 1]):
            row = rows[at]
            if row < 0 or flags[row] & CLOSES:
                continue
            if flags[row] & MARK and not flags[row] & OPENS:
                own = row - 1
                while own >= firsts[row] and flags[own] & CLOSES:
                    own -= 1
                key, left = (keys[rows[last]], flags[rows[last]]) if last >= 0 else (-1, OPENS)
                same = key == (keys[own] if own >= firsts[row] else -1)
                if not same or (last >= 0 and left & ~flags[own] & FULL_STOP):  # "US" is "U.S."
                    if flags[row] & STOP and left & SEPARATOR and not left & (STOP | FULL_STOP):
                        rows[last] = -1
                    elif key == keys[row] or _clashes(left, flags[row]):
                        rows[at] = -1
                        continue
            last = at


@kernel
def _clashes(left: int, mark: int) -> bool:
    """A separator cannot follow another or an opening mark, nor a full stop follow "U.S."."""
    return bool((mark & SEPARATOR and left & (SEPARATOR | OPENS)) or mark & left & FULL_STOP)
