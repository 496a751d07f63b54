"""The details of a row that hold a value for each of its words between spaces, or None."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

STARTS, DURATIONS = "starts", "durations"  # in seconds
CONFIDENCES = "confidences"  # from 0 to 1
SPEAKERS = "speakers"  # labels
PER_WORD = (STARTS, DURATIONS, CONFIDENCES, SPEAKERS)

# What a row may say of its recording as a whole. Times are in seconds.
ESTIMATED_TIMES = "estimated_times"  # true if its words' times were spread over a longer span
PIECES = "pieces"  # the engine's own, each with `start`, `end` and any scores or `speaker`
GAPS = "gaps"  # each [start, end] where the system is missing, and so has no vote
DROPPED = "dropped"  # what a combination left out: `system`, `start`, `end`, `text`, `reason`


def word_numbers(details: Mapping[str, Any], key: str, words: int) -> list[float]:
    """NaN where there is no number, and throughout if the list no longer fits the text."""
    values = details.get(key)
    if not isinstance(values, list | tuple) or len(values) != words:
        return [math.nan] * words
    return [
        float(value) if isinstance(value, int | float) and abs(value) < 1e12 else math.nan
        for value in values
    ]


def of_words(details: Mapping[str, Any], kept: Sequence[int], words: int) -> dict[str, Any]:
    """For a text that keeps only the words at these places, of the `words` that it had."""
    own = dict(details)
    for key in PER_WORD:
        if isinstance(values := own.get(key), list) and len(values) == words:
            own[key] = [values[at] for at in kept]
    return own


def spans_in(details: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    """The entries under PIECES or DROPPED that have times."""
    given = details.get(key)
    return [
        each
        for each in (given if isinstance(given, list) else ())
        if isinstance(each, dict)
        and all(isinstance(each.get(edge), int | float) for edge in ("start", "end"))
    ]
