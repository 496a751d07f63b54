"""Paths as text: each word's spelling, each gap's marks, and the words' times and confidences."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from repass.combine.network.gaps import vote_gaps
from repass.combine.network.networks import Networks
from repass.combine.writer import START, find_places
from repass.data.arrays import Floats, Ints, group_of, offsets_of, take_groups
from repass.data.units import MARK, OPENS
from repass.data.word_columns import details_of
from repass.data.word_details import CONFIDENCES
from repass.data.words import Words


class Printed(NamedTuple):
    words: Words  # a text for each path
    arcs: Ints  # for each row; a mark has -1


class _Choice(NamedTuple):
    offsets: Ints  # for each path
    rows: Ints  # of `Networks.written`
    spacers: Ints  # see `Writer.arrange`
    arcs: Ints


def print_paths(nets: Networks, arcs: Ints, offsets: Ints, segments: Ints) -> Printed:
    """Path p has the arcs from `offsets[p]` on. If it would break a tag or lose a placeholder,
    the nearest sound hypothesis is printed in its place."""
    said = np.flatnonzero(nets.is_word[arcs])
    arcs, offsets = arcs[said], np.searchsorted(said, offsets)
    rows = nets.representatives[arcs]
    choice = _Choice(offsets, rows, rows, arcs)
    if nets.gaps is not None:
        choice = _with_partners(nets, _with_gaps(nets, choice, segments))
    if nets.has_case:
        places = find_places(nets.written.flags[choice.rows], choice.offsets)
        at = np.flatnonzero((places == START) & (choice.arcs >= 0))
        choice.rows[at] = nets.sentence_starters[choice.arcs[at]]
    words, kept = nets.writer.arrange(choice.rows, choice.offsets, choice.spacers)
    if len(broken := np.flatnonzero(nets.markup.broken(words, segments))):
        choice = _with_hypotheses(nets, choice, broken, segments)
        words, kept = nets.writer.arrange(choice.rows, choice.offsets, choice.spacers)
    return Printed(words, choice.arcs[kept])


def _with_gaps(nets: Networks, words: _Choice, segments: Ints) -> _Choice:
    """Put the winning marks before each word and at the end of each path."""
    assert nets.gaps is not None
    slots = nets.arcs.slot[words.arcs]
    won = vote_gaps(nets.gaps, nets.tokens, words.arcs, slots, words.offsets, segments)
    starts, ends = (np.append(each, 0)[won] for each in (nets.gaps.starts, nets.gaps.ends))
    before = np.arange(len(slots)) + group_of(words.offsets)  # each word's gap
    sizes = ends - starts
    sizes[before] += 1
    bounds = offsets_of(sizes)
    rows = np.repeat(starts - bounds[:-1], sizes) + np.arange(bounds[-1])
    spacers, arcs, at = rows.copy(), np.full(len(rows), -1), bounds[before + 1] - 1
    rows[at], arcs[at] = words.rows, words.arcs
    return _Choice(bounds[words.offsets + np.arange(len(words.offsets))], rows, spacers, arcs)


def _with_partners(nets: Networks, choice: _Choice) -> _Choice:
    """Where one half of a pair of marks won and the other did not, add the other too."""
    written = nets.written
    partners = written.partners[choice.rows]
    paired = (partners >= 0) & (choice.arcs < 0)
    if not paired.any():
        return choice
    strays = np.flatnonzero(paired & (written.of_rows(choice.rows, choice.offsets).partners < 0))
    added, paths = partners[strays], group_of(choice.offsets)
    # An opening mark goes before the slot of its next word, a closing one after that of its last.
    opens, words = written.flags[added] & OPENS > 0, np.flatnonzero(choice.arcs >= 0)
    token = np.searchsorted(nets.units, added) - ~opens
    slots = nets.tokens.slots[token.clip(0, len(nets.units) - 1)] + ~opens
    codes = paths[words] << 32 | nets.arcs.slot[choice.arcs[words]]
    following = np.searchsorted(codes, paths[strays] << 32 | slots)
    late = opens | (written.flags[added - 1] & MARK > 0)  # in its gap
    at = np.r_[0, words, len(paths)][following + late] + ~late
    at = at.clip(choice.offsets[paths[strays]], choice.offsets[paths[strays] + 1])
    offsets = choice.offsets + offsets_of(np.bincount(paths[strays], None, len(choice.offsets) - 1))
    rows, spacers = np.insert(choice.rows, at, added), np.insert(choice.spacers, at, added)
    return _Choice(offsets, rows, spacers, np.insert(choice.arcs, at, -1))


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
    """`confidences` are the arcs'. A word's times are the mean of its voters'."""
    words, arcs = printed
    # A mark between spaces is a word of the text too, as sure as the word before or after it.
    units = np.flatnonzero(arcs >= 0)
    at = np.searchsorted(units, np.arange(len(arcs)), "right") - 1
    at += (at < 0) | (words.text_of[units[at]] != words.text_of) if len(units) else 0
    sure = np.where((arcs >= 0) | ~words.touching, confidences[arcs[units[at]]], np.nan)
    words = replace(words, confidences=sure, speakers=words.speakers[:0], starts=words.starts[:0])
    if len(nets.hyps.starts):
        starts, ends = (
            _mean_time(nets, times)[arcs] for times in (nets.hyps.starts, nets.hyps.ends)
        )
        words = replace(words, starts=starts, ends=ends)
    return [{CONFIDENCES: []} | own for own in details_of(words)]


def _mean_time(nets: Networks, times: Floats) -> Floats:
    """For each arc, and then NaN for the marks."""
    weights = nets.hyps.weights[nets.row_of] * ~np.isnan(times)
    with np.errstate(invalid="ignore"):
        means = nets.sum_tokens(weights * np.nan_to_num(times)) / nets.sum_tokens(weights)
    return np.append(means, np.nan)
