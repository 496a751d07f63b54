"""When each word of a network was spoken, and which systems were missing then."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from repass.data.anchors import longest_increasing
from repass.data.arrays import Bools, Floats, Ints, group_of, offsets_of
from repass.data.nbest import NBest
from repass.data.word_details import ESTIMATED_TIMES, GAPS
from repass.errors import RepassError, excerpt

if TYPE_CHECKING:
    from repass.combine.network.networks import Networks

_DISORDER = 1.0  # seconds by which a word may start out of order, as systems' times differ


def estimated_rows(nbest: NBest) -> Bools:
    """The rows whose words' times were spread over their segments'."""
    details = nbest.details or [{}] * len(nbest.texts)
    return np.array([row.get(ESTIMATED_TIMES) is True for row in details], bool)


def arc_times(nets: "Networks") -> tuple[Floats, Floats]:
    """Each arc's start and end, or NaN: the mean of its voters', or else of its rivals'.

    Estimated times only fill the holes that are left, one system after another, where they fit.
    """
    words, slot, segment = nets.words, nets.arcs.slot, group_of(nets.arcs.segments)
    estimated, system = estimated_rows(nets.votes.nbest), nets.votes.system
    usable = nets.hyps.weights[nets.row_of] * ~np.isnan(nets.hyps.starts)

    def means(rows: Bools, groups: Ints, size: int) -> Floats:
        weights = usable * rows[nets.row_of]
        values = (1, np.nan_to_num(words.starts), np.nan_to_num(words.ends))
        total, *sums = (np.bincount(groups, weights * each, size) for each in values)
        return np.asarray(sums / np.where(total > 0, total, np.nan))

    slots = means(~estimated, nets.tokens.slots, len(segment))
    for number in np.unique(system[estimated]).tolist():
        own = means(estimated & (system == number), nets.tokens.slots, len(segment))
        before, after = nearest(~np.isnan(slots[0]), segment)
        early = own[0] < np.append(slots[1], np.nan)[before] - 1e-3
        late = own[1] > np.append(slots[0], np.nan)[after] + 1e-3
        slots = np.where(np.isnan(slots) & ~early & ~late, own, slots)
    arcs = means(~estimated, nets.arcs.of_token, len(slot))
    starts, ends = np.where(np.isnan(arcs), slots[:, slot], arcs)
    return starts, ends


def out_of_order(starts: Floats, offsets: Ints) -> Bools:
    """The words whose start is far out of order in their text, as a misaligned word's is.

    Times may not go backwards, so one such word would drag all those that it overtakes along.
    """
    stray, timed = np.zeros(len(starts), bool), np.flatnonzero(~np.isnan(starts))
    text = group_of(offsets)[timed]
    jumps = (np.diff(starts[timed]) < -_DISORDER) & (np.diff(text) == 0)
    for number in np.unique(text[1:][jumps]).tolist():
        rows = timed[slice(*text.searchsorted([number, number + 1]))]
        own = starts[rows]
        kept = longest_increasing(own.argsort(kind="stable").argsort().tolist())
        bounds, after = np.r_[-np.inf, own[kept], np.inf], kept.searchsorted(np.arange(len(own)))
        stray[rows] = (own < bounds[after] - _DISORDER) | (own > bounds[after + 1] + _DISORDER)
    return stray


def find_absent(nets: "Networks") -> tuple[Ints, Ints]:
    """Each row and slot where the row has no word, and one of its `gaps` covers the slot's time."""
    nbest, found = nets.votes.nbest, [np.zeros((2, 0), np.int64)]
    gaps = {row: _spans(own[GAPS]) for row, own in enumerate(nbest.details or ()) if own.get(GAPS)}
    if gaps and len(nets.hyps.starts):
        middles = (np.add(*arc_times(nets)) / 2)[nets.arcs.slots[:-1]]
        for low, high in pairwise(nets.arcs.segments.tolist()):
            if len(timed := np.flatnonzero(~np.isnan(own := middles[low:high]))):
                own[:] = np.interp(np.arange(high - low), timed, own[timed])
        for row, spans in gaps.items():
            low, high = nets.arcs.segments[nbest.segment_of[row] :][:2]
            own = middles[low:high]
            inside = np.any([(start <= own) & (own <= end) for start, end in spans], axis=0)
            inside[nets.places[slice(*nets.hyps.offsets[row : row + 2])]] = False
            found.append(np.stack([np.full(inside.sum(), row), low + np.flatnonzero(inside)]))
    rows, slots = np.hstack(found)
    return rows, slots


def _spans(given: Any) -> Floats:
    try:
        return np.array(given, np.float64).reshape(len(given), 2)
    except (TypeError, ValueError):
        cause = f"the detail '{GAPS}' must be a list of [start, end] in seconds"
        raise RepassError(f"{cause}, not {excerpt(str(given))}. Mend or rename it.") from None


def nearest(known: Bools, groups: Ints) -> tuple[Ints, Ints]:
    """For each place, the nearest known place of its group on either side (or itself), or -1."""
    places = np.append(np.flatnonzero(known), -1)
    seen = offsets_of(known)
    before, after = places[seen[1:] - 1], places[seen[:-1]]
    before, after = (np.where(groups[each] == groups, each, -1) for each in (before, after))
    return before, after
