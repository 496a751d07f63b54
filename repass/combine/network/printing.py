"""Paths as text: each word's spelling, each gap's marks, and the words' times and confidences."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from repass.combine.network.gaps import vote_gaps
from repass.combine.network.networks import Networks
from repass.combine.network.timing import arc_times, estimated_rows, nearest, out_of_order
from repass.combine.writer import START, find_places
from repass.data.arrays import Floats, Ints, group_of, offsets_of, take_groups
from repass.data.units import INVERTED, MARK, OPENS, QUOTES, STOP
from repass.data.word_columns import details_of
from repass.data.word_details import CONFIDENCES, ESTIMATED_TIMES
from repass.data.words import Words


class Printed(NamedTuple):
    words: Words  # a text for each path
    arcs: Ints  # for each row; a mark has -1


class Style(NamedTuple):
    """What the learned voter puts in place of the plain vote's choice for each arc, or -1."""

    marks: Ints | None = None  # the gap before it
    spellings: Ints | None = None  # its written row


class _Choice(NamedTuple):
    offsets: Ints  # for each path
    rows: Ints  # of `Networks.written`
    spacers: Ints  # see `Writer.arrange`
    arcs: Ints


def print_paths(nets: Networks, arcs: Ints, offsets: Ints, segments: Ints, style: Style) -> Printed:
    """Path p has the arcs from `offsets[p]` on. If it would break a tag or lose a placeholder,
    the nearest sound hypothesis is printed in its place."""
    said = np.flatnonzero(nets.is_word[arcs])
    arcs, offsets = arcs[said], np.searchsorted(said, offsets)
    rows = nets.representatives[arcs]
    choice = _Choice(offsets, rows, rows, arcs)
    if nets.gaps is not None:
        choice = _with_partners(nets, _with_gaps(nets, choice, segments, style.marks))
        if INVERTED.keys() & nets.written.key_names:
            choice = _with_inverted_marks(nets, choice)
    if nets.has_case:
        places = find_places(nets.written.flags[choice.rows], choice.offsets)
        at = np.flatnonzero((places == START) & (choice.arcs >= 0))
        choice.rows[at] = nets.sentence_starters[choice.arcs[at]]
    if style.spellings is not None:
        rows = np.append(style.spellings, -1)[choice.arcs]
        choice.rows[rows >= 0] = rows[rows >= 0]
    words, kept = nets.writer.arrange(choice.rows, choice.offsets, choice.spacers)
    if len(broken := np.flatnonzero(nets.markup.broken(words, segments))):
        choice = _with_hypotheses(nets, choice, broken, segments)
        words, kept = nets.writer.arrange(choice.rows, choice.offsets, choice.spacers)
    return Printed(words, choice.arcs[kept])


def _with_gaps(nets: Networks, words: _Choice, segments: Ints, learned: Ints | None) -> _Choice:
    """Put the winning marks before each word and at the end of each path."""
    assert nets.gaps is not None
    slots = nets.arcs.slot[words.arcs]
    won = vote_gaps(nets.gaps, nets.tokens, words.arcs, slots, words.offsets, segments)
    before = np.arange(len(slots)) + group_of(words.offsets)  # each word's gap
    if learned is not None:
        inner = (learned[words.arcs] >= 0) & (np.diff(before, prepend=-2) == 1)
        won[before[inner]] = learned[words.arcs[inner]]
    starts, ends = (np.append(each, 0)[won] for each in (nets.gaps.starts, nets.gaps.ends))
    sizes = ends - starts
    sizes[before] += 1
    bounds = offsets_of(sizes)
    rows = np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])
    spacers, arcs, at = rows.copy(), np.full(len(rows), -1), bounds[before + 1] - 1
    rows[at], arcs[at] = words.rows, words.arcs
    return _Choice(bounds[words.offsets + np.arange(len(words.offsets))], rows, spacers, arcs)


