"""A set's confusion networks: slots in a row, and in each an arc for every word that was said."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from repass.combine.network.align import align, differ_in_order, letter_pairs, without_offset_clocks
from repass.combine.network.place import Hypotheses
from repass.combine.surface import Writer
from repass.combine.votes import Votes
from repass.combine.words import LEFT, PAUSE, RIGHT, Words, split_words
from repass.data.arrays import Bools, Floats, Ids, Ints, group_of, offsets_of, take_groups
from repass.data.nbest import NBest
from repass.data.tokens import number_words
from repass.data.word_details import CONFIDENCES, DURATIONS, STARTS, word_numbers

GAP = -1  # the key of an arc that stands for no word
_MOST_ROWS = 200  # of a segment; the time to align grows with their square


class Arcs(NamedTuple):
    """A slot's arcs are its words and then, if any row has none there, its gap."""

    segments: Ints  # offsets into the slots
    slots: Ints  # offsets into the arcs
    slot: Ints  # for each arc
    keys: Ids
    of_token: Ints
    tokens: Ints  # those of arc after arc


@dataclass(frozen=True, eq=False)
class Networks:
    votes: Votes
    words: Words  # the tokens of each row of the votes
    hyps: Hypotheses  # the same, with times, as they were aligned
    places: Ints  # each token's slot within its segment
    confidences: Floats  # for each token, or NaN; empty if none has one
    reordered: bool
    whole: "Networks | None" = None  # the set that this is a part of

    def __len__(self) -> int:
        return len(self.votes)

    def take(self, segments: Ints) -> "Networks":
        rows = take_groups(self.votes.nbest.offsets, segments)[0]
        tokens, offsets = take_groups(self.words.offsets, rows)
        keys, old = self.words.keys[tokens], self.hyps
        starts, ends, confidences = (
            values[tokens] if len(values) else values
            for values in (old.starts, old.ends, self.confidences)
        )
        spellings, flags = self.words.spellings[tokens], self.words.flags[tokens]
        return Networks(
            self.votes.take(segments),
            replace(self.words, offsets=offsets, keys=keys, spellings=spellings, flags=flags),
            Hypotheses(keys, offsets, old.weights[rows], old.letters, starts, ends),
            self.places[tokens],
            confidences,
            self.reordered,
            self.whole or self,
        )

    @cached_property
    def row_of(self) -> Ints:
        """Each token's row."""
        return group_of(self.words.offsets)

    @cached_property
    def arcs(self) -> Arcs:
        nbest = self.votes.nbest
        segment = nbest.segment_of[self.row_of]
        sizes = np.zeros(len(nbest), np.int64)
        np.maximum.at(sizes, segment, self.places + 1)
        segments = offsets_of(sizes)
        slot = segments[segment] + self.places
        codes = slot << 32 | self.words.keys
        tokens = np.argsort(codes, kind="stable")
        new = np.diff(codes[tokens], prepend=-1) != 0
        distinct = codes[tokens[new]]
        gaps = np.bincount(slot, minlength=segments[-1]) < np.repeat(nbest.sizes, sizes)
        slots = offsets_of(np.bincount(distinct >> 32, minlength=segments[-1]) + gaps)
        numbers = np.arange(len(distinct)) + offsets_of(gaps)[distinct >> 32]
        keys, of_token = np.full(slots[-1], GAP, np.int32), np.empty_like(tokens)
        keys[numbers] = distinct & 0xFFFFFFFF
        of_token[tokens] = numbers[np.cumsum(new) - 1]
        return Arcs(segments, slots, group_of(slots), keys, of_token, tokens)

    @cached_property
    def is_word(self) -> Bools:
        return np.asarray(self.arcs.keys != GAP)

    @cached_property
    def segment_of(self) -> Ints:
        """Each arc's segment."""
        return group_of(self.arcs.segments)[self.arcs.slot]

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.words)

    @cached_property
    def representatives(self) -> Ints:
        """For each arc, the token whose case and spacing it takes; -1 for a gap."""
        tokens, chosen = self.arcs.tokens, np.full(len(self.arcs.keys), -1)
        offsets = offsets_of(np.bincount(self.arcs.of_token, minlength=len(chosen))[self.is_word])
        weights = self.hyps.weights[self.row_of[tokens]]
        chosen[self.is_word] = self.writer.vote(tokens, offsets, weights)
        return chosen

    def tally(self, weights: Floats) -> Floats:
        """For each arc, the summed weights of the rows that pass through it."""
        said = self.sum_tokens(weights[self.row_of])
        totals = np.add.reduceat(weights, self.votes.nbest.offsets[:-1])[self.segment_of]
        return np.where(self.is_word, said, totals - self.sum_slots(said))

    def sum_tokens(self, values: Floats) -> Floats:
        """For each arc, the sum over its tokens."""
        return np.bincount(self.arcs.of_token, values, len(self.arcs.keys)).astype(np.float64)

    def sum_slots(self, values: Floats) -> Floats:
        """For each arc, the sum over all the arcs of its slot."""
        return np.bincount(self.arcs.slot, values).astype(np.float64)[self.arcs.slot]

    def best_arcs(self, scores: Floats) -> Ints:
        """Each slot's first arc with the highest score."""
        starts = self.arcs.slots[:-1]
        hits = np.flatnonzero(scores == np.maximum.reduceat(scores, starts)[self.arcs.slot])
        return hits[np.searchsorted(hits, starts)]


