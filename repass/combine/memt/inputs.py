"""All the work on a set that no weight changes."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from repass.combine.formatting import find_unformatted, in_minority_script
from repass.combine.memt.align import Links, align
from repass.combine.memt.constraints import Constraints
from repass.combine.memt.lm import SearchLm, apply_model, train_on_inputs
from repass.combine.memt.ngram_stats import Lexicon, NgramStats, gather_lexicon, gather_stats
from repass.combine.memt.ngrams import Ngrams, find_ngrams
from repass.combine.memt.sequences import Sequences, gather_sequences, take_sequences
from repass.combine.memt.styles import in_common_style
from repass.combine.votes import Votes
from repass.combine.writer import Writer
from repass.data.arrays import Bools, Floats, Ints, group_of
from repass.data.nbest import NBest
from repass.data.pooling import looks_spoken
from repass.data.units import fold
from repass.data.words import Words, join_graphemes, split_words
from repass.metrics.stems_synonyms import StemsAndSynonyms, find_stems_and_synonyms
from repass.models.ngram.model import NgramModel
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

MOST_INPUTS = 64  # of a segment; aligning takes time in the square of their number
_SMALLEST, _LARGEST = 4_000, 100_000  # places in a task


@dataclass(frozen=True)
class Inputs:
    """Links and n-grams are computed on first use, so each worker computes only its own."""

    # These cover the whole set, even in a part of it.
    systems: tuple[str, ...]
    fixed: bool
    spoken: bool
    words: Words
    writer: Writer
    constraints: Constraints
    matchers: StemsAndSynonyms
    lexicon: Lexicon

    segments: Ints  # their numbers in the whole set
    first_rows: NBest  # each segment's first row
    unanimous: Sequence[str | None]  # for each segment, its text if there is nothing to choose
    sequences: Sequences
    system: Ints  # for each sequence
    shares: Floats  # for each sequence, its part of its ballot
    weights: Floats  # for each sequence, its trust as a part of its piece's
    minority: Bools  # for each sequence, whether its Han characters are of the rarer variant
    lm: SearchLm

    def take(self, segments: Ints) -> "Inputs":
        sequences, own, places = take_sequences(self.sequences, segments)
        return replace(
            self,
            segments=self.segments[segments],
            first_rows=self.first_rows.take(segments),
            unanimous=[self.unanimous[segment] for segment in segments.tolist()],
            sequences=sequences,
            system=self.system[own],
            shares=self.shares[own],
            weights=self.weights[own],
            minority=self.minority[own],
            lm=self.lm._replace(words=self.lm.words[places]),
        )

    def split_alike(self, texts: Sequence[str]) -> Words:
        """Other texts, such as references, in units like the inputs'."""
        return join_graphemes(split_words(texts, self.first_rows.form))

    def without_caches(self) -> "Inputs":
        """A copy without the cached properties, which are large to send to a worker."""
        return replace(self)

    @cached_property
    def links(self) -> Links:
        return align(self.sequences, self.matchers)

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
    nbest = votes.nbest.with_language(votes.nbest.language).take(rows)
    words = join_graphemes(split_words(nbest.texts, nbest.form, nbest.offsets))
    if texts := in_common_style(words, nbest.offsets, votes.system[rows]):
        words = join_graphemes(split_words(texts, nbest.form, nbest.offsets))
    sequences = gather_sequences(words, nbest.offsets)
    system, piece = votes.system[rows][sequences.rows], group_of(sequences.pieces)
    shares = votes.shares()[rows][sequences.rows] + 1e-9
    weights = shares * (votes.trust[system] + 1e-9)
    weights /= np.bincount(piece, weights)[piece]
    row_weights = (votes.shares() * votes.trust[votes.system])[rows]
    minority = in_minority_script(words, nbest.segment_of, row_weights)[sequences.rows]
    key = partial(fold, language=words.language)
    calls: list[Callable[[], Any]] = [
        partial(find_stems_and_synonyms, words.key_names, stemmer, synonyms, key),
        partial(apply_model, model, sequences, words, nbest.form)
        if model
        else partial(train_on_inputs, sequences),
        partial(Writer, words, find_unformatted(words, votes.system[rows]).caseless),
    ]
    matchers, lm, writer = spread_each(operator.call, calls)
    return Inputs(
        systems=votes.systems,
        fixed=votes.fixed,
        spoken=looks_spoken(nbest) if votes.spoken is None else votes.spoken,
        words=words,
        writer=writer,
        constraints=Constraints(words, nbest, row_weights),
        segments=np.arange(len(nbest)),
        matchers=matchers,
        lexicon=gather_lexicon(words, sequences),
        first_rows=nbest.take(nbest.offsets[:-1]),
        unanimous=_unanimous(nbest, votes.system[rows].tolist()),
        sequences=sequences,
        system=system,
        shares=shares,
        weights=weights,
        minority=minority,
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
