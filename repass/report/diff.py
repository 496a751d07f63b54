"""Two texts compared word by word, or character by character in a script without spaces."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from rapidfuzz.distance import Indel

from repass.data.anchors import edit_operations
from repass.data.language import UNSPACED, WIDE_MARKS, pattern

SAME, DELETED, INSERTED = 0, -1, 1

_WORD = rf"\s*(?:(?=[{UNSPACED}{WIDE_MARKS}])\X|[^\s{UNSPACED}{WIDE_MARKS}]+)"
_MOST_PAIRS = 10**8

Diff = list[tuple[int, str]]


def words_of(text: str) -> list[str]:
    """Each word with the space before it, so that they join to give the text again."""
    if text.isascii() and text.isprintable() and "  " not in f" {text} ":
        return text.replace(" ", "\n ").split("\n")  # far quicker than the pattern
    return list(pattern(_WORD).findall(text.rstrip()))


def _numbered(*texts: Sequence[str]) -> list[list[int]]:
    """The words as numbers, which unlike their hashes cannot collide."""
    numbers: dict[str, int] = {}
    return [[numbers.setdefault(word.lstrip(), len(numbers)) for word in text] for text in texts]


def word_diff(old: str, new: str) -> Diff:
    """Stretches that are the same, deleted or inserted; of the last two, the deleted is first.

    Spaces count, so each side reads as it was written, but for a space at its very start.
    """
    if old == new:
        return [(SAME, new)]
    # An empty last word holds any space at the end.
    before, after = ([*words_of(text), text[len(text.rstrip()) :]] for text in (old, new))
    pieces: Diff = []
    left = right = 0
    # The first keeps more words, but needs a bit of memory for each pair.
    aligner = Indel.editops if len(before) * len(after) < _MOST_PAIRS else edit_operations
    for start, other, size in aligner(*_numbered(before, after)).as_matching_blocks():
        pieces += [(DELETED, "".join(before[left:start])), (INSERTED, "".join(after[right:other]))]
        left, right = start + size, other + size
        olds, news = before[start:left], after[other:right]
        if size and bool(start) != bool(other):  # a first word needs a space after the other side's
            olds[0] = news[0] = olds[0] if start else news[0]
        for one, two in zip(olds, news, strict=True):
            pieces += [(SAME, one)] if one == two else _respaced(one, two)
    runs = groupby((piece for piece in pieces if piece[1]), key=itemgetter(0))
    return [(kind, "".join(text for _, text in run)) for kind, run in runs]


def _respaced(old: str, new: str) -> Diff:
    word = new.lstrip()
    return [(DELETED, old.removesuffix(word)), (INSERTED, new.removesuffix(word)), (SAME, word)]
