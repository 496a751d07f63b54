"""Amazon Transcribe: `results.segments[].alternatives[]`, or without those, one transcript."""

import math
from collections.abc import Iterable, Sequence

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Piece,
    Recordings,
    log_confidence,
    optional,
    spoken,
)
from repass.data.formats.shared.segments import Hypothesis
from repass.data.language import Language
from repass.errors import RepassError, excerpt


class Aws(Recordings):
    note = "confidence: the natural log of the words' mean confidence; AWS gives no total"

    def recognizes(self, lines: Sequence[str]) -> bool:
        named = is_json_with(lines, "jobName") or is_json_with(lines, "results", "transcripts")
        return named or is_json_with(lines, "results", "items", "content")

    def recordings(self, documents: Iterable[Node]) -> list[list[Piece]]:
        return [*map(_pieces, documents)]


def _pieces(document: Node) -> list[Piece]:
    """With several channels, the transcript at the top mixes their words, so it is not used."""
    if (status := document.first("status")) and status.text() != "COMPLETED":
        cause = f"the job's status is {excerpt(status.text())}, so this is no transcript."
        raise RepassError(f"{cause} Fetch it again, or rerun it.", document.path, document.line)
    results = document["results"]
    labels = results.first("channel_labels")
    channels = labels.items("channels") if labels else []
    pieces = [*map(_piece, results.items("segments"))]
    if len(channels) > 1 and not (pieces and all(piece.channel for piece in pieces)):
        return [*map(_channel, channels)]
    if pieces:
        return pieces
    text = " ".join(each["transcript"].text() for each in results["transcripts"].items())
    return [Piece([_hypothesis(text, results.items("items"))])]


def _piece(segment: Node) -> Piece:
    rows = [
        _hypothesis(each["transcript"].text(), each.items("items"))
        for each in segment["alternatives"].items()
    ]
    channel = segment["channel_label"].name() if "channel_label" in segment else None
    return Piece(rows, optional(segment, "start_time"), optional(segment, "end_time"), channel)


def _channel(channel: Node) -> Piece:
    words: list[str] = []
    for item in (items := channel.items("items")):
        content = next(iter(item.items("alternatives")), item)["content"].text()
        if words and "start_time" not in item:  # punctuation
            content = words.pop() + content
        words.append(content)
    return Piece(
        [_hypothesis(Language().join(words), items)], channel=channel["channel_label"].name()
    )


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
