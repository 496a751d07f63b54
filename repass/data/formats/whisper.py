"""Whisper's JSON: `segments`, each with `text`, times, `avg_logprob` and perhaps `words`.

WhisperX, faster-whisper, whisper-timestamped and OpenAI's API write variants of it.
"""

import math
import re
from collections.abc import Sequence
from itertools import islice

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Alternative, Piece
from repass.data.formats.shared.services import Keys, Service
from repass.data.formats.shared.timing import realigned
from repass.data.language import split_unspaced
from repass.data.nbest import SCORE

_KEYS = Keys(
    text=("text", "word"),
    confidence=("probability", "confidence", "score"),
    speaker=("speaker", "speaker_id"),
)
_FACTS = ("no_speech_prob", "compression_ratio", "avg_logprob")
_ONLY_TEXT = re.compile(r'\s*+\{\s*+"text"\s*+:\s*+"(?:[^"\\]|\\.)*+"\s*+(\}\s*+\Z|,\s*+"usage")')
_OF_MANY_FILES = r"(?:audio|file|path|recording|utt|wav)\w*"


class Whisper(Service):
    """JSON of Whisper, WhisperX, faster-whisper, whisper-timestamped or OpenAI's API."""

    note = "score: avg_logprob, a natural log for each token, averaged"

    def recognizes(self, lines: Sequence[str]) -> bool:
        return (
            is_json_with(lines, "segments", "(?:text|word_segments|language)")
            or is_json_with(lines, "(?:avg_logprob|word_segments)")
            or is_json_with(lines, "words", "(?:text|word)", "start", "end")
            or (is_json_with(lines, "text", "start", "end") and not _names_files(lines))
            or _ONLY_TEXT.match("".join(lines)) is not None
        )

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        """faster-whisper gives the segments alone."""
        if all("start" in each and "segments" not in each for each in documents):
            return [[*map(_piece, documents)]]
        return super().of_documents(documents)

    def pieces(self, document: Node) -> list[Piece]:
        """OpenAI lists the words beside the segments, or in their place."""
        pieces = [*map(_piece, document.items("segments"))]
        if not pieces and ("text" in document or "segments" not in document):
            return [Piece([_whole(document)])]
        firsts = [piece.hypotheses[0] for piece in pieces]
        if not any(said.words for said in firsts) and (listed := document.items("words")):
            each = [split_unspaced(said.text) for said in firsts]
            words = iter(
                realigned([text for own in each for text in own], [*map(_KEYS.word, listed)])
            )
            for piece, said, own in zip(pieces, firsts, each, strict=True):
                piece.hypotheses = [Alternative(said.text, [*islice(words, len(own))], said.scores)]
        return pieces


def _names_files(lines: Sequence[str]) -> bool:
    """Whether the records name audio files, as in a data set's manifest."""
    return is_json_with(lines, _OF_MANY_FILES)


def _whole(document: Node) -> Alternative:
    """Without segments. Any other list than `words` may hold times, in an unknown layout."""
    lists = {key for key, own in document.value.items() if own and isinstance(own, list)}
    if "words" not in lists and ("text" not in document or lists - {"logprobs"}):
        raise document.fault('lacks "segments"')
    return _KEYS.said(document)._replace(scores={})


def _piece(segment: Node) -> Piece:
    scores = {SCORE: segment["avg_logprob"].number()} if "avg_logprob" in segment else {}
    piece = _KEYS.piece(segment, [_KEYS.said(segment)._replace(scores=scores)])
    piece.facts = {key: fact for key in _FACTS if math.isfinite(fact := segment.optional(key))}
    return piece
