"""Choosing among the inputs, by their agreement with each system and by any other feature."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from repass.combine import AGREEMENT, SELECT
from repass.combine.base import Fitted
from repass.combine.formatting import find_unformatted
from repass.combine.markup import MarkupCheck
from repass.combine.votes import Votes
from repass.data.arrays import Bools, Floats, Ints, take_groups
from repass.data.nbest import NBest
from repass.data.pooling import looks_spoken
from repass.data.ranking import ranked
from repass.data.tokens import Tokens
from repass.data.units import CASED, FIGURE, MARK
from repass.data.weights import Weights
from repass.data.words import Words, split_words
from repass.errors import RepassError, some
from repass.metrics.ngrams import ngram_totals, pairwise_matches
from repass.metrics.resolve import make_utility
from repass.plugins.options import require
from repass.terms import FOUND, term_rank
from repass.tuning.dev_set import DevSet
from repass.tuning.mira import Mira

_ORDER = 4
_TIE = 1e-6
_TRUST = "trust"


@dataclass(frozen=True)
class Candidates:
    nbest: NBest

    def take(self, segments: Ints) -> "Candidates":
        return Candidates(self.nbest.take(take_groups(self.nbest.offsets, segments)[0]))


class Select:
    """Chooses the input that agrees most with the others (minimum Bayes risk).

    A dev set tunes a weight for the agreement with each system, and for any other feature.

    Args:
        depth: How many hypotheses of each system vote.
        scale: Multiplies scores before they become probabilities.
        edits: Compare by word edits, not n-grams. By default, only for transcripts.
        utility: A metric to compare by instead, such as chrf.
        model: The model of a learned metric.
    """

    metric_option = "utility"

    def __init__(
        self,
        *,
        depth: int = 20,
        scale: float = 1.0,
        edits: bool | None = None,
        utility: str | None = None,
        model: str | None = None,
    ) -> None:
        require(depth > 0 and scale >= 0, "depth must be at least 1, and scale at least 0.")
        self._depth, self._scale, self._edits = depth, scale, edits
        self._utility = make_utility(utility, model) if utility or model else None

    def prepare(self, votes: Votes) -> Candidates:
        votes = votes.top(self._depth)
        nbest, trust = votes.nbest, votes.trust[votes.system]
        edits = votes.spoken if self._edits is None else self._edits
        edits = looks_spoken(nbest) if edits is None else edits
        words = split_words(nbest.texts, nbest.form, nbest.offsets)
        bare = find_unformatted(words, votes.system).markless
        markless = np.bincount(words.text_of, bare, len(words)) > 0
        unpunctuated = np.logical_or.reduceat(markless, nbest.offsets[:-1])[nbest.segment_of]
        tokens = _tokens(words, unpunctuated)
        apart = votes.fixed and len(votes.systems) > 1
        # A column for each way to weigh the voters: all by trust, then each system alone.
        shares = votes.shares(self._scale)
        overall = shares * trust
        overall /= np.add.reduceat(overall, nbest.offsets[:-1])[nbest.segment_of]
        own = shares[:, None] * (votes.system[:, None] == np.arange(len(votes.systems) * apart))
        weights = np.column_stack([overall, own])
        agreement = np.empty(weights.shape)
        if metric := self._utility:
            agreement[:] = np.column_stack([metric.expected_score(nbest, own) for own in weights.T])
            agreement *= 1 if metric.higher_is_better else -1
        else:
            by = _by_edits if edits else _by_ngrams
            for rows, rivals, likeness in by(tokens, nbest.offsets):
                agreement[rows] = likeness @ weights[rivals]
        agreement[markless] -= _TIE  # of two that have the same words, the punctuated one wins
        columns = {AGREEMENT: agreement[:, 0], "words": tokens.lengths}
        if apart:
            for at, name in enumerate(votes.systems):
                columns[f"{AGREEMENT}_{name}"] = agreement[:, at + 1]
                columns[f"from_{name}"] = votes.system == at
        elif len(votes.systems) > 1:
            columns[_TRUST] = np.log(trust)
        for name in votes.features:
            if name in columns:  # the user's feature keeps its name
                columns[f"{SELECT}_{name}"] = columns.pop(name)
        nbest = nbest.with_features(columns)
        markup = MarkupCheck(words, nbest.offsets, overall, nbest.source)
        # The user's features may know better than the majority which placeholders are right.
        sound = markup.nested if votes.features else markup.sound
        if any(FOUND in row for row in nbest.details or ()):
            ranks = np.where(sound, [term_rank(row) for row in nbest.details or ()], -1)
            sound = ranks == np.maximum.reduceat(ranks, nbest.offsets[:-1])[nbest.segment_of]
        return Candidates(nbest if sound.all() else nbest.take(np.flatnonzero(sound)))

    def defaults(self, votes: Votes, given: Mapping[str, float]) -> Weights:
        return Weights({AGREEMENT: 1.0, **given})

    def fit(self, prepared: Candidates, dev_set: DevSet) -> Fitted:
        dev_set = dev_set.preferring(Mira(), runs=3)
        return Fitted(dev_set.tune(prepared.nbest, {AGREEMENT: 1.0}))

    def run(self, prepared: Candidates, fitted: Fitted | None) -> NBest:
        nbest, weights = prepared.nbest, fitted.weights if fitted else Weights({AGREEMENT: 1.0})
        known = {*nbest.features, *weights.sparse, _TRUST}
        if lacking := [name for name, weight in weights.items() if weight and name not in known]:
            cause = f"there is a weight for {some(lacking)}, but the columns are"
            advice = "Give a feature of that name, as in -f NAME=FEATURE."
            raise RepassError(f"{cause} {some(nbest.features, 20)}. {advice}")
        return ranked(nbest, weights)


def _tokens(words: Words, unpunctuated: Bools) -> Tokens:
    """The keys, but no marks in the `unpunctuated` texts. Case counts if nearly all have it."""
    if unpunctuated.any():
        rows = np.flatnonzero((words.flags & MARK == 0) | ~unpunctuated[words.text_of])
        words = words.of_rows(rows, np.searchsorted(rows, words.offsets))
    if np.count_nonzero(words.flags & CASED) < 0.9 * len(words.flags):
        return Tokens(words.keys, words.offsets, words.key_names)
    shapes = np.array(
        [name[0].isupper() + name.isupper() for name in words.spelling_names], np.int32
    )
    cases = np.where(words.flags & FIGURE, 0, shapes[words.spellings])
    names = [f"{name} {case}" for name in words.key_names for case in range(3)]
    return Tokens((3 * words.keys + cases).astype(np.int32), words.offsets, names)


def _by_edits(tokens: Tokens, offsets: Ints) -> Iterator[tuple[slice, slice, Floats]]:
    ids, bounds = tokens.ids.tolist(), tokens.offsets.tolist()
    for start, end in pairwise(offsets.tolist()):
        texts = [ids[low:high] for low, high in pairwise(bounds[start : end + 1])]
        edits = cdist(texts, texts, scorer=Levenshtein.distance, dtype=np.float64)
        yield slice(start, end), slice(start, end), -edits


def _by_ngrams(tokens: Tokens, offsets: Ints) -> Iterator[tuple[slice, slice, Floats]]:
    """The n-grams that both have, less half of those that the candidate has in all."""
    grams = ngram_totals(tokens, _ORDER).mean(axis=0)
    for rows, rivals, matches in pairwise_matches([(tokens, _ORDER)], offsets):
        yield rows, rivals, matches.mean(axis=0) - grams[rows, None] / 2
