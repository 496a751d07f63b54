"""Azure Speech: results with an `NBest` list; in batch output, `recognizedPhrases` with `nBest`."""

from collections.abc import Iterable, Sequence
from typing import Literal

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import (
    Piece,
    Recordings,
    Unit,
    Word,
    log_confidence,
    optional,
    spoken,
)
from repass.errors import RepassError

_TICKS = 1e7  # in a second
_BATCH = ("recognizedPhrases", "combinedRecognizedPhrases")
_SILENCE = ("Success", "NoMatch", "InitialSilenceTimeout", "BabbleTimeout", "EndOfDictation")


class Azure(Recordings):
    """`text` chooses among the forms of each hypothesis; `lexical` is the words as spoken."""

    note = "confidence: the natural log of Azure's, which is no probability of the text"

    def __init__(
        self, *, by: Unit = "piece", text: Literal["lexical", "itn", "display"] = "lexical"
    ) -> None:
        super().__init__(by=by)
        self._keys = (text, "ITN" if text == "itn" else text.capitalize())

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "(?:[Nn]Best|[Rr]ecognitionStatus|[a-z]*[Rr]ecognizedPhrases)")

    def recordings(self, documents: Iterable[Node]) -> list[list[Piece]]:
        """A live session's results follow one another, and are all one recording."""
        every = list(documents)
        if not any(document.first(*_BATCH) for document in every):
            return [[*map(self._piece, every)]] if every else []
        return [[self._piece(p, each) for p in each.items("recognizedPhrases")] for each in every]

    def is_report(self, document: Node) -> bool:
        if failed := (count := document.first("failedTranscriptionsCount")) and count.number():
            cause = f"{failed:g} of the job's recordings were not transcribed. Transcribe them"
            raise RepassError(f"{cause} again, or move this report away.", document.path)
        return "successfulTranscriptionsCount" in document

    def _piece(self, result: Node, batch: Node | None = None) -> Piece:
        alternatives = result.items("NBest", "nBest")
        status = result.first("recognitionStatus", "RecognitionStatus")
        if status and isinstance(status.value, str) and status.value not in _SILENCE:
            raise status.fault(f"is {status.value[:40]!r}, so this was not transcribed")
        rows = []
        for each in alternatives:
            text = each.first(*self._keys) or each[self._keys[0]]
            shown = self._keys[0] == "display" and each.items("displayWords", "DisplayWords")
            words = [*map(_word, shown or each.items("Words", "words"))]
            scores = log_confidence(optional(each, "Confidence", "confidence"))
            rows.append(spoken(text.text(), words, scores))
        if not rows and "DisplayText" in result:  # the simple format
            rows = [spoken(result["DisplayText"].text(), [], {})]
        elif not rows and not status:
            raise result.fault('lacks "RecognitionStatus", as an interim result does')
        start, end, _ = _word(result)
        channel = result.first("channel", "Channel")
        piece = Piece(rows, start, end, channel.name() if channel else None)
        if batch and "source" in batch:  # without the query, which holds an access key
            piece.context["source_url"] = batch["source"].text().partition("?")[0]
        return piece


def _word(node: Node) -> Word:
    start = optional(node, "offsetInTicks", "Offset")
    end = start + optional(node, "durationInTicks", "Duration")
    return start / _TICKS, end / _TICKS, optional(node, "confidence", "Confidence")
