"""Voting in confusion networks, as a method of combination."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from repass.combine.base import Fitted
from repass.combine.network.decode import LM
from repass.combine.network.labels import label_arcs
from repass.combine.network.lm_words import check_vocabulary
from repass.combine.network.networks import Networks, build_networks
from repass.combine.network.scoring import (
    CONFIDENCE,
    SYSTEM,
    VOTER,
    VOTES,
    WORDS,
    Scoring,
    score_arcs,
)
from repass.combine.votes import Votes
from repass.data.nbest import SCORE, NBest
from repass.data.weights import Weights
from repass.errors import RepassError, log, some
from repass.models.ngram.load import load_for_search
from repass.plugins.options import require
from repass.tuning.dev_set import DevSet

_PLAIN = Weights({VOTES: 1.0})
# Untuned, an LM decides only close votes. A bonus for each word offsets what it charges for one.
_LM_WEIGHT, _WORD_BONUS = 0.03, 4.0
_SCALE, _CALIBRATION = "scale", "calibration"  # stored arrays
_SCALES = (1.0, 0.5, 2.0, 0.2, 5.0, 0.05, 20.0, 0.0)
_ENOUGH = 2000  # contested slots for the learned voter to be tried
_NBEST, _TUNING_NBEST = 10, 20
_RECORDING = 1000  # slots; the next best paths of so many are costly, and differ in one word
_ROUNDS = 5


class Network:
    """Aligns the hypotheses in a confusion network, and votes on each word.

    Args:
        vote: How words are scored. By default plain with no dev set, tuned with a small one, and
            learned with a large one.
        lm: An n-gram model of whole words.
        reorder: Move phrases into one order first. By default, only for translations.
        nbest: How many paths to list. By default 10, or 1 for recordings or with no dev set.
    """

    def __init__(
        self,
        *,
        vote: Literal["plain", "tuned", "learned"] | None = None,
        lm: Path | None = None,
        reorder: bool | None = None,
        nbest: int | None = None,
    ) -> None:
        require(nbest is None or 1 <= nbest <= 1000, "nbest must be from 1 to 1000.")
        self._vote, self._reorder, self._nbest = vote, reorder, nbest
        self._lm = None if lm is None else load_for_search(lm)

    def prepare(self, votes: Votes) -> Networks:
        nets = build_networks(votes, self._reorder)
        if self._lm:
            check_vocabulary(nets, self._lm)
        return nets

    def defaults(self, votes: Votes, given: Mapping[str, float]) -> Weights | None:
        if self._vote not in (None, "plain"):
            return None
        return self._untuned(given)

    def _untuned(self, given: Mapping[str, float]) -> Weights:
        lm = {LM: given.get(LM, _LM_WEIGHT)} if self._lm else {}
        return Weights({**_PLAIN, WORDS: _WORD_BONUS * lm.get(LM, 0.0), **lm, **given})

    def fit(self, prepared: Networks, dev_set: DevSet) -> Fitted:
        contested = (np.diff(prepared.arcs.slots) > 1).sum()
        if self._vote == "plain" or not contested:
            return _calibrated(score_arcs(prepared, 1.0, self._lm), self._untuned({}), 1.0, dev_set)
        scale = _best_scale(prepared, dev_set)
        scoring = score_arcs(prepared, scale, self._lm, by_system=True)
        if self._vote == "learned" or (self._vote is None and contested >= _ENOUGH):
            fitted, held_out = self._learn(prepared, scale, dev_set)
            if self._vote or dev_set.gain(held_out) > dev_set.gain(scoring.decode(_PLAIN, 1).nbest):
                return replace(fitted, held_out=held_out)
            log.info("The learned voter does not beat a plain vote on dev, so weights are tuned.")
        return _calibrated(scoring, _tune(scoring, VOTES, dev_set), scale, dev_set)

    def run(self, prepared: Networks, fitted: Fitted | None) -> NBest:
        if fitted is None:
            if self._vote not in (None, "plain"):
                raise RepassError(f"a {self._vote} vote needs a dev set. Give one, or drop 'vote'.")
            scoring = score_arcs(prepared, 1.0, self._lm)
            return scoring.listed(self._untuned({}), None, self._nbest or 1)
        scoring = self._restore(prepared, fitted)
        known = {*scoring.columns, CONFIDENCE, SCORE, *([LM] if self._lm else [])}
        if unknown := [name for name, w in fitted.weights.items() if w and name not in known]:
            cause = f"the network has no feature for the weights of {some(unknown)}."
            raise RepassError(f"{cause} Give the systems and the 'lm' that they were tuned with.")
        calibration = fitted.arrays.get(_CALIBRATION)
        long = np.diff(prepared.arcs.segments).max(initial=0) > _RECORDING
        return scoring.listed(fitted.weights, calibration, self._nbest or (1 if long else _NBEST))

    def _learn(self, nets: Networks, scale: float, dev_set: DevSet) -> tuple[Fitted, NBest]:
        """The weights and the calibration are fitted to the voter's held-out output."""
        from repass.combine.network.voter import train_voter

        truth = label_arcs(nets, dev_set.references)
        voter, log_odds = train_voter(nets, scale, self._lm, truth, dev_set.seed)
        scoring = score_arcs(nets, scale, self._lm, log_odds=log_odds)
        # The likeliest arcs already have the fewest word errors; tuning would only fit noise.
        skip_tuning = dev_set.metric.name == "wer" and not dev_set.fixed
        weights = Weights({VOTER: 1.0}) if skip_tuning else _tune(scoring, VOTER, dev_set)
        voter, style = voter.with_style(nets, scoring.path(weights), truth, dev_set.seed)
        scoring, (record, arrays) = replace(scoring, style=style), voter.store()
        weights = replace(weights, record={**weights.record, **record})
        fitted = _calibrated(scoring, weights, scale, dev_set)
        held_out = scoring.listed(weights, fitted.arrays[_CALIBRATION], self._nbest or _NBEST)
        return replace(fitted, arrays={**fitted.arrays, **arrays}), held_out

    def _restore(self, nets: Networks, fitted: Fitted) -> Scoring:
        weights, stored = fitted.weights, fitted.arrays.get(_SCALE, np.ones(1))
        if stored.shape != (1,) or not 0 <= stored[0] < 1e6:
            raise RepassError("the stored scale of the lists' scores is damaged. Tune again.")
        scale = float(stored[0])
        if VOTER in weights:
            from repass.combine.network.voter import Voter

            voter = Voter.restore(weights.record, fitted.arrays)
            _check_systems(nets.votes, voter.systems)
            odds = voter.log_odds(nets, scale, self._lm)
            scoring = score_arcs(nets, scale, self._lm, log_odds=odds)
            if len(voter.rankers) == 1:
                return scoring
            return replace(scoring, style=voter.style(nets, scoring.path(weights)))
        systems = [name.removeprefix(SYSTEM) for name in weights if name.startswith(SYSTEM)]
        _check_systems(nets.votes, systems)
        return score_arcs(nets, scale, self._lm, by_system=bool(systems) or CONFIDENCE in weights)


