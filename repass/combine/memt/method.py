"""MEMT as a method of combination."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from repass.combine.base import Fitted
from repass.combine.memt.casing import fit_casing, spell
from repass.combine.memt.decode import EXPECTED, GENERAL, Decoder, Limits, system_columns
from repass.combine.memt.inputs import MOST_INPUTS, Inputs, prepare_inputs
from repass.combine.memt.ngram_probs import SYSTEM_TERMS, fit_ngram_probs, ngram_probs
from repass.combine.memt.results import Results, as_list
from repass.combine.votes import Votes
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.errors import RepassError
from repass.metrics.stems_synonyms import stemmer_for
from repass.models.ngram.load import load_for_search
from repass.plugins.options import require
from repass.tuning.dev_set import DevSet
from repass.workers.spread import Resident, as_start, spread, spread_each
from repass.workers.threads import one_thread

# As in BLEU's gradient, a match of a higher order is worth more, since there are fewer.
DEFAULTS = dict.fromkeys(GENERAL, 0.0) | dict(zip(EXPECTED, (0.5, 0.75, 1.1, 1.6), strict=True))
DEFAULTS |= {"novel2": -0.3, "novel3": -0.1, "novel4": -0.1, "deviation": -0.4, "length": -1.1}
_LM_WEIGHT = 0.1
_WORD_COST = 0.35  # of what the inputs' words gain, as tuning starts
_USUAL_INPUTS = 12
_ROUNDS = 4
_TUNING_SIZE = 60

Switch = Literal["supported", "anywhere"]


class Memt:
    """Builds new sentences from the systems' phrases, by a beam search.

    It follows CMU's Multi-Engine Machine Translation (Heafield and Lavie, 2010).

    Args:
        switch: Where the search may change system. By default, anywhere only for transcripts.
        beam: Hypotheses kept at each length.
        nbest: How many new sentences are scored exactly.
        top: How many hypotheses to list. By default, all.
        radius: Unused words further behind are dropped.
        depth: How many hypotheses of each system vote. By default, about 12 in all.
        language: The stemmer's language, or none. By default, that of the lists.
        synonyms: WordNet's database folder, or a file with a set of synonyms on each line.
        lm: An n-gram model of whole words. By default, one is trained on the inputs.
    """

    def __init__(
        self,
        *,
        switch: Switch | None = None,
        beam: int = 100,
        nbest: int = 300,
        top: int | None = None,
        radius: int = 5,
        depth: int | None = None,
        language: str | None = None,
        synonyms: Path | None = None,
        lm: Path | None = None,
    ) -> None:
        require(switch in (None, *get_args(Switch)), "switch must be supported or anywhere.")
        require(1 <= beam <= 10_000, "beam must be from 1 to 10000.")
        require(1 <= nbest <= 10_000, "nbest must be from 1 to 10000.")
        require(top is None or top >= 1, "top must be at least 1.")
        require(0 <= radius <= 1000, "radius must be from 0 to 1000.")
        require(depth is None or depth >= 1, "depth must be at least 1.")
        self._beam, self._nbest, self._radius, self._depth = beam, nbest, radius, depth
        self._switch, self._top = switch, min(top or 10**9, nbest + 2 * MOST_INPUTS)
        self._language, self._stemmer = language, language and stemmer_for(language)
        self._synonyms = synonyms and Path(synonyms)
        self._model = None if lm is None else load_for_search(lm)

    def prepare(self, votes: Votes) -> Inputs:
        depth = self._depth or max(1, _USUAL_INPUTS * len(votes) // (len(votes.ballots) - 1))
        stemmer = self._stemmer if self._language else stemmer_for(votes.nbest.language.code)
        return prepare_inputs(votes.top(depth), stemmer, self._synonyms, self._model)

    def defaults(self, votes: Votes, given: Mapping[str, float]) -> Weights:
        if self._model is None:
            return Weights(DEFAULTS | dict(given))
        lm = given.get("lm", _LM_WEIGHT)
        return Weights(self._defaults(self.prepare(votes), DEFAULTS["length"], lm) | dict(given))

    def fit(self, prepared: Inputs, dev_set: DevSet) -> Fitted:
        from repass.tuning.mira import Mira  # decoding does without these
        from repass.tuning.search import tune_search

        with one_thread():
            general, by_system = fit_ngram_probs(prepared, dev_set.references)
        arrays = {  # named as 0.1.0 stored them
            "clues": general,
            "systems": np.column_stack(
                [by_system, np.log(fit_casing(prepared, dev_set.references))]
            ),
            "names": np.frombuffer(json.dumps(prepared.systems).encode(), np.uint8),
        }
        switch = self._switch_for(prepared, None)
        decoder = self._decoder(prepared, arrays, switch, final=False)
        start = self._defaults(prepared, -_WORD_COST * decoder.mean_gain(DEFAULTS, prepared.stats))
        start["deviation"] = 0.0  # the n-gram probabilities now tell what a lone sequence is worth
        if not prepared.lm.unknown.any():
            dev_set = replace(dev_set, fixed={"oov": None, **dev_set.fixed})
        with Resident(as_start(partial(_tuning_search, decoder))) as resident:

            def search(weights: Mapping[str, float]) -> NBest:
                tasks = [(dict(weights), span) for span in prepared.spans]
                return as_list(
                    prepared.first_rows, spread(resident, tasks), _TUNING_SIZE + MOST_INPUTS
                )

            weights = tune_search(
                search, start, dev_set.preferring(Mira(epochs=30), runs=3), _ROUNDS
            )
        unused = dict.fromkeys(system_columns(prepared.systems) if prepared.fixed else (), 0.0)
        record = {**weights.record, "switch": switch}
        return Fitted(replace(weights, numbers=unused | dict(weights), record=record), arrays)

    def run(self, prepared: Inputs, fitted: Fitted | None) -> NBest:
        weights = fitted.weights if fitted else self._defaults(prepared, DEFAULTS["length"])
        arrays, switch = fitted.arrays if fitted else None, self._switch_for(prepared, fitted)
        search = partial(self._search, prepared.without_caches(), arrays, switch, dict(weights))
        return as_list(prepared.first_rows, spread_each(search, prepared.spans), self._top)

    def _switch_for(self, inputs: Inputs, fitted: Fitted | None) -> str:
        """Tuned weights keep their own. Those that name none are from 0.1.0."""
        tuned = fitted and fitted.arrays and fitted.weights.record.get("switch", "anywhere")
        return self._switch or tuned or ("anywhere" if inputs.spoken else "supported")

    def _search(
        self,
        inputs: Inputs,
        arrays: Mapping[str, NDArray[Any]] | None,
        switch: str,
        weights: Mapping[str, float],
        span: range,
    ) -> Results:
        decoder = self._decoder(inputs.take(np.array(span)), arrays, switch, final=True)
        return decoder.decode(weights, self._nbest, self._top)

    def _defaults(self, inputs: Inputs, length: float, lm: float = _LM_WEIGHT) -> dict[str, float]:
        """The user's LM gets a weight, and words get back what it costs them on average."""
        lm = 0.0 if self._model is None else lm
        cost = lm and lm * inputs.lm.mean_log_prob(inputs.sequences)
        return DEFAULTS | {"lm": lm, "length": length - cost}

    def _decoder(
        self, inputs: Inputs, arrays: Mapping[str, NDArray[Any]] | None, switch: str, final: bool
    ) -> Decoder:
        """A system that the arrays do not name has only its trust. The `final` list has more for
        later passes to use than tuning needs."""
        own, probs = np.zeros((len(inputs.systems), SYSTEM_TERMS + 1)), inputs.stats.shares
        if arrays:
            known = _by_name(arrays, inputs.stats.predictors.shape[1])
            own = np.array([known.get(name, own[0]) for name in inputs.systems])
            with one_thread():
                probs = ngram_probs(inputs.stats, arrays["clues"], own[:, :-1])
        limits = Limits(self._beam, self._radius, switch == "anywhere")
        spelled = spell(inputs, np.exp(own[:, -1]), in_context=not limits.anywhere)
        return Decoder(inputs, probs, spelled, limits, final and inputs.fixed, originals=final)


def _tuning_search(decoder: Decoder, task: tuple[Mapping[str, float], range]) -> Results:
    return decoder.decode(task[0], _TUNING_SIZE, span=task[1])


def _by_name(arrays: Mapping[str, NDArray[Any]], predictors: int) -> dict[str, NDArray[Any]]:
    try:
        general, rows = arrays["clues"], arrays["systems"]
        known = dict(zip(json.loads(arrays["names"].tobytes()), rows, strict=True))
        shaped = general.shape == (predictors,) and rows.shape[1:] == (SYSTEM_TERMS + 1,)
        if shaped and (abs(np.r_[general, rows.ravel()]) < 100).all():
            return known
    except (KeyError, TypeError, ValueError):
        pass
    raise RepassError("this is not what MEMT learnt, or it is damaged. Tune it again.")
