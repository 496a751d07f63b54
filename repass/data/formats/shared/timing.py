"""Giving each word of a text its time, confidence and speaker, from what a recogniser lists."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.data.language import split_unspaced
from repass.data.word_details import CONFIDENCES, DURATIONS, SPEAKERS, STARTS

_PACE = 15  # letters a second, for words at an end that has no time
_NOT_SPOKEN = re.compile(r"[\W_]+")


class Word(NamedTuple):
    """A number that was not given is NaN."""

    text: str
    start: float = math.nan
    end: float = math.nan
    confidence: float = math.nan
    speaker: str | None = None

    @property
    def timed(self) -> bool:
        return 0 <= self.start < 1e12


def letters(text: str) -> str:
    return _NOT_SPOKEN.sub("", text).casefold()


def realigned(texts: Sequence[str], given: Sequence[Word]) -> list[Word]:
    """A `Word` for each of `texts`, from words that may be cut or spelt in another way.

    Whisper times " well" and "-known" apart, OpenAI's words have no marks, and a Chinese word has
    several characters. What is cut differently is shared out by the number of letters.
    """
    if [word.text for word in given] == texts:
        return list(given)
    ours, theirs = [*map(letters, texts)], [letters(word.text) for word in given]
    if len(ours) == len(theirs) and all(b in (a, "") for a, b in zip(ours, theirs, strict=True)):
        return [Word(text, *word[1:]) for text, word in zip(texts, given, strict=True)]
    if "".join(ours) == "".join(theirs):
        return _split_by_letters(texts, given)
    given = [
        part for word in given for part in _split_by_letters(split_unspaced(word.text), [word])
    ]
    theirs = [letters(word.text) for word in given]
    words: list[Word] = []
    i = k = 0
    for a, b, size in Levenshtein.editops(ours, theirs).as_matching_blocks():
        words += _split_by_letters(texts[i:a], given[k:b])
        i, k = a + size, b + size
        words += (Word(text, *word[1:]) for text, word in zip(texts[a:i], given[b:k], strict=True))
    return words


def _split_by_letters(texts: Sequence[str], given: Sequence[Word]) -> list[Word]:
    """A `Word` for each text, with the times of `given` divided by the number of letters.

    A word of several parts gets their lowest confidence. A mark gets no time.
    """
    given = [word for word in given if letters(word.text)]
    edges = [0, *accumulate(len(letters(word.text)) for word in given)]
    cuts = [0, *accumulate(len(letters(text)) for text in texts)]

    def time(at: int, place: float) -> float:
        word, share = given[at], (place - edges[at]) / (edges[at + 1] - edges[at])
        return word.start + share * max(0, word.end - word.start)  # `max` passes over a later NaN

    words = [*map(Word, texts)]
    for at, text in enumerate(texts):
        if given and cuts[at] < cuts[at + 1]:
            low, high = (cut * edges[-1] / cuts[-1] for cut in cuts[at : at + 2])
            first, last = bisect_right(edges, low) - 1, bisect_left(edges, high) - 1
            sure = min(word.confidence for word in given[first : last + 1])
            words[at] = Word(text, time(first, low), time(last, high), sure, given[first].speaker)
    return words


def interpolated(
    words: Sequence[Word], start: float = math.nan, end: float = math.nan
) -> list[Word]:
    """The words with missing times interpolated between neighbours, or `start` and `end`."""
    if not (start >= 0 or end >= 0 or any(word.start >= 0 for word in words)):
        return list(words)
    done: list[Word] = []
    for timed, group in groupby(words, lambda word: 0 <= word.start < 1e12):
        run = list(group)
        if not timed:
            after = len(done) + len(run)
            low = max(done[-1].start, done[-1].end) if done else start
            high = words[after].start if after < len(words) else end
            cuts = [0, *accumulate(len(letters(word.text)) for word in run)]
            high = low + cuts[-1] / _PACE if math.isnan(high) else high
            low = max(high - cuts[-1] / _PACE, 0) if math.isnan(low) else min(low, high)
            times = [low + (high - low) * cut / max(cuts[-1], 1) for cut in cuts]
            run = [w._replace(start=times[at], end=times[at + 1]) for at, w in enumerate(run)]
        done += run
    return done


def as_details(words: Sequence[Word]) -> dict[str, Any]:
    """The words' times, confidences and speakers as a row's details.

    A word with no speaker, such as a mark, gets the previous word's.
    """
    _, *numbers, speakers = [*zip(*words, strict=True)] or [()] * len(Word._fields)
    starts, ends, sure = (np.array(own, np.float64) for own in numbers)
    details: dict[str, Any] = {}
    if ((starts >= 0) & (starts < 1e12)).all():
        lengths = np.where((starts < ends) & (ends < 1e12), ends, starts).round(3) - starts.round(3)
        details = {STARTS: starts.round(3).tolist(), DURATIONS: lengths.round(3).tolist()}
    if (sound := (sure >= 0) & (sure <= 1.01)).any():  # some round to just above 1
        details[CONFIDENCES] = np.where(
            sound, sure.clip(0, 1).astype(object), np.array(None)
        ).tolist()
    if any(speakers):
        details[SPEAKERS] = [*accumulate(speakers, lambda a, b: b or a)]
    return details
