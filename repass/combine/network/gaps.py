"""The vote on each gap between a path's words: its marks and its spaces, taken as a whole."""

from typing import NamedTuple

import numpy as np

from repass.combine.bits import HASH_MULTIPLIER
from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, Ints, group_of, offsets_of
from repass.data.units import CLOSES, FULL_STOP, OPENS, SEPARATOR, STOP
from repass.data.words import Words

_PAIRED = 1 << 20
# What a gap's vote counts if the path has the same word before it, after it, both or neither.
_SAME_LEFT, _SAME_RIGHT, _SAME_BOTH, _OTHER_WORDS = 0.5, 0.2, 1.0, 0.1
_ABSTAINS = 1e-5
# Recognisers miss more marks than they invent, most of all in a pause. So in timed text, a gap
# with no mark counts less, and less again by a factor of e for each _PAUSE seconds.
_NO_MARK, _PAUSE = 0.7, 0.3
_HIDDEN_STOP = 0.6  # for no mark after "p.m.", whose dot may also end the sentence
_NEAR = 3  # words


class Gaps(NamedTuple):
    """A hypothesis has a gap before each token and one at its end: token t of row r has t + r."""

    starts: Ints  # its marks are the written rows from `starts` to `ends`
    ends: Ints
    flags: Ints  # of all its marks together
    keys: Ints  # a hash of its marks' keys
    spellings: Ints  # a hash of its bytes
    weights: Floats
    abstains: Bools  # its system writes no marks here


class Tokens(NamedTuple):
    segments: Ints  # offsets into the rows
    offsets: Ints  # each row's tokens
    arcs: Ints  # for each token
    slots: Ints


def find_gaps(written: Words, units: Ints, offsets: Ints, weights: Floats, markless: Bools) -> Gaps:
    """`units` are the tokens' written rows, and `offsets` divide them among the hypotheses."""
    starts = np.insert(units + 1, offsets[:-1], written.offsets[:-1])
    ends = np.insert(units, offsets[1:], written.offsets[1:])
    row = group_of(offsets + np.arange(len(offsets)))

    def total(values: Ids | Ints | Bools) -> Ints:
        sums = offsets_of(values)
        return np.asarray(sums[ends] - sums[starts])

    def hashed(values: Ids | Ints) -> Ints:
        mixed = (values.astype(np.int64) << 8 | place & 255) * HASH_MULTIPLIER + 1
        return total((mixed ^ mixed >> 31) * HASH_MULTIPLIER)

    every = np.arange(len(written.keys))
    place = every - starts[np.searchsorted(starts, every, "right") - 1]  # within its gap
    flags = _PAIRED * (total(written.partners >= 0) > 0)
    for flag in (SEPARATOR, STOP, OPENS, CLOSES):
        flags |= flag * (total(written.flags & flag) > 0)
    last_space = np.insert(written.spaces[units], offsets[1:], written.tails)
    spellings = hashed(written.spellings.astype(np.int64) << 16 | written.spaces) + last_space
    beside = np.minimum(ends, written.offsets[row + 1] - 1)
    abstains = np.append(markless, True)[np.where(ends > starts, starts, beside)]
    abstains |= (ends == starts) & np.append(markless, True)[
        np.maximum(starts - 1, written.offsets[row])
    ]
    dotted = np.append(written.flags & FULL_STOP > 0, False)
    doubled = dotted[starts - 1] & dotted[starts] & (ends > starts)  # as in: the U.S..
    dots, stop, comma = (
        np.array([name == mark for name in written.key_names], bool)[written.keys]
        for mark in ("..", ".", ",")
    )
    doubled |= total(dots | (stop & np.roll(comma, -1))) > 0
    votes = weights[row] * np.where(abstains, _ABSTAINS, 1) * np.where(doubled, _ABSTAINS**2, 1)
    abbreviated = np.array([name[-1] == "." for name in written.spelling_names], bool)
    capital = np.array([name[0].isupper() for name in written.spelling_names], bool)
    last = ends == written.offsets[row + 1]
    hidden = np.append(abbreviated[written.spellings], False)[starts - 1]
    hidden &= (ends == starts) & (starts > written.offsets[row])
    votes[hidden & (last | np.append(capital[written.spellings], True)[ends])] *= _HIDDEN_STOP
    if len(written.starts):
        pauses = np.insert(written.starts[units], offsets[1:], np.nan)
        pauses -= np.insert(written.ends[units], offsets[:-1], np.nan)
        bare = (ends == starts) & ~np.isnan(pauses)
        votes[bare] *= _NO_MARK * np.exp(-pauses[bare].clip(0, 2) / _PAUSE)
    return Gaps(starts, ends, flags, hashed(written.keys), spellings, votes, abstains)


