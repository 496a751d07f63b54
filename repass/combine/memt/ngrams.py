"""The n-grams of each piece's sequences, as a trie that the search can walk.

A text's second use of an n-gram is an *item* of its own, and so on. Counting each item once is
then the same as clipping counts, as BLEU does.
"""

from typing import NamedTuple

import numpy as np

from repass.combine.memt.sequences import Sequences
from repass.compiled import kernel
from repass.data.arrays import Ids, Ints

ORDER = 4

# An item's fields. Those that name an n-gram give its first use, and -1 for none.
KEY = 0  # of the last word
SIZE = 1  # its order
USE = 2  # how many uses of the n-gram come before this one
FIRST = 3
AGAIN = 4  # the next use
PREFIX = 5  # the n-gram without its last word
SUFFIX = 6  # and without its first
CHILD = 7  # one of the n-grams whose prefix this is; `SIBLING` leads to the others
SIBLING = 8


class Ngrams(NamedTuple):
    """Piece p has the items `bounds[p]` to `bounds[p + 1]`, which it numbers from 0.

    N-grams include the start of the text, which is item 0, and its end.
    """

    bounds: Ints
    items: Ids  # [items, fields]
    ending: Ids  # [places, ORDER]: the items that end at each place, or -1


def find_ngrams(sequences: Sequences) -> Ngrams:
    bounds = np.zeros(len(sequences.pieces), np.int64)
    items = np.empty((ORDER * len(sequences.keys), SIBLING + 1), np.int32)
    ending = np.full((len(sequences.keys), ORDER), -1, np.int32)
    _number(sequences.keys, sequences.bounds, sequences.pieces, bounds, items, ending)
    return Ngrams(bounds, items[: bounds[-1]].copy(), ending)


@kernel
def _number(keys: Ids, starts: Ints, pieces: Ints, bounds: Ints, every: Ids, ending: Ids) -> None:
    ngrams = np.empty(ORDER, np.int64)  # those that end at the place before, by order
    for piece in range(len(pieces) - 1):
        items = every[bounds[piece] :]
        items[0], count = -1, 1
        items[0, SIZE], items[0, USE], items[0, FIRST] = 1, 0, 0
        room = ORDER * (starts[pieces[piece + 1]] - starts[pieces[piece]])
        seen_in, latest = np.full(room, -1), np.zeros(room, np.int64)
        firsts = {-1: 0}
        for sequence in range(pieces[piece], pieces[piece + 1]):
            ngrams[0] = 0
            for place in range(starts[sequence], starts[sequence + 1]):
                prefix = suffix = -1
                for n in range(min(ORDER, place - starts[sequence] + 2)):
                    item = gram = firsts.setdefault((prefix + 1) << 32 | keys[place], count)
                    use = 0
                    if seen_in[gram] == sequence:
                        if items[latest[gram], AGAIN] < 0:
                            items[latest[gram], AGAIN] = count
                        item, use = items[latest[gram], AGAIN], items[latest[gram], USE] + 1
                    if item == count:
                        new = items[item]
                        new[KEY], new[SIZE], new[USE], new[FIRST] = keys[place], n + 1, use, gram
                        new[PREFIX], new[SUFFIX] = prefix, suffix
                        new[AGAIN] = new[CHILD] = new[SIBLING] = -1
                        if prefix >= 0 and not use:
                            new[SIBLING], items[prefix, CHILD] = items[prefix, CHILD], item
                        count += 1
                    seen_in[gram], latest[gram], ending[place, n] = sequence, item, item
                    prefix, suffix, ngrams[n] = ngrams[n], gram, gram
        bounds[piece + 1] = bounds[piece] + count
