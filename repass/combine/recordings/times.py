"""Synchronising the systems' word times for one recording, and finding each system's gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from repass.combine.sync import Timed, out_of_sync
from repass.data.arrays import Bools, Floats
from repass.data.transcripts import Transcript, aligned, forward_filled

Span = tuple[float, float]

_ANCHOR = 3  # equal units in a row, which are hardly chance
_STEP = 0.4  # seconds for a unit that has no time
_GAP = 20  # units that a system lacks, where at least half of the systems have them
_LONE_GAP = 40  # where fewer do: what a recogniser invents is shorter, or else is a suspect
_EDGE = 0.3  # seconds by which two systems' times for a word may differ


def synchronized(
    said: Mapping[str, Transcript], estimated: Mapping[str, bool]
) -> tuple[dict[str, Transcript], list[str]]:
    """The transcripts with a time for every unit, and the systems that were out of sync.

    At least one system must have times. A system with none, or out of sync, takes its times from
    the words that it shares with the others.
    """
    timed = [name for name, own in said.items() if own.timed]
    timed.sort(key=lambda name: (estimated[name], -len(said[name]), name))
    rows = [Timed(said[n].keys, said[n].starts, said[n].ends, estimated[n]) for n in timed]
    odd = [timed[at] for at in out_of_sync(rows, seconds=5, share=0.2, fewest=10)]
    sound = [said[name] for name in timed if name not in odd]
    return {
        name: with_times(own, [] if name in timed and name not in odd else sound)
        for name, own in said.items()
    }, odd


def _anchored(own: Transcript, model: Transcript) -> Floats:
    """For each unit, the start and end of the matching unit in `model`, or NaN."""
    places, runs = aligned(own.keys, model.keys)
    times = np.pad([model.starts, model.ends], ((0, 0), (0, 1)))[:, places]
    anchors = runs >= max(1, min(_ANCHOR, runs.max(initial=0)))
    shifts = places - np.arange(len(own))
    nearest = forward_filled(np.where(anchors, np.arange(len(own)), -1))
    return np.where(anchors.any() & (places >= 0) & (shifts == shifts[nearest]), times, np.nan)


def with_times(own: Transcript, models: Sequence[Transcript]) -> Transcript:
    """The transcript with the times of `models`, if any. Unmatched units are interpolated."""
    times = np.full((2, len(own)), np.nan) if models else np.array([own.starts, own.ends])
    for model in models:
        times = np.where(np.isnan(times), _anchored(own, model), times)
    known, at = np.flatnonzero(~np.isnan(times[0])), np.arange(len(own))
    if not len(known):  # nothing is shared, so it is spread over the first model
        span = (np.nanmin(models[0].starts), np.nanmax(models[0].ends)) if models else (0, 0)
        edges = np.linspace(span[0], span[1], len(own) + 1)
        return replace(own, starts=edges[:-1], ends=edges[1:])
    places = np.stack([known, known + 0.999], axis=1).ravel()
    edges = np.maximum.accumulate(times[:, known].T.ravel())
    nearest = known[np.rint(np.interp(at, known, np.arange(len(known)))).astype(np.int64)]
    starts, ends = np.interp([at, at + 0.999], places, edges)
    packed = (starts[nearest] + _STEP * (at - nearest)).clip(0)
    outside = (at < known[0]) | (at > known[-1])
    moved = outside | (np.abs(starts - starts[nearest]) > 2 * _STEP * np.abs(at - nearest) + 1)
    starts = np.maximum.accumulate(np.where(moved, packed, starts))
    return replace(
        own, starts=starts, ends=np.maximum(starts, np.where(moved, packed + _STEP, ends))
    )


def timed_by_position(said: Sequence[Transcript]) -> Transcript:
    """For systems with no times: the first transcript, with a fixed time step for each unit.

    Room is left wherever another transcript has more words.
    """
    first, extra = said[0], np.zeros(len(said[0]) + 1)
    for other in said[1:]:
        places, runs = aligned(first.keys, other.keys)
        anchors = np.flatnonzero(runs >= _ANCHOR)
        ours, theirs = np.r_[-1, anchors, len(first)], np.r_[-1, places[anchors], len(other)]
        np.maximum.at(extra, ours[1:], np.diff(theirs) - np.diff(ours))
    starts = _STEP * (np.arange(len(first)) + np.cumsum(extra)[:-1])
    return replace(first, starts=starts, ends=starts + _STEP)


def find_gaps(said: Mapping[str, Transcript], kept: Mapping[str, Bools]) -> dict[str, list[Span]]:
    """For each system, the spans where it has no words and the other systems have many."""
    middles = {name: np.sort(own.middles[kept[name]]) for name, own in said.items()}
    end, gaps = max(own.ends.max(initial=0) for own in said.values()) + 1, {}
    for name, own in said.items():
        lows = np.r_[-1, np.maximum.accumulate(own.ends[kept[name]])]
        highs = np.r_[own.starts[kept[name]], end]
        inner = lows + _EDGE, highs - _EDGE
        counts = np.array([np.diff(m.searchsorted(inner), axis=0)[0] for m in middles.values()])
        usual = 2 * (counts >= _GAP).sum(axis=0) >= len(said)
        found = np.flatnonzero(usual | (counts.max(axis=0) >= _LONE_GAP))
        gaps[name] = [(round(max(0.0, lows[at]), 3), round(highs[at], 3)) for at in found]
    return gaps
