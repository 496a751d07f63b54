"""Where a text's words are, and which of them differ from another's."""

from collections.abc import Sequence
from itertools import product

from rapidfuzz.distance import Levenshtein

from repass.data.anchors import edit_operations
from repass.data.language import split_unspaced

Span = tuple[int, int]
Run = tuple[int, int, int, int]  # its start and end among the old words, and among the new

_LONGEST = 12  # words; a longer run is not split
_ALIKE = 0.4  # the share of their letters that the two sides of a replacement must have in common


def word_spans(text: str) -> list[Span]:
    """The start and end of each word of `split_unspaced`."""
    spans, end = [], 0
    for word in split_unspaced(text):
        start = text.find(word, end)
        spans.append((start, end := start + len(word)))
    return spans


def changed_runs(old: Sequence[str], new: Sequence[str]) -> list[Run]:
    """Each run of words that differs."""
    numbers: dict[str, int] = {}
    both = ([numbers.setdefault(word, len(numbers)) for word in own] for own in (old, new))
    runs, a, c = [], 0, 0
    for b, d, size in edit_operations(*both).as_matching_blocks():
        runs += [(a, b, c, d)] if (a, c) != (b, d) else []
        a, c = b + size, d + size
    return runs


def split_run(run: Run, old: Sequence[str], new: Sequence[str]) -> list[Run]:
    """The replacements that stand side by side in a run, as far as their letters show them.

    Of "AT and T Zen Trova" and "AT&T Zentrova", each name then keeps its own time and speaker.
    """
    a, b, c, d = run
    if min(b - a, d - c) < 2 or max(b - a, d - c) > _LONGEST:
        return [run]

    def letters(part: Run) -> tuple[str, str]:
        one, other = "".join(old[part[0] : part[1]]), "".join(new[part[2] : part[3]])
        return one.lower(), other.lower()

    cuts = (((a, i, c, k), (i, b, k, d)) for i, k in product(range(a + 1, b), range(c + 1, d)))
    halves = min(cuts, key=lambda own: sum(Levenshtein.distance(*letters(half)) for half in own))
    if min(Levenshtein.normalized_similarity(*letters(half)) for half in halves) < _ALIKE:
        return [run]
    return [part for half in halves for part in split_run(half, old, new)]
