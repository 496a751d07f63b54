"""The features of each n-gram item: which systems have it, its words, and its segment's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from repass.combine.memt.ngrams import FIRST, KEY, ORDER, PREFIX, SIZE, SUFFIX, USE, Ngrams
from repass.combine.memt.sequences import END, Sequences
from repass.data.arrays import Floats, Ints, Singles, group_of
from repass.data.units import MARK
from repass.data.words import Words


@dataclass(frozen=True)
class NgramStats:
    ngrams: Ngrams
    shares: Floats  # for each item, the part of the piece's trust that the sequences with it hold
    support: csr_array  # [items, systems]: the part of the system's ballot that has the item
    lead: Floats  # for each item, how much more than usual its sequences agree with the rest
    agreement: Floats  # for each piece, the mean share of its sequences' items
    lengths: Floats  # for each piece, its sequences' usual number of tokens
    lexicon: "Lexicon"

    @cached_property
    def predictors(self) -> Singles:
        """Shape [items, predictors], of about unit size. Stored models depend on the order."""
        bounds, items, _ = self.ngrams
        piece, orders, keys = group_of(bounds), items[:, SIZE], items[:, KEY]
        prefix, suffix = (
            bounds[piece] + np.where(items[:, part] < 0, items[:, FIRST], items[:, part])
            for part in (PREFIX, SUFFIX)
        )
        longer = [np.flatnonzero(orders == order) for order in range(2, ORDER + 1)]

        def over_words(values: Floats, join: Callable[[Floats, Floats], Floats]) -> Floats:
            joined = values.copy()
            for rows in longer:
                joined[rows] = join(joined[prefix[rows]], joined[suffix[rows]])
            return joined

        def mean(one: Floats, other: Floats) -> Floats:
            return (one + other) / 2

        shares, logs = self.shares, np.log(self.shares + 0.03)
        by_order = [orders == order for order in range(1, ORDER + 1)]
        columns = [
            *(own * value for own in by_order for value in (1, shares, logs)),
            shares > 0.999,
            items[:, USE] > 0,
            np.minimum(shares[prefix], shares[suffix]),
            np.maximum(shares[prefix], shares[suffix]),
            *(over_words(shares, join) for join in (np.minimum, mean)),
            *(
                over_words(self.lexicon.rarity[keys], join)
                for join in (np.minimum, mean, np.maximum)
            ),
            over_words(self.lexicon.marks[keys], np.maximum),
            keys == END,
            over_words(np.where(keys < 0, 1.0, 0.0), np.maximum),
            self.agreement[piece],
            np.log(self.lengths + 1)[piece] / 2 - 1.5,
            5 * self.lead,
        ]
        return np.array(columns, np.float32).T


class Lexicon(NamedTuple):
    """For each key, what the whole set tells of it. The last is the start, whose key is -1."""

    rarity: Floats
    marks: Floats


def gather_lexicon(words: Words, sequences: Sequences) -> Lexicon:
    marks = np.zeros(len(words.key_names) + 2)
    marks[words.keys + 1] = words.flags & MARK > 0
    counts = np.bincount(sequences.keys, minlength=len(marks))
    counts[-1] = counts[END]
    # With a floor, so that a word's rarity depends little on the size of the set.
    return Lexicon(-np.log(counts / max(len(sequences.keys), 1) + 1e-4) / 3 - 2, marks)


def gather_stats(
    lexicon: Lexicon,
    sequences: Sequences,
    ngrams: Ngrams,
    weights: Floats,
    parts: Floats,
    system: Ints,
    count: int,
) -> NgramStats:
    """For each sequence: its weight in its piece, its part of its ballot, and its system."""
    size, piece_of = len(ngrams.items), group_of(sequences.pieces)
    place, order = np.nonzero(ngrams.ending >= 0)
    sequence = group_of(sequences.bounds)[place]
    item = ngrams.bounds[piece_of[sequence]] + ngrams.ending[place, order]
    shares = np.bincount(item, weights[sequence], size).astype(np.float64)
    shares[ngrams.bounds[:-1]] = 1.0
    own = np.bincount(sequence, shares[item]) / np.bincount(sequence)
    agreement = np.bincount(piece_of, weights * own).astype(np.float64)
    lead = np.bincount(item, (weights * (own - agreement[piece_of]))[sequence], size) / shares
    return NgramStats(
        ngrams=ngrams,
        shares=shares,
        support=csr_array(
            (parts[sequence].astype(np.float32), (item, system[sequence])), (size, count)
        ),
        lead=lead,
        agreement=agreement,
        lengths=_usual_lengths(sequences, weights),
        lexicon=lexicon,
    )


def _usual_lengths(sequences: Sequences, weights: Floats) -> Floats:
    """Each piece's mean, with a sequence that runs on or breaks off held near the median."""
    lengths, piece = np.diff(sequences.bounds) - 1, group_of(sequences.pieces)
    order = np.lexsort((lengths, piece))
    halves = np.arange(len(sequences.pieces) - 1) + 0.5  # since each piece's weights sum to one
    low, high = (
        lengths[order[np.searchsorted(np.cumsum(weights[order]), halves + side)]][piece]
        for side in (-1e-6, 1e-6)
    )
    held = np.clip(lengths, 0.85 * low - 1, 1.15 * high + 1)
    return np.bincount(piece, weights * held).astype(np.float64)
