"""Google Speech-to-Text: `results[].alternatives[]`, with `transcript` and `confidence`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Piece,
    Recordings,
    Word,
    log_confidence,
    optional,
    spoken,
)
from repass.data.formats.shared.segments import Hypothesis
from repass.errors import RepassError, excerpt

_FINAL = ("isFinal", "is_final")
_SPEAKER = ("speakerTag", "speaker_tag", "speakerLabel", "speaker_label")
_NO_WORDS = re.compile(r"(?i)metadata|@type|results|(?:total_?billed|request|speech)\w+")


class Google(Recordings):
    note = "confidence: the natural log of Google's, which is no probability of the text"

    def recognizes(self, lines: Sequence[str]) -> bool:
        silent = is_json_with(lines, "(?:total_?[Bb]illed_?[A-Za-z]+|progress_?[Pp]ercent)")
        deepgram = is_json_with(lines, "channels")
        return silent or (is_json_with(lines, "results", "alternatives") and not deepgram)

    def recordings(self, documents: Iterable[Node]) -> list[list[Piece]]:
        """A stream's responses are all one recording, and a batch's response has several."""
        each = [results for document in documents for results in _recordings(document)]
        if any(result.first(*_FINAL, "stability") for results in each for result in results):
            each = [_final([result for results in each for result in results])]
        return [[_piece(result) for result in results if not _repeats(result)] for results in each]


def _recordings(document: Node) -> list[list[Node]]:
    """Each one's results. Whatever is empty, zero or false is left out, so silence has none."""
    _check_succeeded(document)
    response = document.first("response") or document
    metadata = document.value.get("metadata")
    if "name" in document or "done" in document or "progress" in str(metadata):  # an operation
        if response is document and document.value.get("done") is not True:
            cause = "the operation is not done, so this is no transcript. Fetch it again."
            raise RepassError(cause, document.path, document.line)
    elif response.value and not any(map(_NO_WORDS.fullmatch, response.fields())):
        raise response.fault('lacks "results"')
    if not ((results := response.first("results")) and isinstance(results.value, dict)):
        return [response.items("results")]
    return [_of_file(file) for file in results.fields().values()]


def _of_file(file: Node) -> list[Node]:
    """From version 2's batch response."""
    _check_succeeded(file)
    inline = file.first("inlineResult", "inline_result")
    if not inline and "transcript" not in file:
        cause = f"{file.place} was written to Cloud Storage. Give that file."
        raise RepassError(cause, file.path, file.line)
    transcript = (inline or file).first("transcript")
    return transcript.items("results") if transcript else []


def _check_succeeded(node: Node) -> None:
    if (error := node.first("error")) and (error.first("code") or error.first("message")):
        said = error["message"].text() if "message" in error else str(error["code"].value)
        if said not in ("", "0"):
            cause = f"Google reports an error ({excerpt(said, 200)}), so this is no transcript."
            raise RepassError(f"{cause} Transcribe the audio again.", node.path, node.line)


def _final(results: list[Node]) -> list[Node]:
    """A stream's interim results are guesses, which a final one replaces."""
    final = [bool((flag := result.first(*_FINAL)) and flag.value) for result in results]
    if not final[-1]:
        cause = "the stream ends in an interim result, so its last words are not final."
        raise RepassError(f"{cause} Was it cut off?", results[-1].path, results[-1].line)
    return [*compress(results, final)]


def _repeats(result: Node) -> bool:
    """With speaker tags, a last result lists every word again, with no transcript."""
    return any(
        first.items("words") and not ("transcript" in first and first["transcript"].text())
        for first in result.items("alternatives")[:1]
    )


def _piece(result: Node) -> Piece:
    alternatives = result["alternatives"].items() if "alternatives" in result.fields() else []
    rows = [*map(_hypothesis, alternatives)]
    end = _seconds(result, "resultEndTime", "result_end_time", "resultEndOffset")
    channel = result.first("channelTag", "channel_tag")
    piece = Piece(rows, end=end, channel=channel.name() if channel else None)
    if alternatives and 0 < _confidence(alternatives[0]) <= 1:  # often only the first has one
        piece.context["confidence"] = _confidence(alternatives[0])
    return piece


def _hypothesis(alternative: Node) -> Hypothesis:
    text = alternative["transcript"].text() if "transcript" in alternative else ""
    words = alternative.items("words")
    if text and any(word.first(*_SPEAKER) for word in words[:1]):
        words = words[-len(text.split()) :]  # with speakers, the earlier results' words come too
    return spoken(text, [*map(_word, words)], log_confidence(_confidence(alternative)))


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
