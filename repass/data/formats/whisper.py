"""Whisper's JSON: `segments`, each with `text`, times, `avg_logprob` and perhaps `words`."""

from collections.abc import Sequence

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece, Recordings, Unit, Word, optional, spoken
from repass.data.nbest import SCORE


class Whisper(Recordings):
    """Its pieces differ from run to run, so by default a recording is one segment."""

    note = "score: avg_logprob, a natural log for each token, averaged"

    def __init__(self, *, by: Unit = "recording") -> None:
        super().__init__(by=by)

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "segments", "text")

    def pieces(self, document: Node) -> list[Piece]:
        return [_piece(segment) for segment in document["segments"].items()]


def _piece(segment: Node) -> Piece:
    scores = {SCORE: segment["avg_logprob"].number()} if "avg_logprob" in segment else {}
    row = spoken(segment["text"].text(), [_word(word) for word in segment.items("words")], scores)
    return Piece([row], optional(segment, "start"), optional(segment, "end"))


def _word(word: Node) -> Word:
    """Whisper, whisper-timestamped and WhisperX each have their own name for the confidence."""
    sure = optional(word, "probability", "confidence", "score")
    return optional(word, "start"), optional(word, "end"), sure