def _with_partners(nets: Networks, choice: _Choice) -> _Choice:
    """Where one half of a pair of marks won and the other did not, add the other too. If that would
    double a pair, the stray half is left for the `Writer` to drop."""
    written = nets.written
    partners = written.partners[choice.rows]
    paired = (partners >= 0) & (choice.arcs < 0)
    if not paired.any():
        return choice
    chosen = written.of_rows(choice.rows, choice.offsets)
    strays = np.flatnonzero(paired & (chosen.partners < 0))
    quotes = np.array([name in QUOTES for name in written.key_names], bool)[chosen.keys]
    opens = chosen.flags & OPENS > 0
    # Where systems write one pair in two ways, as "this" and 'this', each may have won a half.
    left, right = strays[:-1], strays[1:]
    halves = opens[left] & ~opens[right] & (quotes[left] == quotes[right])
    halves &= chosen.text_of[left] == chosen.text_of[right]
    choice.rows[right[halves]] = partners[left[halves]]
    strays = np.setdiff1d(strays, np.r_[left[halves], right[halves]])
    at = _places_for(nets, choice, strays, partners)
    free = np.ones(len(strays), bool)
    for number, (stray, place) in enumerate(zip(strays.tolist(), at.tolist(), strict=True)):
        span = slice(stray, place + 1) if opens[stray] else slice(max(place - 1, 0), stray)
        alike = paired[span] & (quotes[span] == quotes[stray]) & (opens[span] != opens[stray])
        free[number] = not alike.any()
    return _inserted(choice, partners[strays[free]], at[free], strays[free])


def _with_inverted_marks(nets: Networks, choice: _Choice) -> _Choice:
    """A Spanish ? or ! that won brings its ¿ or ¡ along, and a ¿ or ¡ that lost its end goes."""
    written = nets.written
    given = _inverted_partners(written)

    def lone(choice: _Choice, side: int) -> Ints:
        chosen = written.of_rows(choice.rows, choice.offsets)
        parted = (given[choice.rows] >= 0) & (_inverted_partners(chosen) < 0)
        return np.flatnonzero(parted & (chosen.flags & side > 0) & (choice.arcs < 0))

    ends, partners = lone(choice, STOP), given[choice.rows]
    starts = find_places(written.flags[choice.rows], choice.offsets) == START
    first_word, last_word = (
        nearest(own, group_of(choice.offsets))[0][ends]
        for own in (starts & (choice.arcs >= 0), choice.arcs >= 0)
    )
    at = _places_for(nets, choice, ends, partners).clip(first_word, last_word)
    choice = _inserted(choice, partners[ends][at >= 0], at[at >= 0], ends[at >= 0])
    kept = np.delete(np.arange(len(choice.rows)), lone(choice, OPENS))
    return _Choice(np.searchsorted(kept, choice.offsets), *(own[kept] for own in choice[1:]))


def _inverted_partners(words: Words) -> Ints:
    """For ¿ and ¡ and the marks that answer them in the same sentence, the other's row; else -1."""
    partners, waiting = np.full(len(words.keys), -1), dict[str, int]()
    for row in np.flatnonzero(words.flags & (OPENS | STOP)).tolist():
        key = words.key_names[words.keys[row]]
        if key in INVERTED:
            waiting[INVERTED[key]] = row
        elif key in waiting and words.text_of[other := waiting.pop(key)] == words.text_of[row]:
            partners[[row, other]] = other, row
        elif words.flags[row] & STOP:
            waiting.clear()
    return partners


def _places_for(nets: Networks, choice: _Choice, strays: Ints, partners: Ints) -> Ints:
    """Where the partners of the `strays` belong in their paths. An opening mark goes before the
    slot of its next word, and a closing one after that of its last."""
    written, added, paths = nets.written, partners[strays], group_of(choice.offsets)
    opens, words = written.flags[added] & OPENS > 0, np.flatnonzero(choice.arcs >= 0)
    token = np.searchsorted(nets.units, added) - ~opens
    slots = nets.tokens.slots[token.clip(0, len(nets.units) - 1)] + ~opens
    codes = paths[words] << 32 | nets.arcs.slot[choice.arcs[words]]
    following = np.searchsorted(codes, paths[strays] << 32 | slots)
    late = opens | (written.flags[added - 1] & MARK > 0)  # in its gap
    at = np.r_[0, words, len(paths)][following + late] + ~late
    return np.asarray(at.clip(choice.offsets[paths[strays]], choice.offsets[paths[strays] + 1]))


