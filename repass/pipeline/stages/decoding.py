"""A pass that decodes: each segment's text or recording becomes a list of hypotheses."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.nbest import SCORE, NBest
from repass.data.packing import pack, unpack
from repass.data.weights import Weights, write_weights
from repass.decoders.apply import Decoding, Inputs
from repass.errors import log
from repass.passes.course import ALONE, named
from repass.pipeline.cache import Entry
from repass.pipeline.keys import code_of, digest, files_named
from repass.pipeline.plan import TunePlan
from repass.pipeline.stages.base import Lists, Stage
from repass.plugins.options import Plugin
from repass.report.table import describe_tuning
from repass.tuning.search import tune_search

ROUNDS = 10
_NO_BEARING = ("threads", "timeout")  # on a list that was finished


class DecodingStage(Stage):
    def check(self, lists: Lists) -> Lists:
        self.job.check_training(self.plan.parts[0], self.record)
        self._start  # noqa: B018  (refuses weights that the decoder does not have)
        after = dict(lists)
        for system in self.systems(lists):
            for nbest in lists[system].values():
                self._decoding.check(nbest)
            after[system] = {name: self._likeness(nbest) for name, nbest in lists[system].items()}
        return after

    def run(self, lists: Lists) -> Lists:
        records, after = {}, dict(lists)
        for system in self.systems(lists):
            sets, weights, tuning = lists[system], self._start, self.plan.tune
            if tuning:
                weights = self._tune(tuning, sets[tuning.table.on], system)
            costs: dict[str, dict[str, Any]] = {name: {} for name in sets}
            after[system] = {
                name: self._decode(nbest, weights, named(name, system), costs[name])
                for name, nbest in sets.items()
            }
            self.weights[system] = weights
            tuned = dict(weights.record) if tuning else None
            records[system] = {"weights": dict(weights), "tuning": tuned, "sets": costs}
        self.record |= {"decoder": True} | (records.get(ALONE) or {"systems": records})
        return after

    def save(self, stem: Path) -> None:
        for system, weights in self.weights.items():
            if weights:
                own = stem if system == ALONE else Path(f"{stem}.{system}")
                write_weights(weights, f"{own}.json")
                self._decoding.export(weights, own)

    @cached_property
    def _plugin(self) -> Plugin:
        return self.job.complete(self.plan.parts[0], self.record)

    @cached_property
    def _decoding(self) -> Decoding:
        return Decoding(self._plugin, self.plan.use, self.job.pipeline.root)

    @cached_property
    def _start(self) -> Weights:
        return self._decoding.start(self.plan.weights, tuning=bool(self.plan.tune))

    @cached_property
    def _key(self) -> str:
        plugin = self._plugin
        options = {name: value for name, value in plugin.options.items() if name not in _NO_BEARING}
        files = [*self._decoding.files(), *files_named(plugin, self.job.pipeline.root)]
        return digest(Plugin(plugin.factory, options), files, code_of(Decoding), code_of(pack))

    def _likeness(self, nbest: NBest) -> NBest:
        """Its columns are not known until it has run."""
        source = None if self._decoding.audio else [""] * len(nbest)
        return replace(nbest, features={SCORE: np.zeros(len(nbest.texts))}, source=source)

    def _decode(self, nbest: NBest, weights: Weights, what: str, cost: dict[str, Any]) -> NBest:
        # Tuning gives the same weights back in another order, and with zeros added.
        steering = sorted((name, float(weight)) for name, weight in weights.items() if weight)
        cost |= {"seconds": 0.0, "cached": True}

        def remember(inputs: Inputs, decode: Callable[[], NBest]) -> NBest:
            def make() -> Entry:
                if cost["cached"]:
                    log.info("Decoding %s with %s", what, self.plan.use)
                return Entry(columns=pack(decode()))

            audio = self._decoding.audio
            given = [(key, Path(line)) if audio else line for key, line in inputs.items()]
            key = digest("decoded", self._key, given, bool(weights), steering)
            entry = self.job.cache.remember(key, make)
            cost["seconds"] = round(cost["seconds"] + entry.seconds, 3)
            cost["cached"] &= entry.cached
            return unpack(entry.columns)

        return self._decoding.run(nbest, weights, remember)

    def _tune(self, plan: TunePlan, dev: NBest, system: str) -> Weights:
        """A killed run repeats the optimiser's steps, and so finds each round's list cached."""
        dev_set, judged = self.dev_set(plan, system)
        rounds = ROUNDS if plan.table.rounds is None else plan.table.rounds
        what, scores = named(plan.table.on, system), list[float]()

        def search(weights: Mapping[str, float]) -> NBest:
            nbest = self._decode(dev, Weights(dict(weights)), what, {})
            scores.append(dev_set.score(nbest))
            log.info("Run %d: %s %.2f", len(scores), dev_set.metric.name.upper(), scores[-1])
            return nbest

        def tune() -> Weights:
            log.info("Tuning %s on %s", self.plan.use, what)
            return tune_search(search, self._start, dev_set, rounds, venture=True)

        given = (dev, self._decoding.recordings(dev), self._start, rounds)
        key = digest("decoder weights", self._key, given, judged, code_of(tune_search))
        weights = self.tuned_weights(key, tune, plan.table.on, system)
        log.info("%s", describe_tuning({**weights.record, "run_scores": []}))
        return weights
