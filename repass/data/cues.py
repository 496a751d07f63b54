"""Cutting speakers' turns into subtitles: cues of one or two lines that never overlap."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise, repeat
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike

from repass.data.arrays import Floats
from repass.data.formats.shared.timing import Word, interpolated
from repass.data.language import Language, pattern
from repass.data.line_breaks import BOUND, SENTENCE, break_cost
from repass.data.speaker_turns import Turn

_WIDE = 42 / 16  # a line of 42 characters has room for 16 of Chinese, Japanese or Korean
_SPEED = 17  # characters that a viewer reads in a second
_SHORTEST, _BRIEF = 1.0, 0.3  # seconds for a cue: if there is room, and in any case
_LINGER = 0.5  # seconds that a cue may stay after its words, to be read
_PAUSE = 2.0  # seconds; no cue spans a longer one
_CUE = 3.0  # the cost of one more cue, on the scale of `break_cost`
_BATCH = 2000  # words whose cues are costed at once


class Cue(NamedTuple):
    start: int  # in milliseconds
    end: int
    lines: list[str]
    label: str | None


def width_of(text: str) -> float:
    if text.isascii():
        return len(text)
    return sum(_WIDE if east_asian_width(character) in "WF" else 1 for character in text)


class Limits(NamedTuple):
    width: int  # of a line
    seconds: float  # of a cue
    piece_ends: Sequence[float] = ()  # times where a recogniser cut, and a break is more natural
    language: Language = Language()


def make_cues(
    turns: Sequence[Turn], limits: Limits, prefix: Callable[[str], str] | None = None
) -> list[Cue]:
    """A turn's first cue starts with the `prefix` for its label. Of two cues that would overlap,
    the second waits until the first has been read."""
    every = [
        (words[0].start, max(word.end for word in words), lines, label)
        for label, own in _in_time_order(turns, limits)
        for words, lines in _cut(own, limits, prefix(label) if prefix and label else "")
    ]
    starts, wishes, free, seconds = [], [], 0.0, limits.seconds
    for spoken, end, lines, _ in every:
        start, reading = max(spoken, free), sum(map(width_of, lines)) / _SPEED
        starts.append(round(start * 1000))
        free = start + min(max(min(end - start, reading), _BRIEF), seconds)
        wish = max(end, start + _SHORTEST, min(start + reading, end + _LINGER))
        wishes.append(min(round(wish * 1000), starts[-1] + int(seconds * 1000)))
    ends = map(min, wishes, [*starts[1:], *wishes[-1:]])
    return [Cue(a, b, *cue[2:]) for a, b, cue in zip(starts, ends, every, strict=True)]


def _in_time_order(turns: Sequence[Turn], limits: Limits) -> list[tuple[str | None, list[Word]]]:
    """Each turn's label and words. Where two speak at once, they take turns cue by cue."""
    parts = [(turn.label, turn.words) for turn in turns]
    if any(b.words[0].start < a.words[-1].start for a, b in pairwise(turns)):
        parts = [(label, own) for label, words in parts for own, _ in _cut(words, limits)]
        parts.sort(key=lambda part: part[1][0].start)
    runs = groupby(parts, lambda part: part[0])
    return [(label, [word for _, words in run for word in words]) for label, run in runs]


def _cut(
    given: Sequence[Word], limits: Limits, prefix: str = ""
) -> Iterator[tuple[list[Word], list[str]]]:
    """The cues of least total cost, by dynamic programming from the end."""
    first, width = given[0]._replace(text=f" {prefix}{given[0].text.lstrip()}"), limits.width
    words = [first, *given[1:]]
    if max(len(word.text) for word in words) * _WIDE > width:
        words = [part for word in words for part in _fitting(word, width)]
    texts, count = [word.text for word in words], len(words)
    starts = np.maximum.accumulate([word.start for word in words])
    ends = np.fmax(starts, [word.end for word in words])
    best, sizes, splits = np.zeros(count + 2 * width + 1), [0] * count, [0] * count
    for low in reversed(range(0, count, _BATCH)):
        batch = slice(low, low + _BATCH + 2 * width + 1)
        costs, firsts = _costs(texts[batch], starts[batch], ends[batch], limits)
        for at in reversed(range(low, min(low + _BATCH, count))):
            totals = costs[at - low] + best[at + 1 : at + 1 + costs.shape[1]]
            size = int(totals.argmin())
            best[at], sizes[at], splits[at] = totals[size], size + 1, int(firsts[at - low, size])
    at = 0
    while at < count:
        middle, end = at + splits[at], at + sizes[at]
        lines = ("".join(own).strip() for own in (texts[at:middle], texts[middle:end]))
        yield words[at:end], [*filter(None, lines)]
        at = end


