"""Tokens chosen from several texts, written as one: case, spacing, pairs and quote style."""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from repass.combine.words import (
    BRACKETS,
    CASED,
    CLOSES,
    LEFT,
    MARK,
    OPENS,
    PAIRED,
    PAUSE,
    QUOTES,
    RIGHT,
    STOP,
    Words,
)
from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints, offsets_of

# Where a word stands. After an opening quote or a colon, say, either case is right.
_START, _INSIDE, _EITHER = 0, 1, 2
_PAIRS = (*QUOTES, *BRACKETS.values())
_FULL_STOP, _ABBREVIATION = -2, -3  # kinds of token, beside the numbers of `_PAIRS`
_FAINT = 1e-3


class Writer:
    """Writes any sequence of the tokens of `words`, which it knows by their positions there.

    A word that comes to begin a sentence gets a capital, if its text had any. One that no longer
    begins one is spelt as the texts mostly spell it elsewhere. A quote or bracket that has lost
    its other half is dropped. Quotes and apostrophes take the style that most texts have.
    """

    def __init__(self, words: Words) -> None:
        self._flags = words.flags
        self._places = _find_places(words.flags, words.offsets)
        names, self._spellings = _in_one_style(words)
        inner = _spelled_inside(words, names, self._spellings, self._places)
        capitals = [name[:1].title() + name[1:] if name.islower() else name for name in names]
        # The spellings come in three blocks, numbered as the places are.
        encoded = [name.encode() for name in (*capitals, *inner, *names)]
        self._letters = np.frombuffer(b"".join(encoded), np.uint8)
        self._bounds = offsets_of([len(name) for name in encoded])
        self._kinds = np.array([_kind(name) for name in words.key_names], np.int32)[words.keys]

    def write(self, tokens: ArrayLike, offsets: ArrayLike) -> list[str]:
        """A text for each `tokens[offsets[i]:offsets[i + 1]]`."""
        chosen, bounds = np.array(tokens, np.int64), np.array(offsets, np.int64)
        looks = self._flags, self._places, self._kinds, self._spellings
        data = _write(chosen, bounds, *looks, self._letters, self._bounds)
        return data.tobytes().decode().split("\n")[:-1]

    def vote(self, tokens: ArrayLike, offsets: ArrayLike, weights: ArrayLike) -> Ints:
        """For each group of tokens of one key, the one whose look has the most weight.

        The look is case and spacing. A capital at the start of a sentence barely counts, and a
        quote on another side than the group's first not at all. No group may be empty.
        """
        voters = np.array(tokens, np.int64)
        say = np.array(weights, np.float64) * np.where(self._places[voters] == _START, _FAINT, 1)
        return _vote(voters, np.array(offsets, np.int64), say, self._spellings, self._flags)


def _kind(name: str) -> int:
    if BRACKETS.get(name, name) in _PAIRS:
        return _PAIRS.index(BRACKETS.get(name, name))
    if name == ".":
        return _FULL_STOP
    return _ABBREVIATION if name.endswith(".") and name[0].isalpha() else -1


def _in_one_style(words: Words) -> tuple[list[str], Ids]:
    """The spellings' names, and each token's spelling."""
    names, spellings = list(words.spelling_names), words.spellings.copy()
    uses = np.bincount(spellings, minlength=len(names)).tolist()
    straight, curly = (
        sum(count for name, count in zip(names, uses, strict=True) if mark in name[1:])
        for mark in "'’"
    )
    old, new = "'’" if curly > straight else "’'"
    names = [name.replace(old, new) if name[1:] and name != "''" else name for name in names]
    for quote in set(QUOTES).intersection(words.key_names):
        quotes = words.keys == words.key_names.index(quote)
        sides = [quotes & (words.flags & side > 0) for side in (OPENS, CLOSES)]
        plain = np.array([name == quote for name in names])
        if 2 * plain[spellings[quotes]].sum() >= quotes.sum():
            spellings[quotes] = plain.argmax()
            continue
        for side in sides:
            if (styled := np.where(plain, 0, np.bincount(spellings[side], None, len(names)))).any():
                spellings[side] = styled.argmax()
    return names, spellings


