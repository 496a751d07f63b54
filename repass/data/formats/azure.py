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

_TICKS = 1e7  # in a second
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
        each = super().recordings(every)
        batch = any("recognizedPhrases" in document for document in every)
        return each if batch or not each else [[piece for own in each for piece in own]]

    def pieces(self, document: Node) -> list[Piece]:
        batch = "recognizedPhrases" in document
        return [
            self._piece(p) for p in (document.items("recognizedPhrases") if batch else [document])
        ]

    def _piece(self, result: Node) -> Piece:
        rows = []
        for each in result.items("NBest", "nBest"):
            text = each.first(*self._keys) or each[self._keys[0]]
            scores = log_confidence(optional(each, "Confidence", "confidence"))
            rows.append(spoken(text.text(), list(map(_word, each.items("Words", "words"))), scores))
        if not rows and "DisplayText" in result:  # the simple format
            rows = [spoken(result["DisplayText"].text(), [], {})]
        elif not rows:
            status = result.first("recognitionStatus") or result["RecognitionStatus"]
            if isinstance(status.value, str) and status.value not in _SILENCE:
                raise status.fault(f"is {status.value[:40]!r}, so this was not transcribed")
        start, end, _ = _word(result)
        channel = result.first("channel", "Channel")
        return Piece(rows, start, end, channel.name() if channel else None)


def _word(node: Node) -> Word:
    start = optional(node, "offsetInTicks", "Offset")
    end = start + optional(node, "durationInTicks", "Duration")
    return start / _TICKS, end / _TICKS, optional(node, "confidence", "Confidence")
