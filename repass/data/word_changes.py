"""Where a text's words are, and which of them differ from another's."""

from collections.abc import Sequence

from repass.data.anchors import edit_operations
from repass.data.language import split_unspaced

Span = tuple[int, int]


def word_spans(text: str) -> list[Span]:
    """The start and end of each word of `split_unspaced`."""
    spans, end = [], 0
    for word in split_unspaced(text):
        start = text.find(word, end)
        spans.append((start, end := start + len(word)))
    return spans


def changed_runs(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Each run of words that differs: its start and end in `old`, and then in `new`."""
    numbers: dict[str, int] = {}
    both = ([numbers.setdefault(word, len(numbers)) for word in own] for own in (old, new))
    runs, a, c = [], 0, 0
    for b, d, size in edit_operations(*both).as_matching_blocks():
        runs += [(a, b, c, d)] if (a, c) != (b, d) else []
        a, c = b + size, d + size
    return runs
