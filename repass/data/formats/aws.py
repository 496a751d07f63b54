"""Amazon Transcribe: `results.segments[].alternatives[]`, or without those, one transcript."""

import math
from collections.abc import Sequence

from repass.data.formats.rttm import speakers_at
from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Alternative, Piece, Unit, log_confidence
from repass.data.formats.shared.services import Keys, Service, check_status
from repass.data.formats.shared.timing import Word
from repass.data.language import Language

_KEYS = Keys(
    text=("content",),
    start=("start_time",),
    end=("end_time",),
    speaker=("speaker_label",),
    channel=("channel_label",),
)


class Aws(Service):
    """Amazon Transcribe's JSON."""

    note = "confidence: the natural log of the words' mean confidence; AWS gives no total"

    def __init__(self, *, by: Unit = "piece") -> None:
        super().__init__(by=by)

    def recognizes(self, lines: Sequence[str]) -> bool:
        named = is_json_with(lines, "jobName") or is_json_with(lines, "results", "transcripts")
        return named or is_json_with(lines, "results", "(?:items|audio_segments)", "start_time")

    def pieces(self, document: Node) -> list[Piece]:
        """In older files, only `speaker_labels` has the speakers."""
        check_status(document)
        pieces = _pieces(results := document["results"])
        if (labels := results.first("speaker_labels")) and isinstance(labels.value, dict):
            spans = map(_KEYS.word, labels.items("segments"))
            turns = [span._asdict() for span in spans if span.speaker and span.start <= span.end]
            for piece in pieces if turns else ():
                piece.hypotheses = [_with_speakers(said, turns) for said in piece.hypotheses]
        return pieces


def _pieces(results: Node) -> list[Piece]:
    """With several channels, the transcript at the top mixes their words, so it is not used."""
    labels = results.first("channel_labels")
    channels = labels.items("channels") if labels else []
    pieces = [
        _KEYS.piece(segment, [*map(_said, segment["alternatives"].items())])
        for segment in results.items("segments")
    ]
    if len(channels) > 1 and not (pieces and all(piece.channel for piece in pieces)):
        return [Piece([_said(each)], channel=each["channel_label"].name()) for each in channels]
    if pieces:
        return pieces
    text = " ".join(each["transcript"].text() for each in results["transcripts"].items())
    return [Piece([_said(results)._replace(text=text)])]


def _said(node: Node) -> Alternative:
    """Punctuation has no times. At the top, an item's text is in its own alternatives."""
    words: list[Word] = []
    for item in node.items("items"):
        word, first = _KEYS.word(item), next(iter(item.items("alternatives")), item)
        text = first.label("content") or ""
        if word.timed:
            words.append(word._replace(text=text, confidence=first.optional("confidence")))
        elif words:
            words[-1] = words[-1]._replace(text=words[-1].text + text)
    sure = [word.confidence for word in words if not math.isnan(word.confidence)]
    whole = node.label("transcript") or Language().join(word.text for word in words)
    return Alternative(whole, words, log_confidence(sum(sure) / len(sure) if sure else math.nan))


def _with_speakers(said: Alternative, turns: Sequence[dict[str, object]]) -> Alternative:
    starts, lengths = [w.start for w in said.words], [max(0, w.end - w.start) for w in said.words]
    pairs = zip(said.words, speakers_at(turns, starts, lengths), strict=True)
    return said._replace(words=[w._replace(speaker=w.speaker or label) for w, label in pairs])
