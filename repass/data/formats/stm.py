"""NIST's STM: `recording channel speaker start end [<labels>] words`, a turn on each line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from repass.data.files import PathLike
from repass.data.formats.shared.part import numbered
from repass.data.formats.shared.recordings import Alternative, Piece, Recordings, by_recording
from repass.data.formats.shared.tracks import SECONDS, Track
from repass.data.listing import Listing
from repass.data.references import Parts, group, parse_reference, plain
from repass.errors import RepassError

_LINE = re.compile(rf"\s*+(\S++)\s++(\S++)\s++(\S++)\s++{SECONDS}\s++{SECONDS}(?:\s++|$)", re.ASCII)
_LABELS = re.compile(r"<(?!unk>|UNK>)[^\s<>]*+>(?:\s++|$)")
_TAGS = re.compile(r"(?<=[^\s\\]);(?=;?\w)\S*+")  # as in word;tag1;tag2
_IGNORED = "IGNORE_TIME_SEGMENT_IN_SCORING"


class Turn(NamedTuple):
    recording: str
    channel: str
    speaker: str
    start: float
    end: float
    parts: Parts | None  # None for a span that is not scored


class Stm(Recordings):
    """NIST's STM, with a speaker's turn on each line."""

    keyed = True

    def recognizes(self, lines: Sequence[str]) -> bool:
        """In CTM the third field is a time, and the fifth a word."""
        comments = [line for line in lines if line.lstrip().startswith(";;")]
        found = [match for match in map(_LINE.match, lines) if match and match[1][:2] != ";;"]
        found = [match for match in found if not re.fullmatch(r"[0-9]*+[.,][0-9]++", match[3])]
        fractions = any(not (match[4] + match[5]).isdigit() for match in found)
        forward = not fractions and all(int(match[4]) < int(match[5]) for match in found)
        repeats = forward and len({match.group(1, 2) for match in found}) * 2 <= len(found)
        labelled = any(_LABELS.match(match.string, match.end()) for match in found)
        enough = len(found) >= 0.8 * (len(lines) - len(comments))
        return bool(found) and enough and (fractions or repeats or labelled)

    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        return by_recording(
            Piece(
                [Alternative(plain(turn.parts or ()))],
                *turn[3:5],
                turn.channel,
                turn.speaker,
                turn[0],
            )
            for turn in read_turns(lines, path)
        )

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        """With their alternatives, and the spans that are not scored."""
        listing, tracks = self.read(lines, path), by_track(read_turns(lines, path))
        each = (tracks[own["recording"], own["channel"]] for own in listing.nbest.context or ())
        return replace(listing, references=[*map(reference_of, each)])


def read_turns(lines: Sequence[str], path: PathLike) -> list[Turn]:
    turns = []
    for number, line in zip(*numbered(lines, path), strict=True):
        if line.lstrip().startswith(";;"):
            continue
        if not (found := _LINE.match(line)):
            cause = "STM needs: recording channel speaker start end words. Is the file cut off?"
            raise RepassError(cause, path, number)
        start, end = (float(time.replace(",", ".")) for time in found.group(4, 5))
        if end < start:
            cause = f"the turn ends at {end:g}, before its start. The fifth field is no duration."
            raise RepassError(cause, path, number)
        labels = _LABELS.match(line, found.end())
        text = _TAGS.sub("", line[(labels or found).end() :]).replace("\\;", ";")
        parts = None if text.strip().upper() == _IGNORED else parse_reference(text, path, number)
        turns.append(Turn(found[1], found[2], found[3], start, end, parts))
    return turns


def by_track(turns: Sequence[Turn]) -> dict[Track, list[Turn]]:
    """Each recording's and channel's turns, in the order of time."""
    tracks: dict[Track, list[Turn]] = {}
    for turn in turns:
        tracks.setdefault((turn.recording, turn.channel), []).append(turn)
    return {key: sorted(own, key=lambda turn: turn.start) for key, own in tracks.items()}


def reference_of(turns: Sequence[Turn]) -> Sequence[str]:
    """One track's turns as one reference."""
    parts = tuple(part for turn in turns for part in turn.parts or ())
    unscored = [(turn.start, turn.end) for turn in turns if turn.parts is None]
    return group([parts], unscored, tuple((t.speaker, plain(t.parts)) for t in turns if t.parts))