@kernel
def vote_gaps(
    gaps: Gaps, tokens: Tokens, arcs: Ints, slots: Ints, offsets: Ints, segments: Ints
) -> Ints:
    """For the gap before each word of each path and at its end, the winning gap, or -1.

    Path p is in `segments[p]`, and has the word arcs and their slots from `offsets[p]` on.
    """
    winners = np.full(len(arcs) + len(segments), -1)
    for path, segment in enumerate(segments):
        own = slice(offsets[path], offsets[path + 1])
        candidates, fits = _candidates(gaps, tokens, segment, arcs[own], slots[own])
        for at in range(len(candidates)):
            winners[own.start + path + at] = _most_agreed(gaps, candidates[at], fits[at])
    return winners


@kernel
def gap_candidates(
    gaps: Gaps, tokens: Tokens, arcs: Ints, slots: Ints, offsets: Ints, segments: Ints
) -> tuple[Ints, Floats]:
    """What `vote_gaps` chooses among: a column for each hypothesis, with its gap and its fit."""
    shape = len(arcs) + len(segments), (tokens.segments[1:] - tokens.segments[:-1]).max()
    every, all_fits = np.full(shape, -1), np.zeros(shape)
    for path, segment in enumerate(segments):
        own = slice(offsets[path], offsets[path + 1])
        candidates, fits = _candidates(gaps, tokens, segment, arcs[own], slots[own])
        for at in range(len(candidates)):
            for row in range(candidates.shape[1]):
                every[own.start + path + at, row] = candidates[at, row]
                all_fits[own.start + path + at, row] = fits[at, row]
    return every, all_fits


@kernel
def _candidates(
    gaps: Gaps, tokens: Tokens, segment: int, arcs: Ints, slots: Ints
) -> tuple[Ints, Floats]:
    first, rows = tokens.segments[segment], tokens.segments[segment + 1] - tokens.segments[segment]
    candidates, fits = np.full((len(arcs) + 1, rows), -1), np.zeros((len(arcs) + 1, rows))
    for row in range(rows if len(arcs) else 0):
        _fill_candidates(gaps, tokens, first + row, arcs, slots, candidates[:, row], fits[:, row])
    return candidates, fits


@kernel
def _fill_candidates(
    gaps: Gaps, tokens: Tokens, row: int, arcs: Ints, slots: Ints, candidates: Ints, fits: Floats
) -> None:
    """Fill in one hypothesis's gap for each of the path's, and how well it fits there.

    Where the path has more words, a gap stays after the word before it, since what a recogniser
    omits ("and", "um") mostly begins a phrase. An opening mark stays before its next word. Of
    several gaps that fall together, since the path lacks the words between, the strongest counts.
    """
    first, end, size = tokens.offsets[row], tokens.offsets[row + 1], len(arcs)
    for token in range(first, end + (end > first)):
        at = 0 if token == first else size
        if first < token < end:
            after = np.searchsorted(slots, tokens.slots[token - 1] + 1)
            at = np.searchsorted(slots, tokens.slots[token])
            opens = gaps.flags[token + row] & OPENS
            at = at if opens and after <= at <= after + _NEAR else after
            if at == 0 or at == size:
                continue
        gap = token + row
        if candidates[at] < 0 or _strength(gaps, gap) > _strength(gaps, candidates[at]):
            left = at == 0 or tokens.arcs[token - 1] == arcs[at - 1]
            right = at == size or tokens.arcs[token] == arcs[at]
            fit = _SAME_BOTH if left and right else _SAME_LEFT if left else _OTHER_WORDS
            candidates[at], fits[at] = gap, _SAME_RIGHT if right and not left else fit


@kernel
def _strength(gaps: Gaps, gap: int) -> int:
    return 2 if gaps.flags[gap] & STOP else int(gaps.ends[gap] > gaps.starts[gap])


@kernel
def _most_agreed(gaps: Gaps, candidates: Ints, fits: Floats) -> int:
    """Gaps support each other in part, so a comma and a full stop together beat no mark."""
    winner, most = -1, 0.0
    for gap in candidates:
        if gap < 0 or (winner >= 0 and _same(gaps, gap, winner)):
            continue
        total = 0.0
        for at, other in enumerate(candidates):
            if other >= 0:
                total += fits[at] * gaps.weights[other] * _likeness(gaps, gap, other)
        if winner < 0 or total > most * (1 + 1e-12):
            winner, most = gap, total
    return winner


@kernel
def _same(gaps: Gaps, one: int, other: int) -> bool:
    return bool(
        gaps.spellings[one] == gaps.spellings[other] and gaps.flags[one] == gaps.flags[other]
    )


@kernel
def _likeness(gaps: Gaps, one: int, other: int) -> float:
    shared = ~(gaps.flags[one] ^ gaps.flags[other])
    total = 0.5 * (gaps.keys[one] == gaps.keys[other]) + 0.01 * _same(gaps, one, other)
    for flag, weight in (
        (SEPARATOR, 2.0),
        (STOP, 1.0),
        (OPENS, 2.0),
        (CLOSES, 2.0),
        (_PAIRED, 0.25),
    ):
        total += weight * (shared & flag != 0)
    return float(total)
