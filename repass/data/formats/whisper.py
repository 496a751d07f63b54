"""Whisper's JSON: `segments`, each with `text`, times, `avg_logprob` and perhaps `words`."""

from collections.abc import Iterable, Sequence

from repass.data.formats.shared.documents import Node, is_json_with
from repass.data.formats.shared.recordings import Piece, Recordings, Unit, Word, optional, spoken
from repass.data.nbest import SCORE


class Whisper(Recordings):
    """Its pieces differ from run to run, so by default a recording is one segment."""

    note = "score: avg_logprob, a natural log for each token, averaged"

    def __init__(self, *, by: Unit = "recording") -> None:
        super().__init__(by=by)

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "segments", "(?:text|word_segments)")

    def recordings(self, documents: Iterable[Node]) -> list[list[Piece]]:
        return [[*map(_piece, document["segments"].items())] for document in documents]


def _piece(segment: Node) -> Piece:
    scores = {SCORE: segment["avg_logprob"].number()} if "avg_logprob" in segment else {}
    text, parts = segment["text"].text(), segment.items("words")
    words = [*map(_word, parts)]
    if len(words) > len(text.split()):
        words = _whole_words(words, [str(part.value.get("word", "")) for part in parts])
    return Piece(
        [spoken(text, words, scores)], optional(segment, "start"), optional(segment, "end")
    )


def _whole_words(parts: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Whisper times " well" and "-known" apart. With no space in front, a part goes on a word."""
    words: list[Word] = []
    for (start, end, sure), text in zip(parts, texts, strict=True):
        if words and not text.startswith(" "):
            start, _, earlier = words.pop()
            sure = min(sure, earlier)
        words.append((start, end, sure))
    return words


def _word(word: Node) -> Word:
    """Whisper, whisper-timestamped and WhisperX each have their own name for the confidence."""
    sure = optional(word, "probability", "confidence", "score")
    return optional(word, "start"), optional(word, "end"), sure
