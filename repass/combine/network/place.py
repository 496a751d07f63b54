"""The dynamic programme that puts one more hypothesis into a confusion network.

While it grows, a segment's network is just each word's slot, or `UNPLACED`. A word's cost in a
slot is its mean cost against what the hypotheses already there have in it, word or gap.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.bits import count_bits
from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints

UNPLACED = -1
_OTHER = 1.4  # the cost of a word against another, where a new slot costs 1
_ALIKE = 0.9  # is taken off that, times their likeness in spelling
_GAP = 0.75  # the cost of a word against a gap, in a slot that exists
_FAR = 1e30
_TAKE, _SKIP, _OPEN = 0, 1, 2


class Hypotheses(NamedTuple):
    """The hypotheses to align. Row r has the words from `offsets[r]` to `offsets[r + 1]`."""

    keys: Ids
    offsets: Ints
    weights: Floats  # for each row, above 0
    letters: NDArray[np.uint64]  # for each key, a bit for each of its pairs of letters
    starts: Floats  # for each word, in seconds, or NaN; empty if no word has a time
    ends: Floats


class _Profile(NamedTuple):
    first: Ints  # slot j's distinct words are the entries from first[j] to end[j]
    end: Ints
    keys: Ids
    letters: NDArray[np.uint64]
    shares: Floats
    filled: Floats  # for each slot, the share of the hypotheses that have a word in it
    starts: Floats
    ends: Floats


@kernel
def place_all(hyps: Hypotheses, order: Ints, bounds: Ints, segments: Ints, slots: Ints) -> None:
    """Align these segments. Segment s has the rows from `bounds[s]` on, placed as in `order`.

    A narrow band is tried first. To leave it a path must open so many slots, at 1 each, that a
    cheaper one inside is the best of all (Ukkonen 1985).
    """
    for segment in segments:
        first, end = bounds[segment], bounds[segment + 1]
        size = 0
        for row in order[first:end]:
            words = hyps.offsets[row + 1] - hyps.offsets[row]
            low, high = np.empty(words + 1, np.int64), np.empty(words + 1, np.int64)
            surplus, reach, grown = max(0, words - size), 2 + words // 10, -1
            while grown < 0:
                for i in range(words + 1):
                    low[i] = max(0, i - surplus - reach)
                    high[i] = min(size, i + size - words + surplus + reach)
                limit = surplus + reach + 1.0
                grown, cost = place(hyps, first, end, row, size, low, high, limit, slots)
                reach = int(cost) + 1
            size = grown


@kernel
def place(
    hyps: Hypotheses,
    first: int,
    end: int,
    row: int,
    size: int,
    low: Ints,
    high: Ints,
    limit: float,
    slots: Ints,
) -> tuple[int, float]:
    """Add a row to the `size` slots of the rows `first` to `end`. Gives the new size, and the cost.

    After i words, the path has passed from `low[i]` to `high[i]` slots. Both must not fall, must
    span 0 to `size`, and must leave no hole between one word and the next. If the cost
    is not below `limit`, nothing changes and the size is given as -1.
    """
    profile = _profile(hyps, first, end, size, slots)
    start, words = hyps.offsets[row], len(low) - 1
    bases = np.zeros(words + 2, np.int64)
    for i in range(words + 1):
        bases[i + 1] = bases[i] + high[i] - low[i] + 1
    moves = np.full(bases[-1], _SKIP, np.uint8)
    cost = _fill(hyps, profile, start, low, high, bases, moves)
    if cost >= limit:
        return -1, cost
    # Walk back, numbering the slots from the end.
    renumbered, own = np.empty(size, np.int64), np.empty(words, np.int64)
    i, j, count = words, size, 0
    while i > 0 or j > 0:
        move = moves[bases[i] + j - low[i]]
        if move != _SKIP:
            i -= 1
            own[i] = count
        if move != _OPEN:
            j -= 1
            renumbered[j] = count
        count += 1
    for word in range(hyps.offsets[first], hyps.offsets[end]):
        if start <= word < start + words:
            slots[word] = count - 1 - own[word - start]
        elif slots[word] != UNPLACED:
            slots[word] = count - 1 - renumbered[slots[word]]
    return count, cost


@kernel
def _profile(hyps: Hypotheses, first: int, end: int, size: int, slots: Ints) -> _Profile:
    offsets = hyps.offsets
    begins, total = np.zeros(size + 1, np.int64), 0.0
    for row in range(first, end):
        if offsets[row] < offsets[row + 1] and slots[offsets[row]] != UNPLACED:
            total += hyps.weights[row]
            for word in range(offsets[row], offsets[row + 1]):
                begins[slots[word] + 1] += 1
    for slot in range(size):
        begins[slot + 1] += begins[slot]
    ends, keys = begins.copy(), np.empty(begins[size], np.int32)
    letters, shares = np.empty(begins[size], np.uint64), np.zeros(begins[size])
    sums = np.zeros((4, size))  # of shares, of those with times, of starts and of ends
    for row in range(first, end):
        if offsets[row] == offsets[row + 1] or slots[offsets[row]] == UNPLACED:
            continue
        share = hyps.weights[row] / total
        for word in range(offsets[row], offsets[row + 1]):
            slot, key = slots[word], hyps.keys[word]
            entry = begins[slot]
            while entry < ends[slot] and keys[entry] != key:
                entry += 1
            ends[slot] = max(ends[slot], entry + 1)
            keys[entry], letters[entry] = key, hyps.letters[key]
            shares[entry] += share
            sums[0, slot] += share
            if len(hyps.starts) and not np.isnan(hyps.starts[word]):
                sums[1, slot] += share
                sums[2, slot] += share * hyps.starts[word]
                sums[3, slot] += share * hyps.ends[word]
    for slot in range(size):
        sums[2, slot] /= sums[1, slot]
        sums[3, slot] /= sums[1, slot]
    return _Profile(begins, ends, keys, letters, shares, sums[0], sums[2], sums[3])


@kernel
def _fill(
    hyps: Hypotheses,
    profile: _Profile,
    start: int,
    low: Ints,
    high: Ints,
    bases: Ints,
    moves: NDArray[np.uint8],
) -> float:
    """The least cost, with each cell's last move written to `moves`."""
    first, end, keys, letters, shares, filled, starts, ends = profile
    size = len(filled)
    above, here = np.full(size + 1, _FAR), np.full(size + 1, _FAR)
    here[0] = 0.0
    for j in range(high[0]):
        here[j + 1] = here[j] + filled[j]
    for i in range(1, len(low)):
        above, here = here, above
        key = hyps.keys[start + i - 1]
        own, base, left = hyps.letters[key], bases[i] - low[i], _FAR
        timed = len(hyps.starts) > 0
        begin = hyps.starts[start + i - 1] if timed else 0.0
        finish = hyps.ends[start + i - 1] if timed else 0.0
        for j in range(low[i], high[i] + 1):
            best, move = above[j] + 1.0, _OPEN
            if timed and j > 0:
                best += 0.1 * _lag(finish, starts[j - 1])
            if timed and j < size:
                best += 0.1 * _lag(ends[j], begin)
            if j > low[i] and left + filled[j - 1] <= best:
                best, move = left + filled[j - 1], _SKIP
            if j > low[i - 1] and above[j - 1] <= best:
                cost = above[j - 1] + _GAP * (1.0 - filled[j - 1])
                for entry in range(first[j - 1], end[j - 1]):
                    if keys[entry] != key:
                        cost += shares[entry] * (_OTHER - _ALIKE * _likeness(own, letters[entry]))
                if timed:
                    cost += _lag(finish, starts[j - 1]) + _lag(ends[j - 1], begin)
                if cost <= best:
                    best, move = cost, _TAKE
            here[j], moves[base + j], left = best, move, best
    return float(here[size])


@kernel
def _lag(end: float, start: float) -> float:
    """The cost of the silence from one time to a later one; none if either is NaN."""
    return min(start - end, 4.0) if start > end else 0.0


@kernel
def _likeness(one: np.uint64, other: np.uint64) -> float:
    """The share of two words' pairs of letters that both have."""
    return count_bits(one & other) / count_bits(one | other)
