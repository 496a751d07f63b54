"""A pass that ranks: each system's candidates get features, and are sorted by tuned weights."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from repass.data.nbest import SCORE, NBest, Origin
from repass.data.ranking import ranked
from repass.data.weights import Weights, match_weights, read_weights
from repass.data.word_columns import with_carried_details
from repass.errors import RepassError, log
from repass.features.apply import check_new
from repass.passes.base import Data, Dev, Fit, Fitted, Pass, Sets, by_system
from repass.passes.component import Component, Resolver
from repass.passes.leaks import refuse_leaks
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features
from repass.passes.searching import is_searched, searched, tuned_search
from repass.passes.tasks import ListTask
from repass.plugins.find import guard
from repass.tuning.tune import check_fixed

ROUNDS_MISPLACED = "key 'rounds' is for tuning a decoder, or a search of lattices."
_RANK = "\0rank"  # a passing column: the place in its segment of the row that a candidate came from


@dataclass(frozen=True)
class AddingCandidates(ListTask):
    """A user's `candidates`."""

    verb = "Proposing candidates for"

    def run(self, built: Any, nbest: NBest) -> NBest:
        name, rows = type(built).__name__, len(nbest.texts)
        with guard(type(built), f"running {name}"):
            found = built.candidates(replace(nbest, moved=Origin(nbest.ranks, rows)))
        if not isinstance(found, NBest) or found.ids != nbest.ids:  # later lines would shift
            cause = f"{name} must give an NBest with a hypothesis or more for every segment."
            raise RepassError(cause)
        ranks = found.moved.rows if found.moved else np.full(len(found.texts), -1)
        return found.with_features({_RANK: ranks})


def candidates(component: Component, nbest: NBest, runtime: Runtime) -> NBest:
    if component.built_in:
        return runtime.ask(AddingCandidates, component, lambda built: built.candidates(nbest))  # type: ignore[no-any-return]
    traits = runtime.traits(AddingCandidates, component)
    task = AddingCandidates(component, "segment", traits.piece or 1)
    found = runtime.map(
        AddingCandidates(component, "list") if traits.needs.whole_list else task, nbest
    )
    columns, origin = dict(found.features), nbest.origin
    ranks = columns.pop(_RANK).astype(np.int64)
    rows = np.where(ranks < 0, -1, origin.rows[nbest.offsets[found.segment_of] + ranks])
    found = replace(found, features=columns, moved=Origin(rows, origin.count))
    found = replace(found, ids=nbest.ids, context=found.context or nbest.context)
    found = replace(found, form=nbest.form, side_forms=nbest.side_forms)
    runtime.note("proposed", found := with_carried_details(found, nbest))
    return found


@dataclass(frozen=True, kw_only=True)
class FittedRanking(Fitted):
    """With no weights it only prunes, and keeps the order."""

    kind, task = "pass", AddingCandidates

    def transform_one(self, nbest: NBest, runtime: Runtime) -> NBest:
        scored = self.scored(nbest, self.weights.get(runtime.system), runtime)
        return ranked(scored, self.weights[runtime.system]) if self.weights else scored

    def scored(self, nbest: NBest, weights: Weights | None, runtime: Runtime) -> NBest:
        """`weights` steer the search of any lattices."""
        assert self.component is not None
        nbest = searched(self, nbest, weights, runtime)
        scored = add_features(self.features, candidates(self.component, nbest, runtime), runtime)
        runtime.note("scored", scored)
        return scored


