"""All the work on a set that no weight changes."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from repass.combine.memt.align import Links, align
from repass.combine.memt.lm import SearchLm, apply_model, train_on_inputs
from repass.combine.memt.ngram_stats import Lexicon, NgramStats, gather_lexicon, gather_stats
from repass.combine.memt.ngrams import Ngrams, find_ngrams
from repass.combine.memt.sequences import Sequences, gather_sequences, take_sequences
from repass.combine.surface import Writer
from repass.combine.votes import Votes
from repass.combine.words import Words, key, split_words
from repass.data.arrays import Floats, Ints, group_of
from repass.data.nbest import NBest
from repass.metrics.likeness import Likeness, find_likeness
from repass.models.ngram.model import NgramModel
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

MOST_INPUTS = 64  # of a segment; aligning takes time in the square of their number
_SMALLEST, _LARGEST = 4_000, 100_000  # places in a task


@dataclass(frozen=True)
class Inputs:
    """What concerns a segment alone is worked out on first use, so each task does its part."""

    # These cover the whole set, even in a part of it.
    systems: tuple[str, ...]
    fixed: bool
    words: Words
    writer: Writer
    likeness: Likeness
    lexicon: Lexicon

    first_rows: NBest  # each segment's first row
    unanimous: Sequence[str | None]  # for each segment, its text if there is nothing to choose
    sequences: Sequences
    system: Ints  # for each sequence
    shares: Floats  # for each sequence, its part of its ballot
    weights: Floats  # for each sequence, its trust as a part of its piece's
    lm: SearchLm

    def take(self, segments: Ints) -> "Inputs":
        sequences, own, places = take_sequences(self.sequences, segments)
        return replace(
            self,
            first_rows=self.first_rows.take(segments),
            unanimous=[self.unanimous[segment] for segment in segments.tolist()],
            sequences=sequences,
            system=self.system[own],
            shares=self.shares[own],
            weights=self.weights[own],
            lm=self.lm._replace(words=self.lm.words[places]),
        )

    def bare(self) -> "Inputs":
        """Without what has been worked out on first use, which is large to send."""
        return replace(self)

    @cached_property
    def links(self) -> Links:
        return align(self.sequences, self.likeness)

    @cached_property
    def ngrams(self) -> Ngrams:
        return find_ngrams(self.sequences)

    @cached_property
    def stats(self) -> NgramStats:
        votes = self.weights, self.shares, self.system, len(self.systems)
        return gather_stats(self.lexicon, self.sequences, self.ngrams, *votes)

    @property
    def spans(self) -> list[range]:
        """The segments of each task."""
        places = np.diff(self.sequences.bounds[self.sequences.pieces[self.sequences.segments]])
        return cut_evenly(places.tolist(), _SMALLEST, _LARGEST)


def prepare_inputs(
    votes: Votes, stemmer: str | None, synonyms: Path | None, model: NgramModel | None
) -> Inputs:
    order = np.lexsort((-votes.trust[votes.system], votes.ranks, votes.nbest.segment_of))
    rows = np.sort(order[votes.nbest.ranks < MOST_INPUTS])
    nbest = votes.nbest.take(rows)
    words = split_words(nbest.texts, nbest.form)
    sequences = gather_sequences(words, nbest.offsets)
    system, piece = votes.system[rows][sequences.rows], group_of(sequences.pieces)
    shares = votes.shares()[rows][sequences.rows] + 1e-9
    weights = shares * (votes.trust[system] + 1e-9)
    weights /= np.bincount(piece, weights)[piece]
    calls: list[Callable[[], Any]] = [
        partial(find_likeness, words.key_names, stemmer, synonyms, key),
        partial(apply_model, model, sequences, words, nbest.form)
        if model
        else partial(train_on_inputs, sequences),
        partial(Writer, words),
    ]
    likeness, lm, writer = spread_each(operator.call, calls)
    return Inputs(
        systems=votes.systems,
        fixed=votes.fixed,
        words=words,
        writer=writer,
        likeness=likeness,
        lexicon=gather_lexicon(words, sequences),
        first_rows=nbest.take(nbest.offsets[:-1]),
        unanimous=_unanimous(nbest, votes.system[rows].tolist()),
        sequences=sequences,
        system=system,
        shares=shares,
        weights=weights,
        lm=lm,
    )


def _unanimous(nbest: NBest, system: list[int]) -> list[str | None]:
    """Where there is one text, or none, or where all of several systems put the same one first."""
    unanimous: list[str | None] = [None] * len(nbest)
    for segment, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
        rows = [row for row in range(start, end) if nbest.texts[row].strip()] or [start]
        firsts = {system[row]: row for row in reversed(rows)}
        if len({nbest.texts[row] for row in (firsts.values() if len(firsts) > 1 else rows)}) == 1:
            unanimous[segment] = nbest.texts[rows[0]]
    return unanimous
