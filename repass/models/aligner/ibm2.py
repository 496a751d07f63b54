"""One direction of the aligner: IBM Model 2 with the diagonal prior of Dyer et al. (2013).

Word j of m links to nothing with a fixed probability, or else to given word i of n in
proportion to exp(-tension |i / n - j / m|). It is then drawn from that word's translations.
The tension is solved for, where fast_align takes a few gradient steps.
"""

from dataclasses import dataclass, replace

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, group_of
from repass.data.tokens import Tokens
from repass.models.aligner import sweep
from repass.progress import Bar

_DIRICHLET = 0.01  # the prior on each word's translations; it keeps rare words from taking all
_FIRST_TENSION, _LEAST_TENSION, _MOST_TENSION = 4.0, 0.1, 14.0


@dataclass(frozen=True)
class Ibm2:
    """P(word | given word) as a sparse matrix with a row for each predicted word."""

    rows: Ints
    columns: Ids
    probabilities: Floats
    tension: float

    def align(self, given: Tokens, predicted: Tokens) -> tuple[Ids, Floats]:
        """Each predicted token's best given position (-1 for none), and each pair's log P."""
        corpus = _Corpus(given, predicted)
        _, _, best, likelihoods = corpus.expect(self)
        links, logs = np.empty_like(best), np.empty_like(likelihoods)
        links[corpus.order], logs[corpus.order] = best, np.log(likelihoods)
        totals = np.bincount(group_of(predicted.offsets), logs, len(predicted))
        return links, totals.astype(np.float64)


def fit_ibm2(given: Tokens, predicted: Tokens, iterations: int, bar: Bar) -> Ibm2:
    """Variational EM from a uniform table, on pairs with no empty side.

    As in fast_align the last iteration is the one that aligns, so it is left to `Ibm2.align`.
    """
    from scipy.special import digamma  # only training pays for this import

    corpus = _Corpus(given, predicted)
    rows, columns = corpus.cooccurrences()
    model = Ibm2(rows, columns, np.ones(len(columns)), _FIRST_TENSION)
    for iteration in range(iterations - 1):
        counts, distance, _, _ = corpus.expect(model)
        counts += _DIRICHLET
        totals = digamma(np.bincount(columns, counts))
        model = replace(model, probabilities=np.exp(digamma(counts) - totals[columns]))
        if iteration:  # a uniform table says nothing about the tension
            model = replace(model, tension=_fit_tension(distance, given, predicted))
        bar.advance()
    kept = np.flatnonzero(model.probabilities > sweep.FLOOR)
    return Ibm2(
        np.searchsorted(kept, rows), columns[kept], model.probabilities[kept], model.tension
    )


def _fit_tension(distance: float, given: Tokens, predicted: Tokens) -> float:
    """The tension under which links are as far from the diagonal as they were found to be."""
    width = predicted.lengths.max() + 1
    codes, repeats = np.unique(given.lengths * width + predicted.lengths, return_counts=True)
    shapes = np.stack(np.divmod(codes, width), axis=1)
    low, high = _LEAST_TENSION, _MOST_TENSION
    while high - low > 0.01:
        middle = (low + high) / 2
        too_loose = sweep.prior_distance(middle, shapes, repeats) > distance
        low, high = (middle, high) if too_loose else (low, middle)
    return (low + high) / 2


class _Corpus:
    """The predicted tokens in order of their words, each with its place and its given sentence."""

    def __init__(self, given: Tokens, predicted: Tokens) -> None:
        self.given = given
        self.order, self.starts = sweep.group_by_word(predicted.ids, len(predicted.words))
        pairs = group_of(predicted.offsets)[self.order]
        self.spans = np.stack([given.offsets[pairs], given.offsets[pairs + 1]], axis=1)
        self.places = (self.order - predicted.offsets[pairs] + 1) / predicted.lengths[pairs]

    def cooccurrences(self) -> tuple[Ints, Ids]:
        corpus = self.starts, self.spans, self.given.ids, len(self.given.words)
        columns = np.empty(sweep.cooccurrences(*corpus, np.empty(0, np.int32))[-1], np.int32)
        return sweep.cooccurrences(*corpus, columns), columns

    def expect(self, model: Ibm2) -> tuple[Floats, float, Ids, Floats]:
        corpus = self.starts, self.spans, self.places, self.given.ids, len(self.given.words)
        return sweep.expect(*corpus, model.rows, model.columns, model.probabilities, model.tension)
