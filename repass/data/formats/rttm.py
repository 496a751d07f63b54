"""NIST's RTTM, for who spoke when: `SPEAKER recording channel start duration <NA> <NA> name`."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from repass.data.files import PathLike
from repass.data.formats.shared.part import most
from repass.data.formats.shared.recordings import Piece, Recordings, by_recording
from repass.data.formats.shared.tracks import SECONDS
from repass.data.listing import Listing
from repass.data.word_details import DURATIONS, PIECES, SPEAKERS, STARTS, spans_in
from repass.errors import RepassError, log, some

_TURN = re.compile(
    rf"\s*+SPEAKER\s++(\S++)\s++(\S++)\s++{SECONDS}\s++{SECONDS}(?:\s++\S++){{2}}\s++(\S++)"
)
_OTHER = re.compile(r"\s*+(;|$|(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|NON-SPEECH)\s)")


class Rttm(Recordings):
    """NIST's RTTM, which gives speakers and no words.

    The turns are the `pieces` of an empty text, each with its `speaker`.
    """

    keyed = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        fitting = most(lines, lambda line: _TURN.match(line) or _OTHER.match(line))
        return fitting and any(re.match(r"\s*+(SPEAKER|SPKR-INFO)\s", line) for line in lines)

    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        pieces = []
        for number, line in enumerate(lines, 1):
            if found := _TURN.match(line):
                name, channel, _, _, speaker = found.groups()
                start, length = (float(time.replace(",", ".")) for time in found.group(3, 4))
                turn = {"speaker": speaker}
                pieces.append(Piece([], start, start + length, channel, speaker, name, facts=turn))
            elif not _OTHER.match(line):
                cause = "RTTM needs: SPEAKER recording channel start duration <NA> <NA> name."
                raise RepassError(f"{cause} Correct the line.", path, number)
        return by_recording(pieces)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        raise RepassError("RTTM has speakers but no words. Give a file of references.", path)


def speakers_at(
    turns: Sequence[Mapping[str, Any]],
    starts: Iterable[float],
    durations: Iterable[float],
    within: float = math.inf,
) -> list[str | None]:
    """For each word, the speaker of the turn that it overlaps most, or else of the nearest that is
    `within` so many seconds. Where two speak at once, the speaker of the word before goes on."""
    turns = sorted(turns, key=lambda turn: turn["start"])
    begins = [turn["start"] for turn in turns]
    reached = [*accumulate((turn["end"] for turn in turns), max)]
    labels: list[str | None] = [None]
    for start, duration in zip(starts, durations, strict=True):
        end = start + duration
        before = max(bisect_left(reached, start) - 1, 0)
        near = turns[bisect_left(reached, reached[before]) : bisect_left(begins, end) + 1]
        overlap, _, at = max(
            (round(min(end, t["end"]) - max(start, t["start"]), 3), t["speaker"] == labels[-1], at)
            for at, t in enumerate(near)
        )
        labels.append(near[at]["speaker"] if overlap > -within else None)  # not if a time is NaN
    return labels[1:]


def with_speakers(listing: Listing, path: PathLike, rttm: Listing, file: PathLike) -> Listing:
    """The list's timed words with the speakers of `rttm`. One recording in each needs no name."""
    if rttm.format != "rttm":
        raise RepassError("this is not RTTM, which gives speakers. Name such a file.", file)
    nbest, details = listing.nbest, [dict(own) for own in listing.nbest.details or ()]
    if not any(own.get(STARTS) for own in details):
        log.warning("%s has no times, so its words get no speakers from %s.", path, file)
        return listing
    turns: dict[str, dict[str, Any]] = {}  # by recording and channel
    for track, own in zip(rttm.nbest.context or (), rttm.nbest.details or (), strict=True):
        turns.setdefault(track["recording"], {})[track.get("channel", "")] = spans_in(own, PIECES)
    contexts = nbest.context or [{}] * len(nbest)
    names = [str(c.get("recording", name)) for name, c in zip(nbest.ids, contexts, strict=True)]
    if len(turns) == len(set(names)) == 1:
        turns = {names[0]: turns.popitem()[1]}
    if lacking := sorted(set(names) - turns.keys()):
        log.warning("%s has no speakers for %s.", file, some(lacking))
    for own, segment in zip(details, nbest.segment_of.tolist(), strict=True):
        channels = turns.get(names[segment], {})
        fitting = len(channels) > 1 and channels.get(str(contexts[segment].get("channel")))
        spoken = fitting or [turn for each in channels.values() for turn in each]
        if spoken and own.get(STARTS) and None not in [*own[STARTS], *own.get(DURATIONS, [None])]:
            own[SPEAKERS] = speakers_at(spoken, own[STARTS], own[DURATIONS])
    return replace(listing, nbest=replace(nbest, details=details))
