"""whisper.cpp's `transcription` and the transformers pipeline's `chunks`: pieces, or else words."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.part import most
from repass.data.formats.shared.recordings import Alternative, Piece
from repass.data.formats.shared.services import Service
from repass.data.formats.shared.timing import Word
from repass.data.language import Language, split_unspaced
from repass.errors import log

_SPECIAL = re.compile(r"\[_\w+\]|\[BLANK_AUDIO\]|\[SPEAKER_TURN\]")
_WINDOW = 30  # seconds that Whisper hears at once


class WhisperCpp(Service):
    """whisper.cpp's JSON."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "transcription", "(?:systeminfo|offsets)")

    def pieces(self, document: Node) -> list[Piece]:
        segments = document["transcription"].items()
        parts = [*map(_timed, segments)]
        return _pieces(parts, [*map(_tokens, segments, parts)])


class Transformers(Service):
    """The `chunks` of transformers' speech pipeline, or of insanely-fast-whisper."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "(?:chunks|speakers)", "text", "timestamp")

    def pieces(self, document: Node) -> list[Piece]:
        """insanely-fast-whisper repeats the chunks under `speakers`, with their labels."""
        chunks, labelled = document["chunks"].items(), document.items("speakers")
        if not chunks:
            return [Piece([Alternative(document.label("text") or "")])]
        parts = [*map(_chunk, labelled if len(labelled) == len(chunks) else chunks)]
        restarts = any(b.start < a.start - _WINDOW / 3 for a, b in pairwise(parts))
        if restarts and not any(part.start > _WINDOW for part in parts):
            message = "%s: the times start again in each window. They are put end to end, so later"
            log.warning(f"{message} ones may be early.", document.path)
            parts = _end_to_end(parts)
        return _pieces(parts, [[]] * len(parts))


def _timed(node: Node) -> Word:
    times = node.first("offsets")
    start, end = (times.optional(key) / 1000 if times else math.nan for key in ("from", "to"))
    speaker = (node.label("speaker") or "").strip("?") or None
    return Word(_SPECIAL.sub("", node["text"].raw()), start, end, node.optional("p"), speaker)


def _tokens(segment: Node, whole: Word) -> list[Word]:
    """Where silence was skipped, tokens may be timed without it. Such times are dropped."""
    tokens = [token for token in map(_timed, segment.items("tokens")) if token.text]
    if any(token.start < whole.start - 1 for token in tokens):
        return [Word(token.text, confidence=token.confidence) for token in tokens]
    return tokens


def _chunk(node: Node) -> Word:
    """The last has no end if the audio stops in the middle of a word."""
    if len(times := [time.number() for time in node["timestamp"].items()]) != 2:
        raise node["timestamp"].fault("is not a start and an end")
    return Word(node["text"].raw(), times[0], times[1], speaker=node.label("speaker"))


def _end_to_end(parts: Sequence[Word]) -> list[Word]:
    moved, shift = [parts[0]], 0.0
    for before, part in pairwise(parts):
        if part.start < before.start:
            shift += max(before.start, before.end)
        moved.append(part._replace(start=part.start + shift, end=part.end + shift))
    return moved


def _pieces(parts: Sequence[Word], tokens: Sequence[list[Word]]) -> list[Piece]:
    """Asked for word times, both tools make each word, or each token, a piece."""
    texts = [part.text for part in parts]
    short = most([*map(split_unspaced, texts)], lambda words: len(words) < 4)
    if short and all(len(text.split()) < 2 for text in texts):
        spaced = any(text.startswith(" ") for text in texts)
        return [Piece([Alternative("".join(texts) if spaced else Language().join(texts), parts)])]
    pairs = zip(parts, tokens, strict=True)
    return [
        Piece([Alternative(p.text, own)], p.start, p.end, speaker=p.speaker) for p, own in pairs
    ]