def _spelled_inside(words: Words, names: list[str], spellings: Ids, places: Ids) -> list[str]:
    """For each spelling, what becomes of it when it moves from a sentence's start to its inside."""
    inside = spellings[(places == _INSIDE) & (words.flags & CASED > 0)]
    uses: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(inside, None, len(names)).tolist(), strict=True):
        uses[name] += count
    known = set(names)
    lowered = [name[:1].lower() + name[1:] for name in names]
    return [
        lower if lower in known and uses[lower] >= uses[name] else name
        for name, lower in zip(names, lowered, strict=True)
    ]


@kernel
def _place_after(place: int, flags: int) -> int:
    if flags & STOP:
        return _START
    if flags & CLOSES:  # as in: "Why?" he said.
        return _EITHER if place == _START else place
    if flags & OPENS or (flags & PAUSE and flags & MARK):
        return _START if place == _START else _EITHER
    return _EITHER if flags & PAUSE else _INSIDE


@kernel
def _find_places(flags: Ids, offsets: Ints) -> Ids:
    places = np.empty(len(flags), np.int32)
    for text in range(len(offsets) - 1):
        place = _START
        for at in range(offsets[text], offsets[text + 1]):
            places[at] = place
            place = _place_after(place, flags[at])
    return places


@kernel
def _vote(tokens: Ints, offsets: Ints, weights: Floats, spellings: Ids, flags: Ids) -> Ints:
    winners = np.empty(len(offsets) - 1, np.int64)
    for group in range(len(winners)):
        first, end, most = offsets[group], offsets[group + 1], -np.inf
        for at in range(first, end):
            token, total = tokens[at], 0.0
            if (flags[token] ^ flags[tokens[first]]) & (OPENS | CLOSES):
                continue
            for other in range(first, end):
                alike = not (flags[token] ^ flags[tokens[other]]) & (LEFT | RIGHT | OPENS | CLOSES)
                if alike and spellings[token] == spellings[tokens[other]]:
                    total += weights[other]
            if total > most:
                winners[group], most = token, total
    return winners


@kernel
def _drop_strays(tokens: Ints, flags: Ids, kinds: Ids, waiting: Ints, below: Ints) -> None:
    """Replace by -1 each mark that had its other half and has lost it. The rest is work space."""
    waiting[:] = -1
    for at in range(len(tokens)):
        token = tokens[at]
        if flags[token] & OPENS:
            below[at], waiting[kinds[token]] = waiting[kinds[token]], at
        elif flags[token] & CLOSES:
            if waiting[kinds[token]] >= 0:
                waiting[kinds[token]] = below[waiting[kinds[token]]]
            elif flags[token] & PAIRED:
                tokens[at] = -1
    for at in waiting:
        while at >= 0:
            if flags[tokens[at]] & PAIRED:
                tokens[at] = -1
            at = below[at]


@kernel
def _write(
    tokens: Ints,
    offsets: Ints,
    flags: Ids,
    places: Ids,
    kinds: Ids,
    spellings: Ids,
    letters: NDArray[np.uint8],
    bounds: Ints,
) -> NDArray[np.uint8]:
    """The texts in UTF-8, each ending in a line feed."""
    block, size = len(bounds) // 3, len(offsets)
    for token in tokens:  # a change of case adds at most four bytes, and a space one
        size += bounds[2 * block + spellings[token] + 1] - bounds[2 * block + spellings[token]] + 5
    data, size = np.empty(size, np.uint8), 0
    waiting, below = np.empty(len(_PAIRS), np.int64), np.empty(len(tokens), np.int64)
    for text in range(len(offsets) - 1):
        own = tokens[offsets[text] : offsets[text + 1]]
        _drop_strays(own, flags, kinds, waiting, below)
        place, last = _START, -1
        for token in own:
            if token < 0:
                continue
            if last >= 0 and not (flags[last] & RIGHT or flags[token] & LEFT):
                data[size] = 32
                size += 1
            elif last >= 0 and kinds[last] == _ABBREVIATION and kinds[token] == _FULL_STOP:
                place = _START
                continue
            moved = place != places[token] and flags[token] & CASED
            spelling = spellings[token] + block * (place if moved else _EITHER)
            for at in range(bounds[spelling], bounds[spelling + 1]):
                data[size] = letters[at]
                size += 1
            place, last = _place_after(place, flags[token]), token
        data[size] = 10
        size += 1
    return data[:size]
