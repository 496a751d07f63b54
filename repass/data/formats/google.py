"""Google Speech-to-Text: `results[].alternatives[]`, with `transcript` and `confidence`."""

import math
from collections.abc import Sequence
from dataclasses import replace

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Piece,
    Recordings,
    Word,
    log_confidence,
    optional,
    spoken,
)


class Google(Recordings):
    note = "confidence: the natural log of Google's, which is no probability of the text"

    def recognizes(self, lines: Sequence[str]) -> bool:
        silent = is_json_with(lines, "total_?[Bb]illed_?[Tt]ime")
        return silent or is_json_with(lines, "results", "alternatives")

    def pieces(self, document: Node) -> list[Piece]:
        """The service leaves out whatever is empty or zero, so silence has no `results`."""
        response = document.first("response") or document
        if not response.first("results", "totalBilledTime", "total_billed_time", "metadata"):
            raise response.fault('lacks "results"')
        return [_piece(result) for result in response.items("results") if not _repeats(result)]


def _repeats(result: Node) -> bool:
    """With speaker tags, a last result lists every word again, with no transcript."""
    return any(
        first.items("words") and not ("transcript" in first and first["transcript"].text())
        for first in result.items("alternatives")[:1]
    )


def _piece(result: Node) -> Piece:
    alternatives = result["alternatives"].items() if "alternatives" in result.fields() else []
    rows = [
        spoken(
            each["transcript"].text() if "transcript" in each else "",
            [_word(word) for word in each.items("words")],
            log_confidence(_confidence(each)),
        )
        for each in alternatives
    ]
    end = _seconds(result, "resultEndTime", "result_end_time", "resultEndOffset")
    channel = result.first("channelTag", "channel_tag")
    piece = Piece(rows, end=end, channel=channel.name() if channel else None)
    if alternatives and 0 < _confidence(alternatives[0]) <= 1:  # often only the first has one
        piece.context["confidence"] = _confidence(alternatives[0])
    return piece


def _confidence(node: Node) -> float:
    return optional(node, "confidence") or math.nan  # 0 means that it was not set


def _word(word: Node) -> Word:
    start = _seconds(word, "startTime", "start_time", "startOffset", "start_offset")
    end = _seconds(word, "endTime", "end_time", "endOffset", "end_offset")
    return 0.0 if math.isnan(start) else start, end, _confidence(word)


def _seconds(node: Node, *keys: str) -> float:
    """`"1.5s"`, or `{"seconds": "1", "nanos": 500000000}`."""
    if (time := node.first(*keys)) is None:
        return math.nan
    if isinstance(time.value, dict):
        whole, nanos = (time[key].number() if key in time else 0.0 for key in ("seconds", "nanos"))
        return whole + nanos / 1e9
    value = time.value.removesuffix("s") if isinstance(time.value, str) else time.value
    return replace(time, value=value).number()
