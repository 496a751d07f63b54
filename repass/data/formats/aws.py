"""Amazon Transcribe: `results.segments[].alternatives[]`, or without those, one transcript."""

import math
from collections.abc import Sequence

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Piece,
    Recordings,
    log_confidence,
    optional,
    spoken,
)
from repass.data.formats.shared.segments import Hypothesis


class Aws(Recordings):
    note = "confidence: the natural log of the words' mean confidence; AWS gives no total"

    def recognizes(self, lines: Sequence[str]) -> bool:
        named = is_json_with(lines, "jobName") or is_json_with(lines, "results", "transcripts")
        return named or is_json_with(lines, "results", "items", "content")

    def pieces(self, document: Node) -> list[Piece]:
        results = document["results"]
        if segments := results.items("segments"):
            return [_piece(segment) for segment in segments]
        text = " ".join(each["transcript"].text() for each in results["transcripts"].items())
        return [Piece([_hypothesis(text, results.items("items"))])]


def _piece(segment: Node) -> Piece:
    rows = [
        _hypothesis(each["transcript"].text(), each.items("items"))
        for each in segment["alternatives"].items()
    ]
    return Piece(rows, optional(segment, "start_time"), optional(segment, "end_time"))


def _hypothesis(text: str, items: Sequence[Node]) -> Hypothesis:
    """Punctuation has no times. At the top, an item's confidence is in its own alternatives."""
    words = [
        (
            optional(item, "start_time"),
            optional(item, "end_time"),
            optional(next(iter(item.items("alternatives")), item), "confidence"),
        )
        for item in items
        if item.first("start_time")
    ]
    sure = [confidence for _, _, confidence in words if not math.isnan(confidence)]
    return spoken(text, words, log_confidence(sum(sure) / len(sure) if sure else math.nan))
