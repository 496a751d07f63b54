"""A set's confusion networks: slots in a row, and in each an arc for every word that was said."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from repass.combine.formatting import (
    Unformatted,
    find_unformatted,
    in_minority_script,
    segmenting_spaces,
    with_bare_lines,
)
from repass.combine.markup import MarkupCheck
from repass.combine.network.align import (
    align,
    differ_in_order,
    letter_pairs,
    without_unsynced_times,
)
from repass.combine.network.compounds import join_compounds
from repass.combine.network.gaps import Gaps, Tokens, find_gaps
from repass.combine.network.place import Hypotheses
from repass.combine.network.timing import estimated_rows, find_absent
from repass.combine.votes import Votes
from repass.combine.writer import INSIDE, START, Writer, find_places
from repass.data.arrays import (
    Bools,
    Floats,
    Ids,
    Ints,
    group_argmax,
    group_of,
    offsets_of,
    take_groups,
)
from repass.data.nbest import NBest
from repass.data.units import (
    CASED,
    FIGURE,
    FULL_STOP,
    MARK,
    OPENS,
    PAUSE,
    PROTECTED,
    STOP,
    UNSPACED,
)
from repass.data.word_columns import with_details
from repass.data.word_details import STARTS
from repass.data.words import NO_SPACE, ONE_SPACE, Words, join_graphemes, split_words

GAP = -1  # the key of an arc that stands for no word
_SPELLING_FACTORS = [
    (re.compile(r"\d.|.\d"), 3.0),
    (re.compile(r"\d \d\d?\b"), 0.3),  # as in "21 91"
    (re.compile(r"[$€£%]"), 3.0),
    (re.compile(r"\b[^\W\d]\.? \w\b| ['’]|['’] |^[A-Z] "), 0.3),  # "U S", "Q four", "l' an"
    (re.compile(r"\.$"), 0.3),  # "U.S." hides the end of a sentence, or doubles a mark
]
_USAGE = 0.25  # an exponent: a casing that is 16 times rarer in the set has half the votes
_SLACK = 5.0  # seconds by which an estimated time may be wrong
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
    """A *token* is a unit of a hypothesis. Marks are not aligned: see gaps.py."""

    votes: Votes
    written: Words  # each row of the votes, with its marks
    unformatted: Unformatted
    hyps: Hypotheses  # the tokens, as they were aligned
    places: Ints  # each token's slot within its segment
    reordered: bool
    whole: "Networks | None" = None  # the set that this is a part of

    def __len__(self) -> int:
        return len(self.votes)

    def take(self, segments: Ints) -> "Networks":
        rows, old = take_groups(self.votes.nbest.offsets, segments)[0], self.hyps
        tokens, offsets = take_groups(old.offsets, rows)
        starts, ends = (times[tokens] if len(times) else times for times in (old.starts, old.ends))
        written = take_groups(self.written.offsets, rows)[0]
        return Networks(
            self.votes.take(segments),
            self.written.take(rows),
            Unformatted(*(flags[written] for flags in self.unformatted)),
            Hypotheses(old.keys[tokens], offsets, old.weights[rows], old.letters, starts, ends),
            self.places[tokens],
            self.reordered,
            self.whole or self,
        )

    @cached_property
    def units(self) -> Ints:
        """Each token's row in `written`."""
        return find_units(self.written)[0]

    @cached_property
    def words(self) -> Words:
        """The tokens."""
        return self.written.of_rows(self.units, self.hyps.offsets)

    @property
    def row_of(self) -> Ints:
        """Each token's row in the votes."""
        return self.words.text_of

    @property
    def confidences(self) -> Floats:
        """For each token, or NaN; empty if none has one."""
        return self.words.confidences.clip(0, 1)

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
    def tokens(self) -> Tokens:
        arcs = self.arcs.of_token
        return Tokens(self.votes.nbest.offsets, self.hyps.offsets, arcs, self.arcs.slot[arcs])

    @cached_property
    def gaps(self) -> Gaps | None:
        """None if every gap is a single space."""
        written, hyps = self.written, self.hyps
        if (
            len(self.units) == len(written.keys)
            and (written.spaces == ONE_SPACE)[written.follows].all()
        ):
            return None
        return find_gaps(written, self.units, hyps.offsets, hyps.weights, self.unformatted.markless)

    @cached_property
    def writer(self) -> Writer:
        """The `Writer` of these texts. A word that only uncased systems have gets a capital if a
        cased system has a name with the same initial in that slot."""
        written, caseless, slots = self.written, self.unformatted.caseless, self.tokens.slots
        if not caseless.any():
            return Writer(written)
        names, own = written.spelling_names, self.words.spellings
        initials = slots << 32 | np.array([ord(name.lower()[0]) for name in names])[own]
        inside = find_places(written.flags, written.offsets)[self.units] == INSIDE
        titles = np.array([name[0].isupper() and name[1:2].islower() for name in names])[own]
        unknown = np.bincount(written.keys, ~caseless)[self.words.keys] == 0
        proper = np.zeros_like(caseless)
        proper[self.units[unknown]] = np.isin(initials[unknown], initials[inside & titles])
        return Writer(written, caseless, proper)

    @cached_property
    def markup(self) -> MarkupCheck:
        nbest = self.votes.nbest
        return MarkupCheck(self.written, nbest.offsets, self.hyps.weights, nbest.source)

    @cached_property
    def has_case(self) -> bool:
        return bool((self.written.flags & CASED).any())

    @cached_property
    def representatives(self) -> Ints:
        """For each arc, the written row that is printed for it; -1 for a gap."""
        return self._vote_on_spellings(INSIDE)

    @cached_property
    def sentence_starters(self) -> Ints:
        """As `representatives`, for an arc that begins a sentence. In a transcript, a figure keeps
        its digits, wherever the systems that wrote them began their sentences."""
        starters, inside = self._vote_on_spellings(START), self.representatives
        digits = np.array([not name[0].isalpha() for name in self.written.spelling_names], bool)
        figures = digits[self.written.spellings] & (self.written.flags & FIGURE > 0)
        return np.where(np.append(figures, False)[inside] & (not self.reordered), inside, starters)

    def _vote_on_spellings(self, place: int) -> Ints:
        tokens, chosen = self.arcs.tokens, np.full(len(self.arcs.keys), -1)
        offsets = offsets_of(np.bincount(self.arcs.of_token, minlength=len(chosen))[self.is_word])
        weights = self.hyps.weights
        minority = in_minority_script(self.written, self.votes.nbest.segment_of, weights)
        minority = minority[self.row_of] & (self.words.flags & (UNSPACED | MARK | FIGURE) > 0)
        weights = (weights[self.row_of] * np.where(minority, 1e-3, 1))[tokens]
        if not self.reordered and self.written.formatted:
            names = self.written.spelling_names
            factors = np.array([_spelling_factor(name) for name in names], np.float64)
            if place == INSIDE:
                factors *= self.writer.usualness() ** _USAGE
            weights = weights * factors[self.words.spellings[tokens]]
        chosen[self.is_word] = self.writer.vote(self.units[tokens], offsets, weights, place)
        return chosen

    @cached_property
    def stray_tags(self) -> Bools:
        """The arcs of tags, such as <unk>, that only uncased systems have beside cased ones."""
        tags = self.words.flags & (PROTECTED | OPENS) == PROTECTED | OPENS
        tags &= self.unformatted.caseless[self.units]
        if not tags.any():
            return np.zeros_like(self.is_word)
        tags &= self.written.partners[self.units] < 0
        return np.asarray(self.is_word & (self.sum_tokens(~tags * 1.0) == 0))

    @cached_property
    def absent(self) -> tuple[Ints, Ints]:
        """Where systems abstain, as parallel arrays of rows and slots."""
        return find_absent(self)

    def tally(self, weights: Floats) -> Floats:
        """For each arc, the summed weights of the rows that pass through it."""
        said = self.sum_tokens(weights[self.row_of])
        totals = np.add.reduceat(weights * 1.0, self.votes.nbest.offsets[:-1])[self.segment_of]
        rows, slots = self.absent
        totals -= np.bincount(slots, weights[rows], self.arcs.segments[-1])[self.arcs.slot]
        return np.where(self.is_word, said, totals - self.sum_slots(said))

    def sum_tokens(self, values: Floats) -> Floats:
        """For each arc, the sum over its tokens."""
        return np.bincount(self.arcs.of_token, values, len(self.arcs.keys)).astype(np.float64)

    def sum_slots(self, values: Floats) -> Floats:
        """For each arc, the sum over all the arcs of its slot."""
        return np.bincount(self.arcs.slot, values).astype(np.float64)[self.arcs.slot]

    def best_arcs(self, scores: Floats) -> Ints:
        """Each slot's first arc with the highest score."""
        return group_argmax(scores, self.arcs.slots)


