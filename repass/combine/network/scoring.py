"""The features of each arc, which the tuned weights turn into scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from repass.combine.network import confidence
from repass.combine.network.decode import LM, Paths, best_words, decode, weigh
from repass.combine.network.labels import right_words
from repass.combine.network.lm_words import encode_arcs, unknown_words
from repass.combine.network.marks import guess_marks, has_unformatted_stretch
from repass.combine.network.networks import Networks
from repass.combine.network.paths import LmArcs, no_lm, posteriors
from repass.combine.network.printing import Style, word_details
from repass.combine.network.shares import (
    confidence_votes,
    discount_silences,
    row_weights,
    vote_shares,
)
from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest
from repass.data.references import References
from repass.models.ngram.model import NgramModel

VOTES, VOTER, WORDS, OOV, CONFIDENCE = "votes", "voter", "words", "network_oov", "stated"
SYSTEM = "votes_"  # and its name


@dataclass(frozen=True)
class Scoring:
    nets: Networks
    shares: Floats
    columns: Mapping[str, Floats]
    lm_arcs: LmArcs | None
    log_odds: Floats | None  # the learned voter's
    style: Style = field(default_factory=Style)

    def decode(self, weights: Mapping[str, float], size: int) -> Paths:
        return decode(self.nets, self.columns, self.lm_arcs, weights, size, self.style)

    def path(self, weights: Mapping[str, float]) -> Ints:
        """The word arcs of every segment's best path."""
        graph = weigh(self.nets, self.columns, weights)
        return best_words(self.nets, graph, self.lm_arcs, weights.get(LM, 0.0))

    def listed(self, weights: Mapping[str, float], calibration: Floats | None, size: int) -> NBest:
        """With each word's confidence and times."""
        calibration = self._uncalibrated if calibration is None else calibration
        sure = confidence.confidences(self._confidence_features(weights), calibration)
        nets, style = self.nets, self.style
        if style.marks is None and nets.gaps and has_unformatted_stretch(nets):
            style = style._replace(marks=guess_marks(nets, nets.gaps, self.path(weights)))
        nbest, printed = replace(self, style=style).decode(weights, size)
        return replace(nbest, details=word_details(self.nets, printed, sure))

    def calibrate(self, weights: Mapping[str, float], references: References) -> Floats:
        said = self.path(weights)
        right = right_words(self.nets, said, references)
        return confidence.calibrate(
            self._confidence_features(weights)[said], right, self._uncalibrated
        )

    @property
    def _uncalibrated(self) -> Floats:
        return confidence.BY_SHARES if self.log_odds is None else confidence.BY_VOTER

    def _confidence_features(self, weights: Mapping[str, float]) -> Floats:
        if self.log_odds is not None:
            return confidence.features(self.nets, self.shares, self.log_odds)
        chances = self.shares
        if any(weight for name, weight in weights.items() if name != VOTES):
            graph = weigh(self.nets, self.columns, weights)
            chances = np.exp(posteriors(graph, self.lm_arcs or no_lm(), weights.get(LM, 0.0)))
        chances = chances.clip(0.01, 0.99)
        return confidence.features(self.nets, self.shares, np.log(chances / (1 - chances)))


def score_arcs(
    nets: Networks,
    scale: float,
    lm: NgramModel | None,
    *,
    by_system: bool = False,
    log_odds: Floats | None = None,
) -> Scoring:
    # No ties are broken for tuning: an optimiser would scale the tiny bonus up to a real one.
    shares, votes = vote_shares(nets, scale, break_ties=not by_system), nets.votes
    if log_odds is None and not by_system and not nets.reordered:
        shares = discount_silences(nets, shares, scale)
    columns = {VOTES: np.log(shares).round(10), WORDS: nets.is_word * 1.0}
    if log_odds is not None:
        chances = confidence.logistic(log_odds.clip(-30, 30))
        columns[VOTER] = np.log(chances / nets.sum_slots(chances))
    if by_system and len(nets.confidences):
        columns[CONFIDENCE] = confidence_votes(nets, row_weights(nets, scale))
    if by_system and votes.fixed:
        parts = votes.shares(scale)
        for number, name in enumerate(votes.systems):
            columns[SYSTEM + name] = nets.tally(parts * (votes.system == number))
    lm_arcs = encode_arcs(nets, lm) if lm else None
    if lm_arcs:
        columns[OOV] = unknown_words(lm_arcs)
    return Scoring(nets, shares, columns, lm_arcs, log_odds)
