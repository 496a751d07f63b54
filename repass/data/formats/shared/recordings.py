"""Transcripts of whole recordings, which come in consecutive pieces of time."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from repass.data.files import COMPRESSED, PathLike
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build
from repass.data.formats.shared.timing import Word, as_details, interpolated, letters, realigned
from repass.data.language import Language, split_unspaced
from repass.data.listing import Listing
from repass.data.word_details import ESTIMATED_TIMES, PIECES, STARTS
from repass.errors import RepassError

Unit = Literal["piece", "recording"]

CONFIDENCE = "confidence"
_ENDINGS = re.compile(
    r"(?i)(\.(wav|mp3|mp4|flac|m4a|ogg|opus|webm|mkv|mov))?"
    r"(_transcript_[-0-9a-f]{36})?"  # which Google adds
    rf"(\.seglst)?(\.(jsonl?|nlp|ctm|stm|vtt|srt|txt|rttm))?{COMPRESSED}$"
)
_LONGEST_WORD = 20  # seconds


class Alternative(NamedTuple):
    """A hypothesis for a piece, with the words as the recogniser lists them."""

    text: str
    words: Sequence[Word] = ()
    scores: dict[str, float] = {}  # noqa: RUF012 (never changed)


@dataclass
class Piece:
    hypotheses: list[Alternative]
    start: float = math.nan
    end: float = math.nan
    channel: str | None = None
    speaker: str | None = None
    recording: str | None = None  # if the file names it
    context: dict[str, Any] = field(default_factory=dict)  # of its segment
    facts: dict[str, Any] = field(default_factory=dict)  # beside its times in the detail `pieces`


def recording_name(path: PathLike) -> str:
    """`call` for `call.wav.json.gz`. Accents are composed, as macOS may store them apart."""
    return normalize("NFC", _ENDINGS.sub("", Path(path).name, count=1))


def log_confidence(confidence: float) -> dict[str, float]:
    """As a column; none if it was not given."""
    return {CONFIDENCE: math.log(max(confidence, 1e-10))} if 0 <= confidence <= 1.01 else {}


def in_time_order(pieces: Iterable[Piece]) -> list[Piece]:
    every = list(pieces)
    timed = all(piece.start >= 0 for piece in every)
    return sorted(every, key=lambda piece: piece.start) if timed else every


def by_recording(pieces: Iterable[Piece]) -> list[list[Piece]]:
    recordings: dict[str | None, list[Piece]] = {}
    for piece in pieces:
        recordings.setdefault(piece.recording, []).append(piece)
    return [*map(in_time_order, recordings.values())]


def segment_ids(recording: str, channels: Sequence[object], pieces: bool) -> list[str]:
    """For a recording's segments, given the channel of each."""
    numbered = pieces or len(set(channels)) < len(channels)
    parts = [f"{at:04}" for at in range(1, len(channels) + 1)] if numbered else channels
    return [f"{recording}-{part}" for part in parts] if len(channels) > 1 else [recording]


