"""A pass that ranks: each system's list is scored, tuned and sorted on its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.nbest import SCORE, NBest
from repass.data.ranking import ranked
from repass.data.weights import Weights, match_weights, read_weights, write_weights
from repass.errors import log
from repass.features.apply import check_new
from repass.passes.base import candidates_of
from repass.passes.course import ALONE, named
from repass.pipeline.keys import digest
from repass.pipeline.stages.base import Lists, Stage
from repass.report.table import describe_tuning
from repass.report.trace import Ranking, Tuning
from repass.tuning.tune import check_fixed


class RankingStage(Stage):
    def check(self, lists: Lists) -> Lists:
        added = [feature.label for feature in self.plan.features]
        after = dict(lists)
        for system in self.systems(lists):
            first, untouched = self._dev(lists[system]), self.untouched(lists, system)
            for at, label in enumerate(added):
                check_new(label, [*first.features, *added[:at]])
            if untouched and self.plan.tune:
                fixed = [
                    name for name in self.plan.tune.table.fix if not name.startswith((*added,))
                ]
                check_fixed(fixed, [*first.column_names, *added])
            # A plug-in that is given no name chooses its own, which is not known yet.
            if untouched and not any(":" in name for name in added):
                self._given_weights(first)
            after[system] = {
                name: nbest.with_features(
                    dict.fromkeys([*added, SCORE], np.zeros(len(nbest.texts)))
                )
                for name, nbest in lists[system].items()
            }
        return after

    def run(self, lists: Lists) -> Lists:
        scored = self.with_features({s: self.candidates(lists[s]) for s in self.systems(lists)})
        if self.plan.tune is None and self.plan.weights is None:  # it only prunes
            return lists | scored
        self.rankings = {system: self._ranking(sets, system) for system, sets in scored.items()}
        self.weights = {system: ranking.weights for system, ranking in self.rankings.items()}
        records = {system: self._record(weights) for system, weights in self.weights.items()}
        self.record |= records.get(ALONE) or {"systems": records}
        return lists | {
            system: {name: ranked(nbest, self.weights[system]) for name, nbest in sets.items()}
            for system, sets in scored.items()
        }

    def save(self, stem: Path) -> None:
        for system, weights in self.weights.items():
            write_weights(weights, f"{stem}.json" if system == ALONE else f"{stem}.{system}.json")

    def candidates(self, sets: Mapping[str, NBest]) -> dict[str, NBest]:
        pass_ = self.plan.parts[0].plugin.make()
        return {name: candidates_of(pass_, nbest) for name, nbest in sets.items()}

    def _dev(self, sets: Mapping[str, NBest]) -> NBest:
        return sets[self.plan.tune.table.on if self.plan.tune else next(iter(sets))]

    def _record(self, weights: Weights) -> dict[str, Any]:
        return {
            "weights": dict(weights),
            "tuning": dict(weights.record) if self.plan.tune else None,
        }

    def _ranking(self, sets: Mapping[str, NBest], system: str) -> Ranking:
        weights, tuning = self._given_weights(self._dev(sets)), None
        if plan := self.plan.tune:
            tuning = Tuning(plan.table.on, *self.dev_set(plan, system), weights)
            weights = self._tune(tuning, self._dev(sets), plan.table.folds, system)
        assert weights is not None  # a pass with neither has only pruned
        columns = {label: list(names) for label, names in self.columns.items()}
        return Ranking(sets, weights, columns, tuning)

    def _given_weights(self, nbest: NBest) -> Weights | None:
        given = self.plan.weights
        if given is None:
            return None
        added = [feature.label for feature in self.plan.features]
        if isinstance(given, Path):
            return read_weights(given, nbest, added)
        return match_weights(Weights(given), nbest, self.job.pipeline.path, added)

    def _tune(self, tuning: Tuning, dev: NBest, folds: int, system: str) -> Weights:
        def tune() -> Weights:
            log.info("Tuning on %s", named(tuning.on, system))
            return tuning.dev_set.tune(dev, tuning.init, folds)

        key = digest("weights", dev, tuning.init, tuning.key)
        weights = self.tuned_weights(key, tune, tuning.on, system)
        log.info("%s", describe_tuning(weights.record))
        return weights
