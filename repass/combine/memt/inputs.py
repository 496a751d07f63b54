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
from repass.combine.memt.evidence import Evidence, Lexicon, gather_evidence, gather_lexicon
from repass.combine.memt.grams import Grams, find_grams
from repass.combine.memt.language import Language, apply_model, train_on_inputs
from repass.combine.memt.voices import Voices, gather_voices, take_voices
from repass.combine.surface import Writer
from repass.combine.votes import Votes
from repass.combine.words import Words, key, split_words
from repass.data.arrays import Floats, Ints, group_of
from repass.data.nbest import NBest
from repass.metrics.likeness import Likeness, find_likeness
from repass.models.ngram.model import NgramModel
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

MOST_VOICES = 64  # of a segment; aligning takes time in the square of their number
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

    heads: NBest  # each segment's first row
    settled: Sequence[str | None]  # for each segment, its text if there is nothing to choose
    voices: Voices
    system: Ints  # for each voice
    shares: Floats  # for each voice, its part of its ballot
    say: Floats  # for each voice, its trust as a part of its piece's
    language: Language

    def take(self, segments: Ints) -> "Inputs":
        voices, own, places = take_voices(self.voices, segments)
        return replace(
            self,
            heads=self.heads.take(segments),
            settled=[self.settled[segment] for segment in segments.tolist()],
            voices=voices,
            system=self.system[own],
            shares=self.shares[own],
            say=self.say[own],
            language=self.language._replace(words=self.language.words[places]),
        )

    def bare(self) -> "Inputs":
        """Without what has been worked out on first use, which is large to send."""
        return replace(self)

    @cached_property
    def links(self) -> Links:
        return align(self.voices, self.likeness)

    @cached_property
    def grams(self) -> Grams:
        return find_grams(self.voices)

    @cached_property
    def evidence(self) -> Evidence:
        votes = self.say, self.shares, self.system, len(self.systems)
        return gather_evidence(self.lexicon, self.voices, self.grams, *votes)

    @property
    def spans(self) -> list[range]:
        """The segments of each task."""
        places = np.diff(self.voices.bounds[self.voices.pieces[self.voices.segments]])
        return cut_evenly(places.tolist(), _SMALLEST, _LARGEST)


def prepare_inputs(
    votes: Votes, stemmer: str | None, synonyms: Path | None, model: NgramModel | None
) -> Inputs:
    order = np.lexsort((-votes.trust[votes.system], votes.ranks, votes.nbest.segment_of))
    rows = np.sort(order[votes.nbest.ranks < MOST_VOICES])
    nbest = votes.nbest.take(rows)
    words = split_words(nbest.texts, nbest.form)
    voices = gather_voices(words, nbest.offsets)
    system, piece = votes.system[rows][voices.rows], group_of(voices.pieces)
    shares = votes.shares()[rows][voices.rows] + 1e-9
    say = shares * (votes.trust[system] + 1e-9)
    say /= np.bincount(piece, say)[piece]
    calls: list[Callable[[], Any]] = [
        partial(find_likeness, words.key_names, stemmer, synonyms, key),
        partial(apply_model, model, voices, words, nbest.form)
        if model
        else partial(train_on_inputs, voices),
        partial(Writer, words),
    ]
    likeness, language, writer = spread_each(operator.call, calls)
    return Inputs(
        systems=votes.systems,
        fixed=votes.fixed,
        words=words,
        writer=writer,
        likeness=likeness,
        lexicon=gather_lexicon(words, voices),
        heads=nbest.take(nbest.offsets[:-1]),
        settled=_settled(nbest, votes.system[rows].tolist()),
        voices=voices,
        system=system,
        shares=shares,
        say=say,
        language=language,
    )


def _settled(nbest: NBest, system: list[int]) -> list[str | None]:
    """Where there is one text, or none, or where all of several systems put the same one first."""
    settled: list[str | None] = [None] * len(nbest)
    for segment, (start, end) in enumerate(pairwise(nbest.offsets.tolist())):
        rows = [row for row in range(start, end) if nbest.texts[row].strip()] or [start]
        firsts = {system[row]: row for row in reversed(rows)}
        if len({nbest.texts[row] for row in (firsts.values() if len(firsts) > 1 else rows)}) == 1:
            settled[segment] = nbest.texts[rows[0]]
    return settled
