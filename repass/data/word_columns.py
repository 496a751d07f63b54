"""Times, confidences and speakers: from a list's details to `Words`, back, and to a new text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.data.arrays import Floats, Ids, Ints, group_of, offsets_of
from repass.data.form import Form
from repass.data.language import split_unspaced
from repass.data.nbest import NBest
from repass.data.units import MARK
from repass.data.word_changes import split_run
from repass.data.word_details import (
    CONFIDENCES,
    DROPPED,
    DURATIONS,
    PER_WORD,
    SPEAKERS,
    STARTS,
    by_character,
    word_array,
)
from repass.data.words import Words, split_tokens

Details = Sequence[Mapping[str, Any]]  # for each text


def with_details(words: Words, details: Details | None) -> Words:
    """Fill the columns. Rows that share a word between spaces all get that word's values."""
    if not details or set().union(*details).isdisjoint(PER_WORD):
        return words
    if not all(map(str.isascii, words.spelling_names)):
        details = [*map(by_character, words.texts(), details)]
    firsts, lasts, offsets = spaced_words(words)
    rows = list(zip(details, np.diff(offsets).tolist(), strict=True))
    starts, durations, confidences = (
        np.concatenate([word_array(row, key, size) for row, size in rows])
        for key in (STARTS, DURATIONS, CONFIDENCES)
    )
    if not np.isnan(starts).all():
        words = replace(words, starts=starts[firsts], ends=(starts + np.fmax(durations, 0))[lasts])
    if not np.isnan(confidences).all():
        words = replace(words, confidences=np.fmin(confidences[firsts], confidences[lasts]))
    numbers: dict[str, int] = {}
    speakers = np.concatenate([_numbered(row.get(SPEAKERS), size, numbers) for row, size in rows])
    return replace(words, speakers=speakers[firsts], speaker_names=[*numbers]) if numbers else words


def _numbered(given: object, size: int, numbers: dict[str, int]) -> Ids:
    """Each word's speaker, or -1. New labels are added to `numbers`."""
    if not isinstance(given, list | tuple) or len(given) != size:
        return np.full(size, -1, np.int32)
    runs = [(label, len([*run])) for label, run in groupby(given)]
    own = [-1 if n in (None, "") else numbers.setdefault(str(n), len(numbers)) for n, _ in runs]
    return np.repeat(np.array(own, np.int32), [length for _, length in runs])


def details_of(words: Words) -> list[dict[str, Any]]:
    """The reverse of `with_details`.

    A word of several rows lasts as long as all of them, and is as sure as the least sure. One
    with no time goes between its neighbours, and none starts before the word before it.
    """
    firsts, lasts, offsets = spaced_words(words)
    pieces = offsets_of(lasts - firsts + 1)  # a row may hold spaces, as "3 million" does
    row = group_of(pieces)
    word = firsts[row] + np.arange(len(row)) - pieces[row]
    heads, spans = np.searchsorted(word, np.arange(offsets[-1])), list(pairwise(offsets.tolist()))
    columns: dict[str, list[Any]] = {}
    if len(words.confidences):
        columns[CONFIDENCES] = _listed(np.fmin.reduceat(words.confidences[row], heads))
    if len(words.starts):
        starts, ends = divided(words.starts[row], words.ends[row], pieces)
        starts, ends = np.fmin.reduceat(starts, heads), np.fmax.reduceat(ends, heads)
        for start, end in spans:
            _fill_times(starts[start:end], ends[start:end])
        columns |= {STARTS: _listed(starts), DURATIONS: _listed(ends.round(3) - starts.round(3))}
    if len(words.speakers):
        names = np.array([*words.speaker_names, None], object)
        columns[SPEAKERS] = names[np.maximum.reduceat(words.speakers[row], heads)].tolist()
    cut = ({name: values[start:end] for name, values in columns.items()} for start, end in spans)
    return [
        {k: own for k, own in each.items() if own.count(None) < max(1, len(own))} for each in cut
    ]


def carry_details(nbest: NBest, texts: Sequence[str]) -> Details | None:
    """The list's details, made to fit new texts for its rows.

    A word that stays, whatever its case and marks, keeps its time, speaker and confidence. New
    words share the time and take the speaker of those that they replace, and have no confidence.
    """
    if not nbest.details:
        return nbest.details
    details = list(nbest.details)
    changed = [
        row
        for row, own in enumerate(details)
        if texts[row] != nbest.texts[row] and any(key in own for key in PER_WORD)
    ]
    if not changed:
        return details
    both = [nbest.texts[row] for row in changed] + [texts[row] for row in changed]
    words = split_tokens(both, Form(language=nbest.language.code))
    old, new = (words.take(np.arange(len(changed)) + first) for first in (0, len(changed)))
    old = with_details(old, [details[row] for row in changed])
    for row, carried in zip(changed, details_of(_carried(old, new)), strict=True):
        details[row] = {k: v for k, v in details[row].items() if k not in PER_WORD} | carried
    return details