def _inserted(choice: _Choice, marks: Ints, at: Ints, strays: Ints) -> _Choice:
    """With each of the `marks` before its place in `at`, in the path of its stray partner."""
    counts = np.bincount(group_of(choice.offsets)[strays], None, len(choice.offsets) - 1)
    rows, spacers = np.insert(choice.rows, at, marks), np.insert(choice.spacers, at, marks)
    arcs = np.insert(choice.arcs, at, -1)
    return _Choice(choice.offsets + offsets_of(counts), rows, spacers, arcs)


def _with_hypotheses(nets: Networks, choice: _Choice, paths: Ints, segments: Ints) -> _Choice:
    """Replace each of these paths by the sound hypothesis that shares the most words with it."""
    tokens, count = nets.tokens, len(segments)
    groups = np.arange(count)
    for path in paths.tolist():
        first, end = tokens.segments[segments[path] : segments[path] + 2]
        own = tokens.offsets[first : end + 1]
        arcs = choice.arcs[choice.offsets[path] : choice.offsets[path + 1]]
        shared = offsets_of(2 * np.isin(tokens.arcs[own[0] : own[-1]], arcs) - 1)[own - own[0]]
        nearness = np.where(nets.markup.sound[first:end], np.diff(shared), -np.inf)
        groups[path] = count + first + nearness.argmax()
    every, arcs = np.arange(len(nets.written.keys)), np.full(len(nets.written.keys), -1)
    arcs[nets.units] = tokens.arcs
    at, offsets = take_groups(
        np.r_[choice.offsets[:-1], nets.written.offsets + len(choice.rows)], groups
    )
    columns = zip(choice[1:], (every, every, arcs), strict=True)
    return _Choice(offsets, *(np.r_[old, new][at] for old, new in columns))


def word_details(nets: Networks, printed: Printed, confidences: Floats) -> list[dict[str, Any]]:
    """`confidences` are the arcs'."""
    words, arcs = printed
    # A mark is as sure as the word that it touches, or else the word before or after it.
    before, after = nearest(arcs >= 0, words.text_of)
    chunk = np.cumsum(~words.touching)
    leads = (before < 0) | ((after >= 0) & (chunk[after] == chunk) & (chunk[before] != chunk))
    sure = confidences[arcs[np.where(leads, after, before)]]
    words = replace(words, confidences=sure, speakers=words.speakers[:0])
    if len(words.starts):
        starts, ends = (np.append(times, np.nan)[arcs] for times in arc_times(nets))
        stray = out_of_order(starts, words.offsets)
        starts[stray] = ends[stray] = np.nan
        after = np.append(nearest(~np.isnan(starts), words.text_of)[1], -1)[1:]
        after[~np.roll(words.follows, -1)] = -1
        following = np.append(starts, np.nan)[after]
        ends = np.where((starts < following) & (following < ends), following, ends)
        words = replace(words, starts=starts, ends=ends)
    details: list[dict[str, Any]] = [{CONFIDENCES: []} | own for own in details_of(words)]
    if len(words.starts):
        nbest = nets.votes.nbest
        exact = nets.row_of[~np.isnan(nets.hyps.starts) & ~estimated_rows(nbest)[nets.row_of]]
        rough = ~np.isin(nets.segment_of[arcs], nbest.segment_of[exact]) & (arcs >= 0)
        for text in np.unique(words.text_of[rough & ~np.isnan(words.starts)]).tolist():
            details[text][ESTIMATED_TIMES] = True
    return details
