"""Azure Speech: results with an `NBest` list; in batch output, `recognizedPhrases` with `nBest`;
from fast transcription, `phrases`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal
from urllib.parse import unquote

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Alternative,
    Piece,
    Unit,
    in_time_order,
    log_confidence,
    recording_name,
)
from repass.data.formats.shared.services import Keys, Service
from repass.errors import RepassError

_KEYS = Keys(
    text=("word", "Word", "displayText"),
    start=("offsetInTicks", "Offset"),
    duration=("durationInTicks", "Duration"),
    confidence=("confidence", "Confidence"),
    speaker=("speaker", "SpeakerId"),
    channel=("channel", "Channel"),
    per_second=1e7,
)
_FAST = Keys(
    start=("offsetMilliseconds", "offset"),
    duration=("durationMilliseconds", "duration"),
    per_second=1000,
)
_BATCH = ("recognizedPhrases", "combinedRecognizedPhrases")
_SILENCE = ("Success", "NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation")


class AzureFast(Service):
    """Azure Speech's fast transcription."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        timed = is_json_with(lines, "phrases", "(?:offset|duration)Milliseconds")
        return timed or is_json_with(lines, "combinedPhrases")

    def pieces(self, document: Node) -> list[Piece]:
        return in_time_order(map(_FAST.piece, document["phrases"].items()))


class Azure(Service):
    """Azure Speech's live or batch results.

    Args:
        text: Which written form to read.
    """

    def __init__(
        self, *, by: Unit = "piece", text: Literal["lexical", "itn", "display"] = "lexical"
    ) -> None:
        super().__init__(by=by)
        self._keys = (text, "ITN" if text == "itn" else text.capitalize())

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "(?:[Nn]Best|[Rr]ecognitionStatus|[a-z]*[Rr]ecognizedPhrases)")

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        """A live session's results follow one another, and are all one recording."""
        if documents and not any(document.first(*_BATCH) for document in documents):
            return [[*map(self._piece, documents)]]
        return super().of_documents(documents)

    def pieces(self, document: Node) -> list[Piece]:
        """A batch job numbers its files, so such a file's recording is named by its source."""
        pieces = in_time_order(map(self._piece, document.items("recognizedPhrases"))) or [Piece([])]
        if source := (document.label("source") or "").partition("?")[0]:  # the rest holds a key
            for piece in pieces:
                piece.context["source_url"] = source
                if is_numbered_by_job(recording_name(document.path)):
                    piece.recording = recording_name(unquote(source))
        return pieces

    def _piece(self, result: Node) -> Piece:
        status = result.first("recognitionStatus", "RecognitionStatus")
        if status and isinstance(status.value, str) and status.value not in _SILENCE:
            raise status.fault(f"is {status.value[:40]!r}, so this was not transcribed")
        rows = [*map(self._said, result.items("NBest", "nBest"))]
        if not rows and "DisplayText" in result:  # the simple format
            rows = [Alternative(result["DisplayText"].text())]
        elif not rows and not status:
            raise result.fault('lacks "RecognitionStatus", as an interim result does')
        piece = _KEYS.piece(result, rows)
        return replace(piece, speaker=None) if piece.speaker == "Unknown" else piece

    def _said(self, node: Node) -> Alternative:
        text = node.first(*self._keys) or node[self._keys[0]]
        spoken, shown = node.items("Words", "words"), node.items("displayWords", "DisplayWords")
        words = (shown or spoken) if self._keys[0] == "display" else (spoken or shown)
        scores = log_confidence(node.optional(*_KEYS.confidence))
        return Alternative(text.text(), [*map(_KEYS.word, words)], scores)


def is_numbered_by_job(name: str) -> bool:
    return name.startswith("contenturl_")


def is_report(document: Node) -> bool:
    """Whether a file in a folder tells of a batch job, rather than of a recording."""
    if "failedTranscriptionsCount" in document and (
        failed := document["failedTranscriptionsCount"].number()
    ):
        cause = f"{failed:g} of the job's recordings were not transcribed. Transcribe them"
        raise RepassError(f"{cause} again, or move this report away.", document.path)
    return "successfulTranscriptionsCount" in document
