"""Recognisers' JSON, in which pieces and words have much the same fields under other names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from repass.data.files import PathLike
from repass.data.formats.shared.documents import Node, records
from repass.data.formats.shared.recordings import Alternative, Piece, Recordings, log_confidence
from repass.data.formats.shared.timing import Word
from repass.data.language import Language
from repass.errors import RepassError, excerpt

Names = tuple[str, ...]  # a field's spellings


@dataclass(frozen=True)
class Keys:
    """What a service calls the fields of a piece or word. Any but a piece's text may be absent."""

    text: Names = ("text",)
    start: Names = ("start",)
    end: Names = ("end",)
    duration: Names = ()  # in place of the end
    confidence: Names = ("confidence",)
    speaker: Names = ("speaker",)
    channel: Names = ("channel",)
    words: Names = ("words",)
    per_second: float = 1

    def word(self, node: Node) -> Word:
        start = node.optional(*self.start)
        end = start + node.optional(*self.duration) if self.duration else node.optional(*self.end)
        return Word(
            node.label(*self.text) or "",
            start / self.per_second,
            end / self.per_second,
            node.optional(*self.confidence),
            node.label(*self.speaker),
        )

    def said(self, node: Node) -> Alternative:
        words = [*map(self.word, node.items(*self.words))] if self.words else []
        text = node.label(*self.text) or Language().join(word.text for word in words)
        if not (text or node.first(*self.text)):
            raise node.fault(f'lacks "{self.text[0]}"')
        return Alternative(text, words, log_confidence(node.optional(*self.confidence)))

    def piece(self, node: Node, hypotheses: list[Alternative] | None = None) -> Piece:
        """By default the piece is its own only hypothesis."""
        _, start, end, _, speaker = self.word(node)
        if end < start or math.isinf(end - start):
            raise node.fault(f"starts at {start:g} seconds and ends at {end:g}")
        rows = [self.said(node)] if hypotheses is None else hypotheses
        return Piece(rows, start, end, node.label(*self.channel), speaker)


class Service(Recordings):
    """A file has a document for each recording."""

    def recordings(self, lines: Sequence[str], path: PathLike) -> Sequence[list[Piece]]:
        return self.of_documents([*records(lines, path)])

    def of_documents(self, documents: list[Node]) -> Sequence[list[Piece]]:
        return [*map(self.pieces, documents)]

    def pieces(self, document: Node) -> list[Piece]:
        raise NotImplementedError  # a format has this, or its own `of_documents`


def check_status(document: Node) -> None:
    if (status := document.label("status") or "completed").lower() != "completed":
        why = f" ({excerpt(error, 200)})" if (error := document.label("error")) else ""
        cause = f"the job's status is {excerpt(status)}{why}, so this is no transcript."
        raise RepassError(f"{cause} Fetch it again, or rerun it.", document.path, document.line)
