"""Changing some words in a file's lines, with their markup and all else left as it is."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from repass.data.word_changes import Run, Span, changed_runs, split_run, word_spans

_CHARACTER = r"(?P<shown>&#?\w{1,31};|.)"


class _Word(NamedTuple):
    group: int
    start: int  # in the line as it is shown
    end: int


def with_new_words(
    lines: Sequence[str],
    groups: Sequence[Sequence[int]],
    old: str,
    new: str,
    hidden: re.Pattern[str],
    escaped: Callable[[str], str],
) -> list[str]:
    """`old` was read from the lines in `groups`, which may have other words too, such as labels.

    The lines of a group show the same text, and get the same changes. `hidden` matches markup.
    A line that loses all its text is removed.
    """
    pattern = re.compile(f"{hidden.pattern}|{_CHARACTER}")
    shown = [_shown(lines[group[0]], pattern)[0] for group in groups]
    edits, changed = defaultdict(list), dict[int, str]()
    for word, text in _edits(shown, old, new):
        edits[word.group].append((word.start, word.end, text))
    for group, own in edits.items():
        changed |= {at: _edited(lines[at], own, pattern, escaped) for at in groups[group]}
    return [changed.get(at, line) for at, line in enumerate(lines) if changed.get(at, "-").strip()]


def _shown(line: str, pattern: re.Pattern[str]) -> tuple[str, list[Span]]:
    """The line without markup or outer spaces, and where each of its characters was."""
    found = []
    for each in (each for each in pattern.finditer(line) if each["shown"]):
        if len(character := html.unescape(each["shown"])) == 1:
            found.append((character, each.span()))
        else:  # it only looked like an entity
            found += [(line[at], (at, at + 1)) for at in range(*each.span())]
    text = "".join(character for character, _ in found)
    return text.strip(), [span for _, span in found[len(text) - len(text.lstrip()) :]]


def _edits(shown: Sequence[str], old: str, new: str) -> Iterator[tuple[_Word, str]]:
    """Spans of the lines, in order, with what replaces each."""
    words = [_Word(at, *span) for at, line in enumerate(shown) for span in word_spans(line)]
    olds, spans = [old[a:b] for a, b in word_spans(old)], word_spans(new)
    places = _places(olds, words, shown)
    news = [new[a:b] for a, b in spans]
    runs = _with_neighbours(changed_runs(olds, news) if olds else [])
    for a, b, c, d in (part for run in runs for part in split_run(run, olds, news)):
        found = [word for word in places[a:b] if word]
        # Words that stand in several lines are shared out, and so are those that pair off.
        parts = [[*run] for _, run in groupby(found, lambda word: word.group)]
        parts, done = [[word] for word in found] if len(found) == d - c else parts, 0
        for part in parts:
            first, last = (c + ceil((d - c) * n / len(found)) for n in (done, done + len(part)))
            done += len(part)
            text = new[spans[first][0] : spans[last - 1][1]] if last > first else ""
            yield part[0]._replace(end=part[-1].end), text


def _places(
    olds: Sequence[str], words: Sequence[_Word], shown: Sequence[str]
) -> list[_Word | None]:
    """Where each old word stands. It may be only the end of a word there, as in `-Yes`."""
    places: list[_Word | None] = []
    texts, done = [shown[own.group][own.start : own.end] for own in words], 0
    for a, b, c, d in [*changed_runs(olds, texts), (len(olds), len(olds), len(words), 0)]:
        places += words[done:c]
        for word in olds[a:b]:
            at = next((at for at in reversed(range(c, d)) if texts[at].endswith(word)), None)
            own = None if at is None else words[at]
            places.append(own and own._replace(start=own.end - len(word)))
        done = d
    return places


def _with_neighbours(runs: Sequence[Run]) -> list[Run]:
    """An insertion takes in the word before it, or at the start the one after, to have a place."""
    widened: list[Run] = []
    for a, b, c, d in runs:
        if a == b:
            a, b, c, d = (a - 1, b, c - 1, d) if a else (a, b + 1, c, d + 1)
        if widened and a < widened[-1][1]:
            a, _, c, _ = widened.pop()
        widened.append((a, b, c, d))
    return widened


def _edited(
    line: str,
    edits: Sequence[tuple[int, int, str]],
    pattern: re.Pattern[str],
    escaped: Callable[[str], str],
) -> str:
    """Marks that stay keep their side of any tag, and so do the tags among the replaced words."""
    shown, spans = _shown(line, pattern)
    letters = [line[start:end] for start, end in spans]
    for start, end, text in edits:
        if not text:  # a space goes too
            if start and shown[start - 1] == " " and letters[start - 1]:
                start -= 1
            else:
                end += shown[end : end + 1] == " "
        while _is_kept_mark(shown[start:end], text, 0):
            start, text = start + 1, text[1:]
        while _is_kept_mark(shown[start:end], text, -1):
            end, text = end - 1, text[:-1]
        letters[start:end] = [escaped(text), *[""] * (end - start - 1)]
    pieces, done = [], 0
    for (start, end), letter in zip(spans, letters, strict=True):
        pieces += [line[done:start], letter]
        done = end
    return "".join([*pieces, line[done:]])


def _is_kept_mark(old: str, new: str, at: int) -> bool:
    return min(len(old), len(new)) > 1 and old[at] == new[at] and not new[at].isalnum()