def build_networks(votes: Votes, reorder: bool | None) -> Networks:
    votes = _voting_rows(votes)
    nbest = votes.nbest
    words = _tokens(nbest)
    starts, durations, confidences = (
        _token_numbers(votes, words, key) for key in (STARTS, DURATIONS, CONFIDENCES)
    )
    ends = starts + np.fmax(durations, 0) if len(durations) == len(starts) else starts
    weights = np.maximum(votes.trust[votes.system] * votes.shares(), 1e-6)
    letters = letter_pairs(words.key_names)
    hyps = Hypotheses(words.keys, words.offsets, weights, letters, starts, ends)
    hyps = without_offset_clocks(hyps, nbest.offsets)
    if reorder is None:
        reorder = not len(starts) and _translated(nbest, hyps)
    places = align(hyps, nbest.offsets, reorder)
    return Networks(votes, words, hyps, places, confidences.clip(0, 1), reorder)


def word_starts(flags: Ids, offsets: Ints) -> Bools:
    """Which tokens of some texts have a space or nothing before them."""
    starts = (flags & LEFT == 0) & (np.roll(flags, 1) & RIGHT == 0)
    starts[offsets[:-1][np.diff(offsets) > 0]] = True
    return np.asarray(starts)


def _translated(nbest: NBest, hyps: Hypotheses) -> bool:
    if nbest.source is not None:
        return True
    return nbest.form.punctuation != "none" and differ_in_order(hyps, nbest.offsets)


def _voting_rows(votes: Votes) -> Votes:
    """Without the tails of long lists, or an empty ballot that could outvote a lone other one."""
    nbest, firsts = votes.nbest, votes.ballots[:-1]
    ballots = np.bincount(nbest.segment_of[firsts])
    kept = votes.ranks < np.maximum(1, _MOST_ROWS // ballots)[nbest.segment_of]
    empty = np.zeros(len(kept), bool)
    empty[firsts] = [not nbest.texts[row].strip() for row in firsts.tolist()]
    empty[firsts] &= np.diff(votes.ballots) == 1
    lone = (ballots == 2) & (np.bincount(nbest.segment_of, empty) == 1)
    kept &= ~(empty & lone[nbest.segment_of])
    return votes if kept.all() else votes.of_rows(np.flatnonzero(kept))


def _tokens(nbest: NBest) -> Words:
    """Where no word has capitals or marks, splitting each distinct one gives the same, sooner."""
    if nbest.form.case != "mixed":
        plain = number_words(nbest.texts)
        each = split_words(plain.words, nbest.form)
        if (np.diff(each.offsets) == 1).all() and not (each.flags & ~PAUSE).any():
            keys, spellings, flags = (v[plain.ids] for v in (each.keys, each.spellings, each.flags))
            return replace(each, offsets=plain.offsets, keys=keys, spellings=spellings, flags=flags)
    return split_words(nbest.texts, nbest.form)


def _token_numbers(votes: Votes, words: Words, key: str) -> Floats:
    """A detail that has a number for each word, for each of the word's tokens."""
    details = votes.nbest.details or ()
    if not any(key in row for row in details):
        return np.zeros(0)
    counts = offsets_of(word_starts(words.flags, words.offsets))
    sizes = np.diff(counts[words.offsets]).tolist()
    rows = [word_numbers(row, key, size) for row, size in zip(details, sizes, strict=True)]
    values = np.array([value for row in rows for value in row])[counts[1:] - 1]
    return np.zeros(0) if np.isnan(values).all() else values
