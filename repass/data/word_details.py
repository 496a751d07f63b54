"""The details of a row that hold a value for each of its words between spaces, or None.

In an unspaced script each character counts as a word: see `split_unspaced` and `by_character`.
"""

from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.language import split_unspaced

STARTS, DURATIONS = "starts", "durations"  # in seconds
CONFIDENCES = "confidences"  # from 0 to 1
SPEAKERS = "speakers"  # labels
PER_WORD = (STARTS, DURATIONS, CONFIDENCES, SPEAKERS)

# What a row may say of its recording as a whole. Times are in seconds.
ESTIMATED_TIMES = "estimated_times"  # true if its words' times were spread over a longer span
PIECES = "pieces"  # the engine's own, each with `start`, `end` and any scores or `speaker`
GAPS = "gaps"  # each [start, end] where the system is missing, and so has no vote
DROPPED = "dropped"  # what a combination left out: `system`, `start`, `end`, `text`, `reason`
OUTVOTED = "outvoted"  # the reason for words that were not suspect, but that too few systems had


def word_array(details: Mapping[str, Any], key: str, words: int) -> Floats:
    """The details under `key` as floats: NaN for a missing one, and for all if the list's length is
    not `words`."""
    values = details.get(key)
    if not isinstance(values, list | tuple) or len(values) != words:
        return np.full(words, np.nan)
    if not set(map(type, values)) <= {float, NoneType}:
        values = [v if isinstance(v, int | float) and abs(v) < 1e12 else None for v in values]
    numbers = np.array(values, np.float64)
    return np.where(np.abs(numbers) < 1e12, numbers, np.nan)


def word_numbers(details: Mapping[str, Any], key: str, words: int) -> list[float]:
    numbers: list[float] = word_array(details, key, words).tolist()
    return numbers


def by_character(text: str, details: Mapping[str, Any]) -> Mapping[str, Any]:
    """The details with a value for each unspaced character, where CTM has one a word."""
    sizes = [] if text.isascii() else [len(split_unspaced(word)) for word in text.split()]
    if sum(sizes) == len(sizes):
        return details
    own, places = dict(details), [(at, n) for at, size in enumerate(sizes) for n in range(size)]
    keys = [k for k in PER_WORD if isinstance(own.get(k), list) and len(own[k]) == len(sizes)]
    own |= {key: [details[key][at] for at, _ in places] for key in keys}
    if STARTS in keys and DURATIONS in keys:
        starts, lengths = (word_numbers(details, key, len(sizes)) for key in (STARTS, DURATIONS))
        own[STARTS] = [starts[at] + n * lengths[at] / sizes[at] for at, n in places]
        own[DURATIONS] = [lengths[at] / sizes[at] for at, _ in places]
    return own


def of_words(details: Mapping[str, Any], kept: Sequence[int], words: int) -> dict[str, Any]:
    """The details of a text of `words` words, for only the words at the places `kept`."""
    own = dict(details)
    for key in PER_WORD:
        if isinstance(values := own.get(key), list) and len(values) == words:
            own[key] = [values[at] for at in kept]
    return own


def end_to_end(texts: Sequence[str], details: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The words' details for these texts joined."""
    rows, sizes = [*map(by_character, texts, details)], [len(split_unspaced(t)) for t in texts]
    return {
        key: [
            value
            for own, size in zip((row.get(key) for row in rows), sizes, strict=True)
            for value in (own if isinstance(own, list) and len(own) == size else [None] * size)
        ]
        for key in PER_WORD
        if any(key in row for row in rows)
    }


def spans_in(details: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    """The well-formed entries under PIECES or DROPPED. Dropped ones may have None as times."""
    given, time = details.get(key), int | float | None if key == DROPPED else int | float
    tables = (each for each in given if isinstance(each, dict)) if isinstance(given, list) else ()
    return [own for own in tables if all(isinstance(own.get(k), time) for k in ("start", "end"))]
