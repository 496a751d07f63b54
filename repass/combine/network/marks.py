"""Predicting commas and full stops in stretches that no system punctuated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.gaps import Gaps, gap_candidates, vote_gaps
from repass.combine.network.networks import Networks
from repass.combine.network.timing import arc_times, nearest
from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.units import STOP, fold
from repass.data.words import Words

NONE, COMMA, FULL_STOP, QUESTION = KINDS = range(4)  # of gaps; any other is -1

_STRETCH = 15  # words; fewer need no marks of their own
_ENOUGH = 20  # full stops, from which to learn where they go
_PAUSES = (0.05, 0.2, 0.4, 0.7)  # seconds
_PRIOR = 3.0  # as if each word had been average so often


class MarkVotes:
    """The votes on the gap before each word of `path`, which has every segment's word arcs."""

    def __init__(self, nets: Networks, gaps: Gaps, path: Ints) -> None:
        self.segment = segment = nets.segment_of[path]
        self.offsets = offsets_of(np.bincount(segment, minlength=len(nets)))
        paths = gaps, nets.tokens, path, nets.arcs.slot[path], self.offsets, np.arange(len(nets))
        before = np.arange(len(path)) + segment
        candidates, fits = (each[before] for each in gap_candidates(*paths))
        at, column = np.nonzero((candidates >= 0) & ~gaps.abstains[candidates])
        kinds = np.append(gap_kinds(nets.written, gaps.starts, gaps.ends), -1)
        self._cells, self._fits = at * 5 + kinds[candidates[at, column]] % 5, fits[at, column]
        self._rows = nets.votes.nbest.offsets[segment[at]] + column
        self.won = vote_gaps(*paths)[before]
        self.plain = np.where(np.diff(segment, prepend=-1) == 0, kinds[self.won], -1)  # its kind
        same = (kinds[candidates] == self.plain[:, None]) & (fits == 1)
        self.unanimous = same.sum(axis=1) == nets.votes.nbest.sizes[segment]
        self.models = _usual_gaps(gaps, kinds[:-1])
        starts, ends = (
            arc_times(nets) if len(nets.hyps.starts) else np.full((2, len(nets.is_word)), np.nan)
        )
        self.durations, self.pauses = (ends - starts)[path], starts[path] - np.roll(ends[path], 1)

    def shares(self, weights: NDArray[Any]) -> Floats:
        """For each word and kind, its share of the rows' weights. NaN where no row votes."""
        sums = np.bincount(
            self._cells, self._fits * weights[self._rows], 5 * len(self.won)
        ).reshape(-1, 5)
        total = sums.sum(axis=1, keepdims=True)
        return np.asarray(sums[:, :4] / np.where(total > 0, total, np.nan))


def has_unformatted_stretch(nets: Networks) -> bool:
    """Whether there is a long run of slots in which no system that writes marks has a word."""
    formatted = np.zeros(len(nets.arcs.slots) + 1, bool)
    formatted[1:][nets.tokens.slots[~nets.unformatted.markless[nets.units]]] = True
    formatted[[0, -1]] = True
    return not nets.reordered and bool(np.diff(np.flatnonzero(formatted)).max() > _STRETCH)


def guess_marks(nets: Networks, gaps: Gaps, path: Ints) -> Ints:
    """For each arc, the gap to put before it, or -1. Naive Bayes on the two words and the pause
    between them, as the set's formatted stretches have them."""
    votes, chosen = MarkVotes(nets, gaps, path), np.full(len(nets.is_word), -1)
    voted = ~np.isnan(votes.shares(nets.hyps.weights)[:, 0])
    kinds = np.minimum(votes.plain, FULL_STOP)
    before, after = nearest(voted, votes.segment)
    low = np.where(before < 0, votes.offsets[votes.segment], before)
    high = np.where(after < 0, votes.offsets[votes.segment + 1], after)
    known, wanted = voted & (kinds >= 0), (high - low > _STRETCH) & (kinds == NONE)
    disputed = np.bincount(votes.segment, ~votes.unanimous) > 1  # a line that all agree on stays
    wanted &= disputed[votes.segment]
    counts = np.bincount(kinds[known], minlength=3)
    if counts[FULL_STOP] < _ENOUGH or not wanted.any():
        return chosen
    prior, keys = (counts + 1e-9) / counts.sum(), nets.arcs.keys[path]
    pauses = np.where(np.isnan(votes.pauses), 0, 1 + np.searchsorted(_PAUSES, votes.pauses))
    scores = np.log(prior)
    for clues in (keys, np.roll(keys, 1), pauses):
        seen = np.bincount((3 * clues + kinds)[known], None, 3 * clues.max() + 3).reshape(-1, 3)
        scores = scores + np.log(seen[clues[wanted]] / prior + _PRIOR)
    chosen[path[wanted]] = votes.models[scores.argmax(axis=1)]
    return chosen


def gap_kinds(words: Words, starts: Ints, ends: Ints) -> Ints:
    """The kinds of the gaps that have these rows."""
    language = words.language
    marks = language.comma, language.full_stop, language.question_mark
    numbers = {fold(mark, language): kind for kind, mark in enumerate(marks, COMMA)}
    kinds = np.array([numbers.get(name, -1) for name in words.key_names], np.int64)[words.keys]
    return np.select([ends == starts, ends == starts + 1], [NONE, np.append(kinds, -1)[starts]], -1)


def _usual_gaps(gaps: Gaps, kinds: Ints) -> Ints:
    """For each kind, a gap that is written in the commonest way, or -1."""
    models = np.full(len(KINDS), -1)
    for kind in KINDS:
        own = np.flatnonzero((kinds == kind) & ((gaps.flags & STOP > 0) == (kind > COMMA)))
        if len(own):
            _, firsts, counts = np.unique(
                gaps.spellings[own], return_index=True, return_counts=True
            )
            models[kind] = own[firsts[counts.argmax()]]
    return models
