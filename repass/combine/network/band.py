"""Where a long hypothesis may go in a network, so that aligning it takes near-linear time."""

import numpy as np

from repass.data.anchors import anchors
from repass.data.arrays import Floats, Ids, Ints

Band = tuple[Ints, Ints]  # after each number of words, the fewest and most slots passed

_MARGIN = 8  # anchors on either side that may be wrong
_REACH = 150  # slots on either side of a guess
_SPARSE = 20  # with more words than this to an anchor, all of them may be accidents


def bands(keys: Ids, times: Floats, path: Ids, slot_times: Floats) -> list[Band]:
    """The bands worth trying. `path` has each slot's likeliest key, or -1; times may be NaN."""
    filled = np.flatnonzero(path >= 0)
    words, places = anchors(keys, path[filled])
    slots = filled[places]
    near = ~(np.abs(times[words] - slot_times[slots]) > 10)
    words, slots = words[near], slots[near]
    found = [_band(words, slots, times, slot_times)]
    if 0 < len(words) * _SPARSE < len(keys):
        found.append(_band(words[:0], slots[:0], times, slot_times))
    return found


def _band(words: Ints, slots: Ints, times: Floats, slot_times: Floats) -> Band:
    """All the room between nearby anchors, or, where that is large, a strip along a guess."""
    count, size = len(times), len(slot_times)
    words, slots = np.r_[-1, words, count + 1], np.r_[0, slots, size]
    steps = np.arange(count + 1)
    before = np.searchsorted(words, steps, "right") - 1
    first, last = np.maximum(before - _MARGIN, 0), np.minimum(before + 1 + _MARGIN, len(words) - 1)
    low, high = slots[first], slots[last]
    height, width = words[last] - words[first], high - low
    large = height * width > 2 * _REACH * (height + width)
    guess = np.interp(steps, words, slots)
    timed, timed_slots = np.flatnonzero(~np.isnan(times)), np.flatnonzero(~np.isnan(slot_times))
    if len(timed) and len(timed_slots):
        by_time = np.interp(times[timed], np.sort(slot_times[timed_slots]), timed_slots)
        guess = np.clip(np.interp(steps, timed, np.sort(by_time)), low, high)
    low = np.where(large, np.maximum(low, guess.astype(np.int64) - _REACH), low)
    high = np.where(large, np.minimum(high, guess.astype(np.int64) + _REACH), high)
    low[0], high[-1] = 0, size
    low = np.maximum.accumulate(low)
    high[:-1] = np.maximum(high[:-1], low[1:])
    return low, np.minimum.accumulate(high[::-1])[::-1].copy()
