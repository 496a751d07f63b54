"""Ranking a list by weighted features, and what happens to broken scores.

A value is broken if it is NaN, infinite, or at least 1e30 in size (a float32 limit used as a
marker). Rows with broken values rank below rows with fewer, whatever the weights. Where every
row of a segment has one, it counts as the mean of that column's sound values there.
"""

from collections.abc import Mapping
from itertools import count

import numpy as np

from repass.data.arrays import Bools, Floats, Ints, group_argmax
from repass.data.conversion import merge_subwords
from repass.data.nbest import SCORE, NBest

BROKEN_FROM = 1e30


def is_broken(values: Floats) -> Bools:
    return ~(np.abs(values) < BROKEN_FROM)


def broken_counts(nbest: NBest) -> dict[str, int]:
    """The columns that have broken values, and how many."""
    counts = {name: int(is_broken(column).sum()) for name, column in nbest.features.items()}
    return {name: count for name, count in counts.items() if count}


def eligible(nbest: NBest) -> Bools:
    """The rows that may be chosen: those with the fewest broken values in their segment."""
    faults = np.zeros(len(nbest.texts), np.int64)
    for column in nbest.features.values():
        faults += is_broken(column)
    fewest = np.minimum.reduceat(faults, nbest.offsets[:-1])
    return np.asarray(faults == np.repeat(fewest, nbest.sizes))


def repaired(column: Floats, offsets: Ints) -> Floats:
    """The column with each broken value replaced by the mean of its segment's sound ones."""
    broken = is_broken(column)
    if not broken.any():
        return column
    sound = np.where(broken, 0.0, column)
    sound_rows = np.add.reduceat((~broken).astype(np.int64), offsets[:-1])
    means = np.add.reduceat(sound, offsets[:-1]) / np.maximum(sound_rows, 1)
    return np.where(broken, np.repeat(means, np.diff(offsets)), column)


def totals(nbest: NBest, weights: Mapping[str, float]) -> Floats:
    """Each row's weighted sum; minus infinity for rows that may not be chosen."""
    total, columns = np.zeros(len(nbest.texts)), nbest.features
    sound = not any(np.count_nonzero(is_broken(column)) for column in columns.values())
    # Column by column, not a matrix product, so that equal rows get equal totals.
    for name, column in columns.items():
        if weight := weights.get(name):
            total += weight * (column if sound else repaired(column, nbest.offsets))
    if nbest.sparse is not None:
        total += nbest.sparse.dot(np.array([weights.get(name, 0.0) for name in nbest.sparse.names]))
    return total if sound else np.where(eligible(nbest), total, -np.inf)


def ranked(nbest: NBest, weights: Mapping[str, float]) -> NBest:
    """Sorted by a new `score`. An earlier one that it uses stays, as `pass1`, `pass2`..."""
    total = totals(nbest, weights)
    columns = {SCORE: total}
    if weights.get(SCORE):
        name = next(name for n in count(1) if (name := f"pass{n}") not in nbest.features)
        columns[name] = nbest.features[SCORE]
    return nbest.with_features(columns).take(np.lexsort((-total, nbest.segment_of)))


def best_rows(nbest: NBest, weights: Mapping[str, float] | None = None) -> Ints:
    """Each segment's choice. Ties go to the earlier row, so no weights gives the first pass."""
    return group_argmax(totals(nbest, weights or {}), nbest.offsets)


def first_choices(nbest: NBest) -> NBest:
    """The list cut to each segment's choice."""
    return nbest.take(best_rows(nbest))


def best_texts(nbest: NBest, weights: Mapping[str, float] | None = None) -> list[str]:
    """Each segment's choice as the user sees it: whole words, on one line."""
    rows, subwords = best_rows(nbest, weights).tolist(), nbest.form.subwords
    return [one_line(merge_subwords(nbest.texts[row], subwords)) for row in rows]


def one_line(text: str) -> str:
    return text.replace("\r\n", " ").replace("\n", " ")
