"""Recognisers that give one JSON document for a recording, in consecutive pieces."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from repass.data.files import PathLike, first_lines, plain_suffix, read_lines, read_text
from repass.data.formats.shared.documents import Node, records
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build
from repass.data.language import Language
from repass.data.listing import Listing
from repass.data.word_details import CONFIDENCES, DURATIONS, STARTS
from repass.errors import RepassError

Unit = Literal["piece", "recording"]
Word = tuple[float, float, float]  # start, end and confidence; NaN if not given

CONFIDENCE = "confidence"
_JUDGED = 10  # files of a folder


@dataclass
class Piece:
    hypotheses: list[Hypothesis]
    start: float = math.nan
    end: float = math.nan
    channel: str | None = None
    context: dict[str, Any] = field(default_factory=dict)


def spoken(text: str, words: Sequence[Word], scores: dict[str, float]) -> Hypothesis:
    """Times and confidences are kept if there is one for each word of the text."""
    details: dict[str, Any] = {}
    if len(words) == len(text.encode().split()):
        words = _with_missing_times(words)
        if all(0 <= start <= end < 1e12 for start, end, _ in words):
            details[STARTS] = [start for start, _, _ in words]
            details[DURATIONS] = [round(end - start, 6) for start, end, _ in words]
        if any(0 <= sure <= 1 for _, _, sure in words):
            details[CONFIDENCES] = [sure if 0 <= sure <= 1 else None for _, _, sure in words]
    return Hypothesis(text, scores, details=details)


def _with_missing_times(words: Sequence[Word]) -> Sequence[Word]:
    """A word with no times, as WhisperX leaves a numeral, gets the gap between its neighbours."""
    filled, previous = list(words), math.nan
    for at, (start, end, sure) in enumerate(words):
        if math.isnan(start) and math.isnan(end):
            later = (word[0] for word in words[at + 1 : at + 50] if not math.isnan(word[0]))
            end = next(later, previous)
            filled[at] = min(end, previous), end, sure  # `min` passes over a NaN in second place
        previous = end
    return filled


def optional(node: Node, *keys: str) -> float:
    return found.number() if (found := node.first(*keys)) else math.nan


def log_confidence(confidence: float) -> dict[str, float]:
    """As a column; none if it was not given."""
    return {CONFIDENCE: math.log(max(confidence, 1e-10))} if 0 <= confidence <= 1.01 else {}


class Recordings(ABC):
    """A file is one recording, or several documents that are one each; a folder has many files.

    With `by=piece` each piece is a segment. With `by=recording`, each recording and channel is
    one, whose only hypothesis is its pieces' first ones.
    """

    note: str

    def __init__(self, *, by: Unit = "piece") -> None:
        self._by = by

    @abstractmethod
    def recognizes(self, lines: Sequence[str]) -> bool: ...

    @abstractmethod
    def recordings(self, documents: Iterable[Node]) -> list[list[Piece]]:
        """The pieces of each recording in one file's documents."""

    def is_report(self, document: Node) -> bool:
        """Whether a file in a folder tells of the job, rather than of a recording."""
        return False

    def recognizes_path(self, path: Path) -> bool:
        """The first files may be of silence, which says little about the service."""
        samples = (first_lines(read_text(file)) for file in _documents(path)[:_JUDGED])
        return any(sample and self.recognizes(sample) for sample in samples)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        """A lone file's segments are numbered, as another system's file has another name."""
        segments = self._segments(records(lines, path), Path(path)).values()
        return self._listing({str(at): segment for at, segment in enumerate(segments)}, path)

    def read_path(self, path: Path) -> Listing:
        if not path.is_dir():
            return self.read(read_lines(path), path)
        segments: dict[str, Segment] = {}
        for file in _documents(path):
            if not (documents := [*records(read_lines(file), file)]):
                raise RepassError("the file is empty. Did the step that writes it fail?", file)
            own = {} if self.is_report(documents[0]) else self._segments(documents, file)
            for name, segment in own.items():
                add_segment(segments, name, segment, file, None)
        return self._listing(segments, path)

    def _segments(self, documents: Iterable[Node], file: Path) -> dict[str, Segment]:
        stem = re.sub(
            r"(?i)(\.(wav|mp3|flac|m4a|ogg))?(\.jsonl?)?(\.gz|\.xz|\.bz2)?$", "", file.name
        )
        recordings, segments = self.recordings(documents), {}
        for number, pieces in enumerate(recordings, 1):
            name = stem if len(recordings) == 1 else f"{stem}-{number}"
            pieces = pieces or [Piece([])]
            if self._by == "recording":
                channels = sorted({piece.channel for piece in pieces}, key=str)
                pieces = [_joined([p for p in pieces if p.channel == c]) for c in channels]
            for at, piece in enumerate(pieces, 1):
                part = piece.channel if self._by == "recording" else f"{at:04}"
                segments[name if len(pieces) == 1 else f"{name}-{part}"] = _segment(piece, name)
        return segments

    def _listing(self, segments: dict[str, Segment], path: PathLike) -> Listing:
        """A column must have a value for every hypothesis but those of silence."""
        rows = [row for segment in segments.values() for row in segment.hypotheses]
        worded = [row.scores for row in rows if row.text]
        names = [name for name in next(iter(worded), {}) if all(name in own for own in worded)]
        for row in rows:
            row.scores = {name: row.scores.get(name, 0.0) for name in names}
        notes = [self.note if names else "scores: none, as not every hypothesis has one"]
        return build(segments, path, *notes, f"segments: one for each {self._by}")


def _documents(folder: Path) -> list[Path]:
    files = folder.iterdir() if folder.is_dir() else ()
    return sorted(f for f in files if plain_suffix(f) == ".json" and not f.name.startswith("."))


def _segment(piece: Piece, recording: str) -> Segment:
    """Silence is an empty hypothesis."""
    context = {"recording": recording, **piece.context}
    times = {"start": piece.start, "end": piece.end}
    context |= {key: time for key, time in times.items() if math.isfinite(time)}
    if piece.channel is not None:
        context["channel"] = piece.channel
    return Segment(piece.hypotheses or [spoken("", [], {})], context=context)


def _joined(pieces: Sequence[Piece]) -> Piece:
    """A score becomes its mean over the words."""
    firsts = [p.hypotheses[0] for p in pieces if p.hypotheses and p.hypotheses[0].text.strip()]
    whole = Hypothesis(Language().join([row.text for row in firsts]))
    sizes = [len(row.text.encode().split()) for row in firsts]
    for key in (STARTS, DURATIONS, CONFIDENCES):
        given = [key in row.details for row in firsts]
        if sum(sizes) == len(whole.text.encode().split()) and (
            all(given) or (key == CONFIDENCES and any(given))
        ):
            each = (row.details.get(key, [None] * n) for row, n in zip(firsts, sizes, strict=True))
            whole.details[key] = [value for values in each for value in values]
    for name in firsts[0].scores if firsts else ():
        if all(name in row.scores for row in firsts):
            weighted = (row.scores[name] * size for row, size in zip(firsts, sizes, strict=True))
            whole.scores[name] = sum(weighted) / sum(sizes)
    context = {key: value for key, value in pieces[0].context.items() if key != CONFIDENCE}
    return Piece([whole], pieces[0].start, pieces[-1].end, pieces[0].channel, context)