class Recordings(ABC):
    """A transcript of whole recordings.

    With `by=piece` each piece is a segment. With `by=recording`, each recording and channel is one,
    whose only hypothesis joins its pieces' first ones.

    Args:
        by: What a segment is.
    """

    note = "confidence: the natural log of the recogniser's, which is no probability of the text"
    keyed = False  # whether the file names its recordings, as another system's would

    def __init__(self, *, by: Unit = "recording") -> None:
        self.by = by

    @abstractmethod
    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        """The pieces of each recording in the file."""

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments: dict[str, Segment] = {}
        recordings, stem = self.recordings(lines, path), recording_name(path)
        for number, pieces in enumerate(recordings, 1):
            pieces = pieces or [Piece([])]
            _check_seconds(pieces, path)
            name = pieces[0].recording or (stem if len(recordings) == 1 else f"{stem}-{number}")
            groups = [[piece] for piece in pieces]
            if self.by == "recording":
                channels = sorted({piece.channel for piece in pieces}, key=str)
                groups = [[piece for piece in pieces if piece.channel == c] for c in channels]
            ids = segment_ids(name, [group[0].channel for group in groups], self.by == "piece")
            for own, group in zip(ids, groups, strict=True):
                key = own if self.keyed else str(len(segments))
                add_segment(segments, key, self._segment(group, name), path, None)
        # A column must have a value for every hypothesis but those of silence.
        rows = [row for segment in segments.values() for row in segment.hypotheses]
        worded = [row.scores for row in rows if row.text]
        names = [name for name in next(iter(worded), {}) if all(name in own for own in worded)]
        for row in rows:
            row.scores = {name: row.scores.get(name, 0.0) for name in names}
        notes = [self.note] if names else []
        if any(worded) and not names:
            notes = ["scores: none, as not every hypothesis has one"]
        return build(segments, path, *notes, f"segments: one for each {self.by}")

    def _segment(self, pieces: Sequence[Piece], recording: str) -> Segment:
        """Silence is an empty hypothesis."""
        first = pieces[0]
        context = {"recording": recording, **first.context}
        ends = [piece.end for piece in pieces if piece.end >= 0]
        times = {"start": first.start, "end": max(ends, default=math.nan)}
        context |= {key: time for key, time in times.items() if math.isfinite(time)}
        if first.channel is not None:
            context["channel"] = first.channel
        if self.by == "recording":
            context.pop(CONFIDENCE, None)
            firsts = [(piece, [*piece.hypotheses, Alternative("")][0]) for piece in pieces]
            return Segment([_hypothesis(firsts)], context=context)
        if first.speaker:
            context["speaker"] = first.speaker
        rows = [_hypothesis([(first, said)]) for said in first.hypotheses or [Alternative("")]]
        return Segment(rows, context=context)


def _hypothesis(parts: Sequence[tuple[Piece, Alternative]]) -> Hypothesis:
    """The parts end to end. A score becomes its mean over the words."""
    words: list[Word] = []
    spans, scores, guessed = [], [], 0
    for piece, said in parts:
        own = realigned(split_unspaced(said.text), said.words)
        if not any(word.timed for word in own):
            guessed += len(own)
        own = interpolated(own, piece.start, piece.end)
        words += [w if w.speaker or not piece.speaker else Word(*w[:4], piece.speaker) for w in own]
        if own:
            scores.append((said.scores, len(own)))
        if piece.start >= 0 or piece.end >= 0:
            start = piece.start if piece.start >= 0 or not own else own[0].start
            end = piece.end if piece.end >= 0 or not own else own[-1].end
            if 0 <= start <= end < 1e12:
                spans.append({"start": round(start, 3), "end": round(end, 3), **piece.facts})
    texts = (re.sub(r"[ \t\r\n]+", " ", said.text).strip(" ") for _, said in parts)
    row = Hypothesis(
        Language().join(texts), details=as_details(interpolated(words) if len(parts) > 1 else words)
    )
    if STARTS in row.details and 2 * guessed > len(words):
        row.details[ESTIMATED_TIMES] = True
    if spans:
        row.details[PIECES] = spans
    for name in scores[0][0] if scores else ():
        if all(name in each for each, _ in scores):
            mean = sum(each[name] * size for each, size in scores) / len(words)
            row.scores[name] = scores[0][0][name] if len(scores) == 1 else mean
    return row


def _check_seconds(pieces: Sequence[Piece], path: PathLike) -> None:
    """Several tools share a layout, but not its unit of time."""
    words = [word for piece in pieces for said in piece.hypotheses[:1] for word in said.words]
    long = [word for word in words if word.end - word.start > _LONGEST_WORD]
    if 2 * len(long) > len(words) > 2 and all(len(letters(word.text)) < 30 for word in long):
        cause = f"most words last over {_LONGEST_WORD} seconds. If the times are in milliseconds,"
        raise RepassError(f"{cause} name a format that has those, such as 'assemblyai'.", path)
