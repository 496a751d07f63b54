"""Whole recordings for the page: each word's time, speaker and confidence, and its rivals."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.pooling import is_recorded
from repass.data.recordings import all_tracks
from repass.data.speaker_turns import Turn
from repass.data.word_details import CONFIDENCES, SPEAKERS, STARTS, by_character, word_array
from repass.report.attribution import InputMatch
from repass.report.diff import words_of
from repass.report.paths import without_paths
from repass.report.segments import embedded

_MOST = 500  # recordings; a larger set is one of utterances, which the list of segments suits
_SURE = 0.9  # the page calls no word doubtful from here up, so it needs no rivals for those

Matching = Callable[[int, list[str]], Mapping[str, InputMatch]]  # a segment's inputs, to its words


def transcripts(
    firsts: NBest, matches_at: Matching, budget: int, root: Path, work: Path
) -> tuple[int, list[dict[str, Any]]]:
    """How many recordings there are to show, and the first of them that fit into `budget` bytes."""
    tracks, found = all_tracks(firsts) if is_recorded(firsts) else {}, []
    if len(tracks) > _MOST:
        return 0, []
    context = firsts.context or [{}] * len(firsts)
    for name, channels in tracks.items():
        places = [(channel, at) for channel, own in channels.items() for at in own]
        parts = [
            _part(firsts, at, matches_at, c if len(channels) > 1 else None) for c, at in places
        ]
        made: dict[str, Any] = {"name": without_paths(name), "parts": parts}
        files = {str(context[at].get("audio", "")) for _, at in places}
        if len(files) == 1 and (file := files.pop()):
            made |= {"file": Path(file).name, "link": _link(file, root, work)}
        if (budget := budget - len(embedded(made).encode())) < 0:
            break
        found.append(made)
    return len(tracks), found


def _part(firsts: NBest, at: int, matches_at: Matching, channel: str | None) -> dict[str, Any]:
    """One segment. Times are in hundredths of a second, and confidences in percent."""
    text, context = firsts.texts[at], firsts.context[at] if firsts.context else {}
    words, details = (
        words_of(text),
        by_character(text, firsts.details[at] if firsts.details else {}),
    )
    starts, sure = (word_array(details, key, len(words)) for key in (STARTS, CONFIDENCES))
    if np.isnan(starts).all() and isinstance(start := context.get("start"), int | float):
        starts[:] = start
    speakers = details.get(SPEAKERS)
    if not isinstance(speakers, list) or len(speakers) != len(words):
        speakers = [context.get("speaker")] * len(words)
    matches = {  # an input with no words at all lacks the recording
        name: own
        for name, own in matches_at(at, words).items()
        if len(own.instead) < len(words) or any(own.instead.values())
    }
    differing = {place for own in matches.values() for place in own.instead}
    return {
        "at": at,
        "words": words,
        "starts": _hundredths(starts),
        "confidences": _hundredths(sure),
        "turns": list(_turns(speakers, channel)),
        "inputs": list(matches),
        # For each input, what it has in the word's place: 1 for the word itself.
        "rivals": {
            place: [own.instead.get(place, 1) for own in matches.values()]
            for place in sorted(differing)
            if not sure[place] >= _SURE
        },
    }


def _hundredths(values: Floats) -> list[int | None] | None:
    """Rounded down, so that a confidence stays on its side of a threshold."""
    listed = np.floor(values * 100 + 1e-6).tolist()
    return None if np.isnan(values).all() else [int(v) if v == v else None for v in listed]


def _turns(speakers: Sequence[Any], channel: str | None) -> Iterator[tuple[int, str | None]]:
    """Each turn's first word and label. A word with no speaker stays in the turn before it."""
    place = 0
    for speaker, run in groupby(speakers):
        if (known := speaker not in (None, "")) or not place:
            label = Turn(str(speaker) if known else None, channel, []).label
            yield place, f"{label}, channel {channel}" if known and channel else label
        place += len(list(run))


def _link(file: str, root: Path, work: Path) -> str | None:
    """From the page to the audio, if both are below `root`: any other would describe the disk."""
    audio, page, root = (Path(os.path.abspath(each)) for each in (file, work, root))  # noqa: PTH100
    if not (audio.is_relative_to(root) and page.is_relative_to(root)):
        return None
    return "./" + quote(os.fsencode(Path(os.path.relpath(audio, page)).as_posix()))