@dataclass(frozen=True, kw_only=True)
class Ranking(Pass):
    fitted, offers = FittedRanking, "candidates"

    def with_options(self, options: dict[str, Any], resolver: Resolver) -> Self:
        if self.tune is None and self.weights is None and (self.features or not options):
            raise RepassError('a pass needs `weights`, or `tune = { on = "dev", metric = "..." }`.')
        component = self._component(options, resolver)
        if component.built_in:
            component.make()  # refuses options that are out of range
        return replace(self, components=[component])

    def check(self, data: Data, runtime: Runtime) -> Sets:
        runtime.traits(AddingCandidates, self.components[0])
        added = [feature.label for feature in self.features]
        for system in self.systems(data):
            nbest = data.sets[self.tune.on if self.tune else data.sample][system]
            for at, label in enumerate(added):
                check_new(label, [*nbest.features, *added[:at]])
            if not (data.is_as_read(system) and self.components[0].built_in):
                continue  # its columns are not known yet
            if self.tune:
                fixed = [name for name in self.tune.fix if not name.startswith((*added,))]
                check_fixed(fixed, [*nbest.column_names, *added])
            if not any(":" in name for name in added):  # a plug-in may name its own column
                self._given_weights(nbest, data)
        names = [*added, SCORE]
        return self._stand_ins(
            data, lambda n: n.with_features(dict.fromkeys(names, np.zeros(len(n.texts))))
        )

    def fit(self, data: Data, runtime: Runtime) -> Fit:
        if self.tune and self.tune.rounds is not None:
            lists = (data.sets[self.tune.on][system] for system in self.systems(data))
            if not any(is_searched(self.components[0], nbest) for nbest in lists):
                raise RepassError(ROUNDS_MISPLACED, data.pipeline)
        component = self._with_may_empty(self.components[0], data)
        whole_list = runtime.traits(AddingCandidates, component).needs.whole_list
        fitted = FittedRanking(
            use=self.use,
            only=self.only,
            component=replace(component, whole_list=whole_list),
            features=self._ready_features(data, runtime),
        )
        if self.tune is None and self.weights is None:
            return Fit(fitted)
        on = self.tune.on if self.tune else data.sample
        weights, records, output = {}, {}, dict(data.sets[on])
        for system in self.systems(data):
            view = runtime.at(on, system)
            if is_searched(self.components[0], given := output[system]):
                own = Weights({})
                if self.weights is not None:  # one segment shows the columns that they must match
                    columns = fitted.scored(given.part(0, 1), None, view.apart())
                    own = self._given_weights(columns, data) or own
                if self.tune:
                    dev = data.dev(system)
                    own = tuned_search(fitted.scored, fitted, given, own, dev, self.tune, view)
                scored = fitted.scored(given, own, view)
            else:
                scored = fitted.scored(given, None, view)
                own = self._given_weights(scored, data) or Weights({})
                if self.tune:
                    own = self._tuned(scored, own or None, data.dev(system), view)
            weights[system], output[system] = own, ranked(scored, own)
            tuning = dict(own.record) if self.tune else None
            records[system] = {"weights": dict(own), "tuning": tuning}
        return Fit(replace(fitted, weights=weights), by_system(records), {on: output})

    def _with_may_empty(self, component: Component, data: Data) -> Component:
        """Most models give an empty text their highest score. So it may replace words only if the
        dev set has silent segments, from which tuning can learn when that is right."""
        if not (self.tune and component.built_in) or "may_empty" in component.plugin.options:
            return component
        references = data.dev(self.systems(data)[0]).dev_set.references
        silent = any(not text.strip() for own in references for text in own)
        return component.with_options({**component.plugin.options, "may_empty": silent})

    def _to_be_scored(self, nbest: NBest) -> NBest | None:
        component = self.components[0]
        return component.make().candidates(nbest) if component.built_in else None

    def _given_weights(self, nbest: NBest, data: Data) -> Weights | None:
        added = [feature.label for feature in self.features]
        if isinstance(self.weights, Path):
            return read_weights(self.weights, nbest, added)
        given = self.weights
        return (
            None
            if given is None
            else match_weights(Weights(given), nbest, data.pipeline or "`weights`", added)
        )

    def _tuned(self, scored: NBest, start: Weights | None, dev: Dev, runtime: Runtime) -> Weights:
        assert self.tune is not None
        folds = self.tune.folds

        def tune() -> Weights:
            refuse_leaks(scored, self.features, dev.dev_set)
            log.info("Tuning on %s", runtime.where)
            return dev.dev_set.tune(scored, start, folds)

        weights = runtime.once("tuning", (scored, start, dev.key), tune, dev.components)
        runtime.note("tuning", (dev, start))
        return replace(weights, record={**weights.record, "dev": dev.file})
