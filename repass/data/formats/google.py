"""Google Speech-to-Text: `results[].alternatives[]`, with `transcript` and `confidence`."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Alternative,
    Piece,
    Unit,
    log_confidence,
    recording_name,
)
from repass.data.formats.shared.services import Service
from repass.data.formats.shared.timing import Word
from repass.errors import RepassError, excerpt

_FINAL = ("isFinal", "is_final")
_NO_WORDS = re.compile(r"(?i)metadata|@type|results|(?:total_?billed|request|speech)\w+")


class Google(Service):
    """Google Speech-to-Text's response, operation, batch or stream."""

    def __init__(self, *, by: Unit = "piece") -> None:
        super().__init__(by=by)

    def recognizes(self, lines: Sequence[str]) -> bool:
        silent = is_json_with(lines, "(?:total_?[Bb]illed_?[A-Za-z]+|progress_?[Pp]ercent)")
        return silent or is_json_with(lines, "results", '(?:alternatives|gs://[^"]*+)')

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        """A stream's responses are all one recording, and a batch's response has several."""
        each = [recording for document in documents for recording in _recordings(document)]
        every = [result for _, results in each for result in results]
        if any(result.first(*_FINAL, "stability") for result in every):
            each = [(None, _final(every))]
        return [_pieces(results, name) for name, results in each]


def _recordings(document: Node) -> list[tuple[str | None, list[Node]]]:
    """Each one's name and results. What is empty, zero or false is left out, as in silence."""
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
        return [(None, response.items("results"))]
    return [(recording_name(uri), _of_file(file)) for uri, file in results.fields().items()]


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


def _pieces(results: list[Node], name: str | None) -> list[Piece]:
    """With speakers, a later result lists the earlier words again, and its labels are the best."""
    pieces = [*map(_piece, results)]
    firsts = [(p.channel, word) for p in pieces for said in p.hypotheses[:1] for word in said.words]
    speakers = {(channel, *word[:3]): word.speaker for channel, word in firsts}
    kept, seen, ends = [], set[object](), dict[str | None, float]()
    for piece in pieces:
        for at, said in enumerate(piece.hypotheses[:1]):
            keys = [(piece.channel, *word[:3]) for word in said.words]
            pairs = zip(keys, said.words, strict=True)
            words = [w._replace(speaker=speakers[key]) for key, w in pairs if key not in seen]
            piece.hypotheses[at] = said._replace(words=words)
            seen.update(key for key in keys if key[-1] >= 0)
            if keys and not said.text:
                break
        else:
            if piece.end >= 0 and not (firsts and firsts[0][1].timed):  # it follows the one before
                piece.start = min(ends.get(piece.channel, 0.0), piece.end)
                ends[piece.channel] = piece.end
            kept.append(piece)
    return [replace(piece, recording=name) for piece in kept or [Piece([])]]


def _piece(result: Node) -> Piece:
    alternatives = result.items("alternatives")
    end = _seconds(
        result, "resultEndTime", "result_end_time", "resultEndOffset", "result_end_offset"
    )
    channel = result.label("channelTag", "channel_tag")
    piece = Piece([*map(_said, alternatives)], end=end, channel=channel)
    if alternatives and 0 < _confidence(alternatives[0]) <= 1:  # often only the first has one
        piece.context["confidence"] = _confidence(alternatives[0])
    return piece


def _said(alternative: Node) -> Alternative:
    text, words = alternative.label("transcript") or "", [*map(_word, alternative.items("words"))]
    return Alternative(text, words, log_confidence(_confidence(alternative)))


def _confidence(node: Node) -> float:
    return node.optional("confidence") or math.nan  # 0 means that it was not set


def _word(word: Node) -> Word:
    """A Japanese word has its reading after a bar. The speaker's tag 0 means none."""
    start = _seconds(word, "startTime", "start_time", "startOffset", "start_offset")
    end = _seconds(word, "endTime", "end_time", "endOffset", "end_offset")
    text, tag = (
        (word.label("word") or "").partition("|")[0],
        word.label("speakerTag", "speaker_tag"),
    )
    speaker = word.label("speakerLabel", "speaker_label") or (None if tag == "0" else tag)
    return Word(
        text, 0.0 if math.isnan(start) and end >= 0 else start, end, _confidence(word), speaker
    )


def _seconds(node: Node, *keys: str) -> float:
    """`"1.5s"`, or `{"seconds": "1", "nanos": 500000000}`."""
    if (time := node.first(*keys)) is None:
        return math.nan
    if isinstance(time.value, dict):
        whole, nanos = (time[key].number() if key in time else 0.0 for key in ("seconds", "nanos"))
        return whole + nanos / 1e9
    value = time.value.removesuffix("s") if isinstance(time.value, str) else time.value
    return replace(time, value=value).number()
