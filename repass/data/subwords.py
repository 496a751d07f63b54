"""Telling subword marks from a user's own symbols, such as "the ##python channel"."""

import re
from collections.abc import Sequence
from typing import Literal

Subwords = Literal["bpe", "sentencepiece", "wordpiece"]

_BPE = re.compile(r"(?<!\S)\S*[^\s@]@@ (?=(\S+))")
_WORDPIECE = re.compile(r"(?<!\S)\S*\w (?=(##\w+))")
_STARTS_PIECE = re.compile(r"(?<!\S)▁(?=[^\s▁-█])")  # the other blocks draw graphs
_STARTS_TEXT = re.compile(r"▁[^▁-█]")
_SUFFIX = 4  # letters; WordPiece's common endings are no longer


def has_marks(text: str) -> bool:
    """Whether anything in it may be a subword mark."""
    return "@@" in text or "##" in text or "▁" in text


def detect_subwords(texts: Sequence[str], tokenized: bool) -> Subwords | None:
    """`tokenized` is false if punctuation is attached to the words, as it is in running text."""
    marked = [*filter(has_marks, texts)]
    filled = sum(map(bool, texts))
    if sum(map(_is_sentencepiece, marked)) * 2 > filled:
        return "sentencepiece"
    share, joints = _joints(_BPE, marked, filled)
    if _enough(share, len(joints), tokenized):
        return "bpe"
    share, joints = _joints(_WORDPIECE, marked, filled)
    endings = len(joints) > 1 or all(len(after) - 2 <= _SUFFIX for _, after in joints)
    return "wordpiece" if tokenized and endings and _enough(share, len(joints), True) else None


def _is_sentencepiece(text: str) -> bool:
    """Every word starts with the mark, the first one too unless a language tag comes before."""
    starts = len(_STARTS_PIECE.findall(text))
    return bool(_STARTS_TEXT.match(text)) or starts > 1 or starts * 2 > text.count(" ")


def _joints(
    pattern: re.Pattern[str], marked: Sequence[str], texts: int
) -> tuple[float, set[tuple[str, str]]]:
    """The share of texts with a mark, and the different pairs of pieces that it would join."""
    each = [[(found[0], found[1]) for found in pattern.finditer(text)] for text in marked]
    return sum(map(bool, each)) / max(texts, 1), {joint for own in each for joint in own}


def _enough(share: float, joints: int, tokenized: bool) -> bool:
    """Whether the marks are subword marks. Fewer distinct pairs need a larger share of texts."""
    if tokenized:
        return joints > 0 and share >= {1: 1 / 5, 2: 1 / 10, 3: 1 / 20}.get(joints, 1 / 200)
    return joints > 1 and share >= (1 / 2 if joints < 5 else 1 / 20)