def _spelling_factor(spelling: str) -> float:
    """The factor for a spelling's votes: "$3.5 million" and "Q&A" read better than as spoken."""
    return math.prod(factor for pattern, factor in _SPELLING_FACTORS if pattern.search(spelling))


def build_networks(votes: Votes, reorder: bool | None) -> Networks:
    votes = _voting_rows(votes)
    nbest = votes.nbest
    weights = np.maximum(votes.trust[votes.system] * votes.shares(), 1e-6)
    bare = split_words(nbest.texts, nbest.form, nbest.offsets)
    estimated = estimated_rows(nbest)
    if reorder is None:
        timed = any(row.get(STARTS) for row in nbest.details or ())
        reorder = not timed and _translated(nbest, bare, _hypotheses(bare, weights, estimated))
    # Graphemes that move one by one would be torn from their words.
    joined = join_graphemes(bare) if reorder else bare
    if not reorder and bare.formatted:
        joined = join_compounds(bare, nbest.segment_of)
    written = with_details(joined, nbest.details)
    hyps = _hypotheses(written, weights, estimated)
    hyps = without_unsynced_times(hyps, nbest.offsets, estimated)
    places = align(hyps, nbest.offsets, reorder)
    return Networks(votes, *_with_abstentions(written, votes, reorder), hyps, places, reorder)