def _best_scale(nets: Networks, dev_set: DevSet) -> float:
    """What to multiply lists' scores by, before they become shares of a ballot."""
    if not nets.votes.ranks.any() or SCORE not in nets.votes.nbest.features:
        return 1.0
    return max(
        _SCALES, key=lambda s: dev_set.gain(score_arcs(nets, s, None).decode(_PLAIN, 1).nbest)
    )


def _tune(scoring: Scoring, start: str, dev_set: DevSet) -> Weights:
    from repass.tuning.risk import Risk
    from repass.tuning.search import tune_search

    def search(weights: Mapping[str, float]) -> NBest:
        return scoring.decode(weights, _TUNING_NBEST).nbest

    return tune_search(search, {start: 1.0}, dev_set.preferring(Risk()), _ROUNDS)


def _calibrated(scoring: Scoring, weights: Weights, scale: float, dev_set: DevSet) -> Fitted:
    calibration = scoring.calibrate(weights, dev_set.references)
    return Fitted(weights, {_SCALE: np.array([scale]), _CALIBRATION: calibration})


def _check_systems(votes: Votes, tuned: Collection[str]) -> None:
    if tuned and votes.fixed and set(tuned) != set(votes.systems):
        cause = f"the weights were tuned for {some(sorted(tuned), 20)}, not "
        cause += f"{some(sorted(votes.systems), 20)}."
        raise RepassError(f"{cause} Give the same systems, or tune again.")
