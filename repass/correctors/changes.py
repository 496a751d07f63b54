"""The record of what correctors changed, which a row keeps in its details."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from repass.data.nbest import NBest
from repass.data.word_changes import Span, changed_runs, word_spans
from repass.data.word_details import STARTS, by_character, word_array

CHANGES = "changes"  # each has the keys below; `start` only where the words have times
KEYS = ("start", "by", "before", "old", "new", "after")

_CONTEXT = 5  # words on either side


def changes_between(
    old: str, new: str, details: Mapping[str, Any], by: str
) -> Iterator[dict[str, Any]]:
    """Each run of words that differs. The `details` are those of the old text."""
    olds, news = word_spans(old), word_spans(new)
    starts = word_array(by_character(old, details), STARTS, len(olds))

    def words(text: str, spans: list[Span]) -> str:
        return text[spans[0][0] : spans[-1][1]] if spans else ""

    for a, b, c, d in changed_runs([old[i:j] for i, j in olds], [new[i:j] for i, j in news]):
        start = starts[min(a, len(olds) - 1)] if olds else np.nan
        yield ({} if np.isnan(start) else {"start": float(start)}) | {
            "by": by,
            "before": words(new, news[max(c - _CONTEXT, 0) : c]),
            "old": words(old, olds[a:b]),
            "new": words(new, news[c:d]),
            "after": words(new, news[d : d + _CONTEXT]),
        }


def changes_in(details: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A user's own list may have anything under this key."""
    given = details.get(CHANGES)
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def listed_changes(nbest: NBest) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Those of each segment's first hypothesis, with its id; by time, where they have one."""
    for name, row in zip(nbest.ids, nbest.offsets.tolist() if nbest.details else (), strict=False):
        own = changes_in((nbest.details or ())[row])
        if all(isinstance(each.get("start"), float) for each in own):
            own.sort(key=lambda each: each["start"])
        yield from ((name, each) for each in own)