def _with_abstentions(written: Words, votes: Votes, reordered: bool) -> tuple[Words, Unformatted]:
    """Which rows have no vote on case or marks; and the texts without a segmenter's spaces."""
    unformatted = find_unformatted(written, votes.system)
    if not reordered and written.formatted:
        unformatted = with_bare_lines(unformatted, written, votes.system, votes.nbest.segment_of)
        written = _with_sentence_ends(written, unformatted.caseless)
    if (written.flags & UNSPACED).any():
        stray = segmenting_spaces(written, votes.system)
        written = replace(written, spaces=np.where(stray, NO_SPACE, written.spaces))
        if not written.language.wide:  # in Thai, a space is the mark that ends a sentence
            unformatted = unformatted._replace(markless=unformatted.markless | stray)
    return written, unformatted


def _with_sentence_ends(written: Words, caseless: Bools) -> Words:
    """A small letter after a full stop shows no abbreviation where the system writes no case."""
    long = np.array([len(name) > 3 for name in written.spelling_names], bool)[written.spellings]
    dots = written.flags & (MARK | FULL_STOP | PAUSE) == MARK | FULL_STOP | PAUSE
    dots &= np.roll(caseless, -1) & np.roll(long, 1)
    return replace(written, flags=np.where(dots, written.flags ^ (STOP | PAUSE), written.flags))


def find_units(words: Words) -> tuple[Ints, Ints]:
    """The rows that are tokens, and the texts' offsets among them. A text such as "?" has only
    marks, and then those are its tokens."""
    units = words.flags & MARK == 0
    bare = np.diff(offsets_of(units)[words.offsets]) == 0
    rows = np.flatnonzero(units | bare[words.text_of])
    return rows, np.searchsorted(rows, words.offsets)


def _hypotheses(written: Words, weights: Floats, estimated: Bools) -> Hypotheses:
    words = written.of_rows(*find_units(written))
    letters = letter_pairs(words.key_names)
    slack = _SLACK * estimated[words.text_of[: len(words.starts)]]
    times = words.starts - slack, words.ends + slack
    return Hypotheses(words.keys, words.offsets, weights, letters, *times)


def looks_translated(nbest: NBest) -> bool:
    """Whether a pooled list has a source, or is written text whose word order varies."""
    words, rows = split_words(nbest.texts, nbest.form, nbest.offsets), len(nbest.texts)
    return _translated(nbest, words, _hypotheses(words, np.ones(rows), np.zeros(rows, bool)))


def _translated(nbest: NBest, written: Words, hyps: Hypotheses) -> bool:
    if nbest.source is not None:
        return True
    formatted = nbest.form.punctuation != "none" and written.formatted
    return formatted and differ_in_order(hyps, nbest.offsets)


def _voting_rows(votes: Votes) -> Votes:
    """The votes without the tails of long lists, and without an empty hypothesis that could outvote
    the only other system."""
    nbest, firsts = votes.nbest, votes.ballots[:-1]
    ballots = np.bincount(nbest.segment_of[firsts])
    kept = votes.ranks < np.maximum(1, _MOST_ROWS // ballots)[nbest.segment_of]
    empty = np.zeros(len(kept), bool)
    empty[firsts] = [not nbest.texts[row].strip() for row in firsts.tolist()]
    empty[firsts] &= np.diff(votes.ballots) == 1
    lone = (ballots == 2) & (np.bincount(nbest.segment_of, empty) == 1)
    kept &= ~(empty & lone[nbest.segment_of])
    return votes if kept.all() else votes.of_rows(np.flatnonzero(kept))
