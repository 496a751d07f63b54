"""Two texts compared word by word, or character by character in a script without spaces."""

from collections.abc import Sequence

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
    """Stretches that are the same, deleted or inserted; of the last two, the deleted is first."""
    if old == new:
        return [(SAME, new)]
    before, after = words_of(old), words_of(new)
    pieces: Diff = []
    left = right = 0
    # The first keeps more words, but needs a bit of memory for each pair.
    aligner = Indel.editops if len(before) * len(after) < _MOST_PAIRS else edit_operations
    for start, other, size in aligner(*_numbered(before, after)).as_matching_blocks():
        if size and not other:  # the first word of `new` needs a space after the deleted ones
            after[0] = before[start]
        pieces += [
            (DELETED, "".join(before[left:start])),
            (INSERTED, "".join(after[right:other])),
            (SAME, "".join(after[other : other + size])),
        ]
        left, right = start + size, other + size
    return [piece for piece in pieces if piece[1]]