def with_carried_details(nbest: NBest, before: NBest) -> NBest:
    """A pass's new hypotheses get their words' details from the first choice before it."""
    if not any(key in own for own in before.details or () for key in PER_WORD):
        return nbest
    rows = before.offsets[nbest.segment_of].tolist()
    earlier = [(before.details or ())[row] for row in rows]
    ids, texts = [""] * len(rows), [before.texts[row] for row in rows]
    firsts = NBest(ids, np.arange(len(rows) + 1), texts, form=before.form, details=earlier)
    details = []
    own_details = nbest.details or [{}] * len(rows)
    carried = carry_details(firsts, nbest.texts) or ()
    for text, own, new in zip(nbest.texts, own_details, carried, strict=True):
        sizes = {len(own[key]) for key in PER_WORD if isinstance(own.get(key), list)}
        fit = sizes and sizes <= {len(text.split()), len(split_unspaced(text))}
        details.append(
            own if fit else {**own, **{k: new[k] for k in (*PER_WORD, DROPPED) if k in new}}
        )
    return replace(nbest, details=details)


def _carried(old: Words, new: Words) -> Words:
    olds, news = (np.flatnonzero(each.flags & MARK == 0) for each in (old, new))
    if not len(olds) or not len(news):
        return new
    # Each new unit covers the old units from `low` to `high`, which may be fractions.
    low, high, same = np.zeros(len(news)), np.zeros(len(news)), np.zeros(len(news), bool)
    bounds = (
        np.searchsorted(olds, old.offsets).tolist(),
        np.searchsorted(news, new.offsets).tolist(),
    )
    for (a, b), (c, d) in zip(*map(pairwise, bounds), strict=True):
        if a == b:
            low[c:d] = high[c:d] = -1
            continue
        keys = old.keys[olds[a:b]].tolist(), new.keys[news[c:d]].tolist()
        for tag, i, j, k, m in _changes(*([old.key_names[key] for key in own] for own in keys)):
            edges, own = np.linspace(a + i, a + j, m - k + 1), slice(c + k, c + m)
            low[own], high[own], same[own] = edges[:-1], edges[1:], tag == "equal"
            if i == j > 0:  # an insertion goes at the end of the word before
                low[own] = high[own] = a + i - 1e-9
    first = np.floor(low).astype(np.int64)
    last = np.maximum(np.ceil(high).astype(np.int64) - 1, first)

    def column(values: Any, absent: float) -> Any:
        filled = np.full(len(new.keys), absent, values.dtype)
        filled[news] = np.where(low < 0, absent, values)
        return filled

    if len(old.starts):
        groups = np.unique(spaced_words(old)[0][olds], return_index=True)[1]
        starts, ends = divided(old.starts[olds], old.ends[olds], np.append(groups, len(olds)))
        begin, end = (
            starts[n] + (ends - starts)[n] * (x - n) for n, x in ((first, low), (last, high))
        )
        new = replace(new, starts=column(begin, np.nan), ends=column(end, np.nan))
    if len(old.speakers):
        speakers = column(old.speakers[olds][first], -1)
        new = replace(new, speakers=speakers, speaker_names=old.speaker_names)
    if len(old.confidences):
        sure = column(np.where(same, old.confidences[olds][first], np.nan), np.nan)
        word = spaced_words(new)[0]
        sure[np.isin(word, word[news[~same]])] = np.nan
        new = replace(new, confidences=sure)
    return new


def _changes(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """Blocks of equal and of changed units, as `difflib` gives them, but by least edits."""
    blocks, i, k = [], 0, 0
    for a, b, size in Levenshtein.editops(old, new).as_matching_blocks():
        blocks += [("replace", *run) for run in split_run((i, a, k, b), old, new)]
        blocks.append(("equal", a, a + size, b, b + size))
        i, k = a + size, b + size
    return blocks


def spaced_words(words: Words) -> tuple[Ints, Ints, Ints]:
    """Numbers the words of `split_unspaced`: each row's first and last, and the texts' offsets."""
    rows, names = words.spellings, words.spelling_names
    shapes = [(1, 1, 1) if name.isascii() and name.isalnum() else _shape(name) for name in names]
    sizes, opens, closes = np.array(shapes, np.int64).reshape(-1, 3).T
    counts = offsets_of(sizes[rows] - (words.touching & opens[rows] & np.roll(closes[rows], 1)))
    lasts = np.maximum(counts[1:] - 1, 0)
    return lasts - np.maximum(sizes[rows] - 1, 0), lasts, counts[words.offsets]


def _shape(name: str) -> tuple[int, bool, bool]:
    """A name's number of words, and whether a letter before it or after it would join a word."""
    size, before, after = (len(split_unspaced(text)) for text in (name, f"a{name}", f"{name}a"))
    return size, before == size, after == size


def divided(starts: Floats, ends: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The starts and ends with each group's common span split equally among its members."""
    group = group_of(groups)
    step = (ends - starts) / np.diff(groups)[group]
    begins = starts + step * (np.arange(len(group)) - groups[group])
    return begins, begins + step


def _fill_times(starts: Floats, ends: Floats) -> None:
    timed = np.flatnonzero(~np.isnan(starts))
    if 0 < len(timed) < len(starts):
        edges = np.stack([starts[timed], ends[timed]], axis=1).ravel()
        places, at = np.stack([timed, timed + 0.999], axis=1).ravel(), np.arange(len(starts))
        starts[:], ends[:] = np.interp([at, at + 0.999], places, edges)
    np.maximum.accumulate(starts, out=starts)
    np.maximum(ends, starts, out=ends)


def _listed(values: Floats) -> list[float | None]:
    listed: list[float | None] = values.round(3).tolist()
    for at in np.flatnonzero(np.isnan(values)).tolist():
        listed[at] = None
    return listed