def _fitting(word: Word, width: int) -> list[Word]:
    """A word that is longer than a line is cut, at a space if it has one."""
    if width_of(word.text.strip()) <= width:
        return [word]
    parts: list[str] = []
    for own in pattern(r" ?[^ ]+").findall(word.text):
        parts.append("")
        for grapheme in pattern(r"\X").findall(own):
            if width_of((parts[-1] + grapheme).strip()) > width and parts[-1].strip():
                parts.append("")
            parts[-1] += grapheme
    return interpolated([*map(Word, parts)], word.start, word.end)


def _costs(
    words: Sequence[str], starts: Floats, ends: Floats, limits: Limits
) -> tuple[Floats, Floats]:
    """For the cue of k + 1 words from word i, at [i, k]: its cost, and its first line's words."""
    width, seconds, piece_ends, language = limits
    pauses = np.append(starts[1:] - ends[:-1], np.inf).clip(0, 2 * _PAUSE)
    breaks = np.array([*map(break_cost, words, words[1:], repeat(language.word_lists)), SENTENCE])
    stops = breaks == SENTENCE
    breaks = breaks * (1 - 0.6 * pauses.clip(0, 1))  # a pause makes any break more natural
    breaks[np.isin(ends.round(2), np.round(piece_ends, 2)) & (breaks < BOUND)] /= 2
    widths = np.array([*map(width_of, words)])
    right = widths.cumsum()
    left = right - widths + [word[0] == " " for word in words]
    i = np.arange(len(words))[:, None]
    most = int((np.searchsorted(right, left + 2 * width + 1, "right") - i[:, 0]).max())
    last = np.minimum(i + np.arange(min(max(most, 1), 2 * width)), len(words) - 1)
    length, duration = right[last] - left[i], ends[last] - starts[i]

    def inside(values: ArrayLike) -> Floats:
        """The sum over the gaps between a cue's words."""
        sums = np.append(0, np.cumsum(values))
        return np.asarray(sums[last] - sums[i])

    wrap = np.where((length <= width + 1e-6) | (last == i), 0.0, np.inf)
    firsts = np.zeros(last.shape)
    for k in range(last.shape[1] - 1):  # the first line ends with word i + k
        top, rest = length[:, k : k + 1], np.s_[:, k + 1 :]
        bottom = right[last[rest]] - left[last[:, k + 1 : k + 2]]
        cost = 0.5 + 0.6 * breaks[last[:, k : k + 1]] + 3 * (abs(top - bottom) / width) ** 2
        better = (np.maximum(top, bottom) <= width + 1e-6) & (cost < wrap[rest])
        wrap[rest][better], firsts[rest][better] = cost[better], k + 1
    shown = np.minimum(duration + pauses[last], seconds)
    costs = _CUE + wrap + breaks[last] + 4 * inside(pauses.clip(0.5) - 0.5)
    costs += inside(stops) * np.where(stops[last] & np.append(True, stops)[i], 1, 4)
    costs += 12 * (1 - shown / _SHORTEST).clip(0) + 4 * (1 - length / (0.4 * width)).clip(0)
    barred = (duration > seconds) | (inside(pauses > _PAUSE) > 0)
    costs[(barred & (last > i)) | (i + np.arange(last.shape[1]) >= len(words))] = np.inf
    return costs, firsts
