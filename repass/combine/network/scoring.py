"""A set's networks with a column of values on the arcs for each feature: what weights apply to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from repass.combine.network import confidence
from repass.combine.network.decode import LM, Paths, decode, weigh, with_word_details
from repass.combine.network.labels import right_words
from repass.combine.network.mesh import Mesh
from repass.combine.network.paths import Reader, no_reader, posteriors
from repass.combine.network.reading import read_arcs, unknown_words
from repass.combine.network.shares import confidence_votes, row_weights, vote_shares
from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.models.ngram.model import NgramModel

VOTES, VOTER, WORDS, OOV, CONFIDENCE = "votes", "voter", "words", "network_oov", "stated"
SYSTEM = "votes_"  # and its name


@dataclass(frozen=True)
class Scoring:
    mesh: Mesh
    shares: Floats
    columns: Mapping[str, Floats]
    reader: Reader | None
    log_odds: Floats | None  # the learned voter's

    def decode(self, weights: Mapping[str, float], size: int) -> Paths:
        return decode(self.mesh, self.columns, self.reader, weights, size)

    def listed(self, weights: Mapping[str, float], calibration: Floats | None, size: int) -> NBest:
        """With each word's confidence and times."""
        calibration = self._uncalibrated if calibration is None else calibration
        sure = confidence.confidences(self._signs(weights), calibration)
        return with_word_details(self.mesh, self.decode(weights, size), sure)

    def calibrate(self, weights: Mapping[str, float], references: References) -> Floats:
        path = self.decode(weights, 1).best
        said = path[self.mesh.is_word[path]]
        right = right_words(self.mesh, said, references)
        return confidence.calibrate(self._signs(weights)[said], right, self._uncalibrated)

    @property
    def _uncalibrated(self) -> Floats:
        return confidence.BY_SHARES if self.log_odds is None else confidence.BY_VOTER

    def _signs(self, weights: Mapping[str, float]) -> Floats:
        if self.log_odds is not None:
            return confidence.signs(self.mesh, self.shares, self.log_odds)
        chances = self.shares
        if any(weight for name, weight in weights.items() if name != VOTES):
            graph = weigh(self.mesh, self.columns, weights)
            chances = np.exp(posteriors(graph, self.reader or no_reader(), weights.get(LM, 0.0)))
        chances = chances.clip(0.01, 0.99)
        return confidence.signs(self.mesh, self.shares, np.log(chances / (1 - chances)))


def score_arcs(
    mesh: Mesh,
    scale: float,
    lm: NgramModel | None,
    *,
    by_system: bool = False,
    log_odds: Floats | None = None,
) -> Scoring:
    # An optimiser rescales its columns, and would take what breaks ties for a real difference.
    shares, votes = vote_shares(mesh, scale, break_ties=not by_system), mesh.votes
    columns = {VOTES: np.log(shares).round(10), WORDS: mesh.is_word * 1.0}
    if log_odds is not None:
        chances = confidence.logistic(log_odds.clip(-30, 30))
        columns[VOTER] = np.log(chances / mesh.sum_slots(chances))
    if by_system and len(mesh.confidences):
        columns[CONFIDENCE] = confidence_votes(mesh, row_weights(mesh, scale))
    if by_system and votes.fixed:
        parts = votes.shares(scale)
        for name in sorted(votes.systems):
            columns[SYSTEM + name] = mesh.tally(parts * (votes.system == votes.systems.index(name)))
    reader = read_arcs(mesh, lm) if lm else None
    if reader:
        columns[OOV] = unknown_words(reader)
    return Scoring(mesh, shares, columns, reader, log_odds)
