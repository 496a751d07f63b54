"""After the vote: a time and a speaker for every word, and the list of what was dropped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from repass.combine.recordings import speakers
from repass.combine.recordings.before import COUNTED, DIARIZATIONS, dropped, first_rows
from repass.combine.recordings.speakers import Source
from repass.combine.recordings.times import with_times
from repass.data.nbest import NBest
from repass.data.recordings import all_tracks
from repass.data.transcripts import Transcript, aligned, forward_filled, runs_of, transcripts
from repass.data.word_details import (
    DROPPED,
    DURATIONS,
    GAPS,
    OUTVOTED,
    SPEAKERS,
    STARTS,
    spans_in,
)
from repass.errors import log, some

_SILENCE, _NOTABLE = 2.0, 3  # where the output has so many seconds of it, so many units are listed


@dataclass(frozen=True)
class _Segment:
    outputs: list[Transcript]  # its hypotheses, best first
    details: list[dict[str, Any]]  # theirs, to be completed
    inputs: Mapping[str, Transcript]  # of the systems that have times or speakers
    given: Sequence[Mapping[str, Any]]  # each system's details


def finish(output: NBest, pooled: NBest) -> NBest:
    """`pooled` is what `prepare` gave, and `output` its combination."""
    given = pooled.details or ()
    if not any(key in row for row in given for key in (STARTS, SPEAKERS, DROPPED)):
        return output
    ballots = [first_rows(pooled, at) for at in range(len(pooled))]
    rows = [
        r for own in ballots for r in own.values() if STARTS in given[r] or SPEAKERS in given[r]
    ]
    details = [dict(row) for row in output.details or [{}] * len(output.texts)]
    texts = [*output.texts, *(pooled.texts[row] for row in rows)]
    made = transcripts(texts, [*details, *(given[row] for row in rows)], pooled.form.language)
    inputs = dict(zip(rows, made[len(details) :], strict=True))
    segments = [
        _Segment(
            made[first:end],
            details[first:end],
            {system: inputs[row] for system, row in own.items() if row in inputs},
            [given[row] for row in own.values()],
        )
        for own, (first, end) in zip(ballots, pairwise(output.offsets.tolist()), strict=True)
    ]
    for segment in segments:
        _add_times_and_dropped(segment)
    doubtful = []
    for name, channels in all_tracks(pooled).items():
        if _add_speakers([(c, segments[at]) for c, own in channels.items() for at in own]):
            doubtful.append(name)
    if doubtful:
        log.warning(
            "The only speakers given for %s change in mid-sentence, and so may be wrong. For "
            "better ones, add a diariser's RTTM as one more system.",
            some(doubtful, 3),
        )
    return replace(output, details=details)


def _add_times_and_dropped(segment: _Segment) -> None:
    """A hypothesis has no times if it is the choice of a system that has none."""
    counted = any(COUNTED in row for row in segment.given)
    timed = {name: own for name, own in segment.inputs.items() if own.timed and not counted}
    for at, (own, row) in enumerate(zip(segment.outputs, segment.details, strict=True)):
        for key in (GAPS, DIARIZATIONS, COUNTED, *(STARTS, DURATIONS) * counted):
            row.pop(key, None)
        if timed and len(own) and not own.timed:
            segment.outputs[at] = new = with_times(own, [*timed.values()])
            row |= new.details(starts=new.starts, ends=new.ends)
    gone = [each for row in segment.given for each in spans_in(row, DROPPED)]
    if gone := gone + _outvoted(segment.outputs[0], timed):
        for row in segment.details:
            row[DROPPED] = sorted(gone, key=lambda each: float(each.get("start") or 0))


def _outvoted(output: Transcript, said: Mapping[str, Transcript]) -> list[dict[str, Any]]:
    """What a system wrote where the output is silent."""
    starts = np.fmax.accumulate(np.append(output.starts, np.inf))
    ends, found = np.fmax.accumulate(np.append(-np.inf, output.ends)), []
    for system, own in said.items():
        after = starts.searchsorted(own.middles).clip(0, len(output))
        silent = (ends[after] < own.middles) & (starts[after] - ends[after] > _SILENCE)
        found += [dropped(system, own, a, b, OUTVOTED) for a, b in runs_of(silent, _NOTABLE)]
    return found


def _add_speakers(recording: Sequence[tuple[str, _Segment]]) -> bool:
    """Label the words of one recording, and return whether the labels are doubtful.

    Each segment comes with its channel. A source with a single label is ignored, unless there is
    neither another source nor a channel.
    """
    firsts = [segment.outputs[0] for _, segment in recording]
    each: dict[object, list[Source]] = {}
    for at, (_, segment) in enumerate(recording):
        for name, source in _sources(segment):
            if name not in each:
                each[name] = [Source(np.full(len(own), -1), ()) for own in firsts]
            each[name][at] = source
    if not (sources := [own for own in map(_joined, each.values()) if (own.labels >= 0).any()]):
        return False
    telling = [source for source in sources if speakers.tells_apart(source)]
    voted = _joined([Source(np.zeros(len(s.outputs[0]), np.int64), [c]) for c, s in recording])
    doubtful = False
    if telling or not speakers.tells_apart(voted):
        breaks = np.concatenate([own.phrase_starts() for own in firsts])
        voted, doubtful = speakers.vote(telling or sources, breaks)
    parts = np.split(voted.labels, np.cumsum([*map(len, firsts)])[:-1])
    for (_, segment), first, labels in zip(recording, firsts, parts, strict=True):
        for own, row in zip(segment.outputs, segment.details, strict=True):
            if len(own) and len(first):
                places = forward_filled(aligned(own.keys, first.keys)[0])
                row |= own.details(speakers=labels[places], speaker_names=voted.names)
    return doubtful


def _sources(segment: _Segment) -> Iterator[tuple[object, Source]]:
    output = segment.outputs[0]
    for name, own in sorted(segment.inputs.items()):
        if len(own.words.speakers):
            yield name, speakers.of_system(output, own)
    for row in segment.given[:1]:
        for number, turns in enumerate(row.get(DIARIZATIONS, ())):
            yield number, speakers.of_turns(output, turns)


def _joined(sources: Sequence[Source]) -> Source:
    """The speaker labels of one source's segments, concatenated."""
    names = list(dict.fromkeys(name for source in sources for name in source.names))
    labels = [np.array([*map(names.index, own.names), -1])[own.labels] for own in sources]
    return Source(np.concatenate(labels), names, any(source.timed for source in sources))
