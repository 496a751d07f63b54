"""The details of a row that hold a value for each of its words between spaces, or None."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

STARTS, DURATIONS = "starts", "durations"  # in seconds
CONFIDENCES = "confidences"  # from 0 to 1
SPEAKERS = "speakers"  # labels
PER_WORD = (STARTS, DURATIONS, CONFIDENCES, SPEAKERS)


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
