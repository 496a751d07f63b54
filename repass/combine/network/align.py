"""Aligning each segment's hypotheses: a slot for every word."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from repass.combine.network.band import bands
from repass.combine.network.place import UNPLACED, Hypotheses, place, place_all
from repass.combine.sync import Timed, out_of_sync
from repass.data.arrays import Bools, Floats, Ids, Ints, group_of, offsets_of
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

_LONG = 500  # words; beyond this a hypothesis is aligned in a band, and never reordered
_SMALLEST, _LARGEST = 30_000, 1_000_000  # words in a task
_SAMPLE = 300  # segments that show whether the systems differ in word order
_MOVED = 0.008  # the share of moved words that shows translations; transcripts have far fewer
_PLAINLY_MOVED = 0.05  # the share that shows it in a line or two


def align(hyps: Hypotheses, bounds: Ints, reordering: bool) -> Ints:
    """Each word's slot within its segment, which has the rows from `bounds[s]` on.

    Rows with times are placed first, since a slot with no time would accept a word from anywhere.
    Then the order is from the heaviest down. A row of no weight, such as a reference, comes last
    and is never the skeleton.
    """
    spans = cut_evenly(np.diff(hyps.offsets[bounds]).tolist(), _SMALLEST, _LARGEST)
    parts = [_part(hyps, bounds[span.start : span.stop + 1]) for span in spans]
    return np.concatenate(list(spread_each(partial(_align, hyps.letters, reordering), parts)))


def _part(hyps: Hypotheses, bounds: Ints) -> tuple[Hypotheses, Ints]:
    """Some segments, as a task. The letter pairs are left out, since all tasks share them."""
    offsets = hyps.offsets[bounds[0] : bounds[-1] + 1]
    words, weights = slice(offsets[0], offsets[-1]), hyps.weights[bounds[0] : bounds[-1]]
    own = hyps.keys[words], offsets - offsets[0], weights, hyps.letters[:0]
    return Hypotheses(*own, hyps.starts[words], hyps.ends[words]), bounds - bounds[0]


def _align(letters: NDArray[np.uint64], reordering: bool, part: tuple[Hypotheses, Ints]) -> Ints:
    hyps, bounds = part[0]._replace(letters=letters), part[1]
    weights = hyps.weights
    timed = np.zeros(len(weights), bool)
    if len(hyps.starts) and not reordering:
        timed = np.diff(offsets_of(~np.isnan(hyps.starts))[hyps.offsets]) > 0
    order = np.lexsort((-weights, ~timed, group_of(bounds)))
    short = _short(hyps, bounds)
    moves: Ints | slice = slice(None)
    if reordering:
        moves = _reordered(hyps, bounds, np.flatnonzero(short))[0]
        hyps = hyps._replace(keys=hyps.keys[moves], starts=np.zeros(0), ends=np.zeros(0))
    hyps = hyps._replace(weights=np.maximum(weights, 1e-9))
    slots = np.full(len(hyps.keys), UNPLACED)
    place_all(hyps, order, bounds, np.flatnonzero(short), slots)
    for segment in np.flatnonzero(~short).tolist():
        _place_in_bands(hyps, order, int(bounds[segment]), int(bounds[segment + 1]), slots)
    slots[moves] = slots.copy()
    return slots


def differ_in_order(hyps: Hypotheses, bounds: Ints) -> bool:
    """Whether the hypotheses are like translations, and unlike transcripts, in their word order."""
    short = np.flatnonzero(_short(hyps, bounds))
    sample = short[:: 1 + len(short) // _SAMPLE]
    words = np.diff(hyps.offsets[bounds])[sample].sum()
    moved = _reordered(hyps, bounds, sample)[1]
    return bool(moved > max(10, _MOVED * words) or moved > max(1, _PLAINLY_MOVED * words))


def letter_pairs(words: Sequence[str]) -> NDArray[np.uint64]:
    """For each word, a bit for each pair of adjacent characters, its two ends included."""
    codes = np.frombuffer(" ".join(["", *words, ""]).encode("utf-32-le"), np.uint32)
    pairs = (codes[:-1].astype(np.uint64) * np.uint64(31) + codes[1:]) * np.uint64(2654435761)
    bits = np.uint64(1) << (pairs >> np.uint64(16) & np.uint64(63))
    starts = np.cumsum([0, *(len(word) + 1 for word in words)])[:-1]
    return np.asarray(np.bitwise_or.reduceat(bits, starts), np.uint64)


def without_unsynced_times(hyps: Hypotheses, bounds: Ints, estimated: Bools) -> Hypotheses:
    """Drop the times of rows that are so out of sync as to mislead the alignment."""
    starts, ends = hyps.starts.copy(), hyps.ends.copy()
    for first, end in pairwise(bounds.tolist() if len(starts) else ()):
        spans = [slice(*hyps.offsets[row : row + 2]) for row in range(first, end)]
        rows = [
            Timed(hyps.keys[span], starts[span], ends[span], estimated[row])
            for row, span in enumerate(spans, first)
        ]
        for at in out_of_sync(rows, seconds=0.5, share=0.05, fewest=2):
            starts[spans[at]] = ends[spans[at]] = np.nan
    return hyps._replace(starts=starts, ends=ends)


def _short(hyps: Hypotheses, bounds: Ints) -> Bools:
    return np.asarray(np.maximum.reduceat(np.diff(hyps.offsets), bounds[:-1]) <= _LONG)


def _reordered(hyps: Hypotheses, bounds: Ints, segments: Ints) -> tuple[Ints, int]:
    """The skeleton is the row with the least weighted edit distance to the others."""
    from repass.combine.network.reorder import reorder

    skeletons, offsets = np.full(bounds[-1], -1), hyps.offsets
    for first, end in zip(bounds[segments].tolist(), bounds[segments + 1].tolist(), strict=True):
        rows = [hyps.keys[offsets[row] : offsets[row + 1]].tolist() for row in range(first, end)]
        weights = hyps.weights[first:end]
        risk = (cdist(rows, rows, scorer=Levenshtein.distance) @ weights).round(6)
        skeletons[first:end] = first + np.argmin(np.where(weights > 0, risk, np.inf))
    return reorder(hyps.keys, offsets, skeletons)


def _place_in_bands(hyps: Hypotheses, order: Ints, first: int, end: int, slots: Ints) -> None:
    size, own = 0, slice(hyps.offsets[first], hyps.offsets[end])
    timed = len(hyps.starts) > 0
    keys, placed = hyps.keys[own], slots[own]
    times = (hyps.starts[own] + hyps.ends[own]) / 2 if timed else np.full(len(keys), np.nan)
    for row in order[first:end].tolist():
        words = slice(*(hyps.offsets[row : row + 2] - own.start))
        before, trials = placed.copy(), []
        for low, high in bands(keys[words], times[words], *_consensus(keys, times, before, size)):
            placed[:] = before
            grown, cost = place(hyps, first, end, row, size, low, high, np.inf, slots)
            trials.append((grown, cost, placed.copy()))
        size, _, placed[:] = min(trials, key=lambda trial: trial[1])


def _consensus(keys: Ids, times: Floats, slots: Ints, size: int) -> tuple[Ids, Floats]:
    """Each slot's commonest key, or -1 where far fewer rows have a word than nearby; its time."""
    done = slots != UNPLACED
    path, slot_times = np.full(size, -1, np.int32), np.full(size, np.nan)
    codes, counts = np.unique(slots[done] << 32 | keys[done], return_counts=True)
    codes = codes[np.argsort(counts, kind="stable")]
    path[codes >> 32] = codes & 0xFFFFFFFF
    filled = np.r_[0, np.bincount(slots[done], minlength=size), 0]
    path[2 * filled[1:-1] < np.maximum(filled[:-2], filled[2:])] = -1
    done &= ~np.isnan(times)
    slot_times[slots[done]] = times[done]
    return path, slot_times
