"""The report's analyses, each cached by what it depends on, and the page that shows them."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from repass.data.files import write_lines
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.messages import withheld
from repass.metrics.groups import groups_of
from repass.passes.base import Dev, Fitted, Pass, Sets
from repass.passes.runtime import SOLE
from repass.passes.scoring import columns_noted
from repass.passes.tasks import Task
from repass.passes.text import Finished
from repass.pipeline.evaluation import Evaluation, Notes
from repass.plugins.options import MODEL
from repass.progress import progress
from repass.report.ablation import ablate
from repass.report.influence import scaled_weights
from repass.report.page import render
from repass.report.set_analysis import analyze_set
from repass.report.trace import PassTrace, Ranking, Trace, Tuning
from repass.tuning.dev_set import DevSet

_BYTES = 8_500_000  # of segments in the page, for all the sets together


class Analysis:
    def __init__(
        self,
        evaluation: Evaluation,
        plans: Sequence[Pass],
        passes: Sequence[Fitted],
        notes: Sequence[Notes],
    ) -> None:
        self._evaluation, self._plans, self._notes = evaluation, plans, notes
        self._passes, self._runtime, states = passes, evaluation.runtime, evaluation.states
        traces = [
            _pass_trace(*each, states[at], states[at + 1])
            for at, each in enumerate(zip(plans, passes, notes, strict=True))
        ]
        self.trace = Trace(evaluation.metrics, evaluation.traces, traces)

    def write_page(
        self, results: dict[str, Any], ablation: bool | str, root: Path, page: Path, work: Path
    ) -> None:
        """This also adds `analysis` to the results."""
        with progress("Writing the report"):
            weighed = [
                self._of_pass(at, record, bool(ablation))
                for at, record in enumerate(results["passes"])
            ]
            subsets = self._subsets(bounded=ablation != "full") if ablation else None
            sets, rows = self._of_sets(results["sets"], root, work)
        direction = self.trace.metrics[0].higher_is_better if self.trace.metrics else None
        results["analysis"] = {"higher_is_better": direction, "passes": weighed, "sets": sets}
        results["analysis"]["subsets"] = subsets
        title = os.fsencode(work.resolve().name).decode(errors="replace")
        write_lines(page, [render(title, results, rows, root)])

    def _of_pass(self, at: int, record: Mapping[str, Any], ablation: bool) -> list[dict[str, Any]]:
        """For each system that the pass weighs. Spreads are those of dev, if it was tuned."""
        found, trace, tune = [], self.trace.passes[at], self._plans[at].tune
        for system, sets in trace.outputs.items():
            own = record.get("systems", {}).get(system, record)
            ranking = trace.rankings.get(system)
            if not (ranking or own.get("weights") or own.get("tuning")):
                continue
            on = tune.on if tune else next(iter(sets))
            # A search leaves its features' values in its output.
            ranking = ranking or Ranking(sets, Weights(own["weights"]), {}, None)
            weights = scaled_weights(ranking.scored[on], ranking.weights, ranking.columns)
            ablated = self._ablate(ranking, self._notes[at], system) if ablation else None
            found.append({"system": system, "weights": weights, "ablation": ablated})
        return found

    def _ablate(self, ranking: Ranking, notes: Notes, system: str) -> Any:
        if (tuning := ranking.tuning) is None:
            return None
        dev: Dev = notes["tuning", tuning.on, system][0][0]
        key = (ranking.scored[tuning.on], ranking.columns, tuning.on, tuning.init, dev.key)
        return self._runtime.once("ablation", key, lambda: ablate(ranking, tuning), dev.components)

    def _subsets(self, bounded: bool) -> Any:
        """Of the last combination: on its dev set, or else on the first set with references."""
        passes, sets, evaluation = self._passes, self.trace.sets, self._evaluation
        at = max((at for at, each in enumerate(passes) if each.kind == "combiner"), default=None)
        if at is None or not evaluation.metrics:
            return None
        settings, method, plan = passes[at].settings, passes[at].component, self._plans[at]
        tuned_on = [each.tune.on for each in (plan, *self._plans) if each.tune]
        on = next((name for name in (*tuned_on, *sets) if sets[name].references), "")
        (pooled,) = self._notes[at].get(("pooled", on, SOLE), [None])[-1:]
        if not (method and pooled and pooled.ids == sets[on].segments.ids):
            return None
        # A user's method or a utility may be slow, and features would need tuning again.
        slow = not method.built_in or {MODEL, "utility"} & method.plugin.options.keys()
        if slow or passes[at].features or not settings["fixed"] or len(settings["trust"]) < 3:
            return None
        from repass.report.subsets import compare_subsets  # imports the methods

        view, steps = self._runtime.apart().at(on), passes[at + 1 :]
        rewrites = [rewrite for each in steps if (rewrite := each.rewriting(view))]
        metric = Finished(evaluation.metrics[0], rewrites) if rewrites else evaluation.metrics[0]
        dev_set, given_trust = DevSet(sets[on].references or (), metric), bool(plan.weights)
        groups, how = groups_of(sets[on].segments), {"given_trust": given_trust, "bounded": bounded}

        def compare(built: Any) -> Any:
            with withheld():  # the run has said it all
                return compare_subsets(built, pooled, dev_set, groups, settings, **how)

        key = (pooled, dev_set.references, groups, settings, how)
        make, using = partial(view.ask, Task, method, compare), [method, *evaluation.using]
        found = self._runtime.once("subsets", key, make, using)
        return found and {"pass": at, "on": on, **found}

    def _of_sets(
        self, records: Mapping[str, Any], root: Path, work: Path
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """Each set's figures and rows. Those that were tuned on get what room the others leave."""
        figures, rows, room = {}, {}, _BYTES
        waiting = sorted(records, key=lambda name: records[name]["tuned_on"])
        for at, name in enumerate(waiting):
            alike = [n for n in waiting[at:] if records[n]["tuned_on"] == records[name]["tuned_on"]]
            budget = room // len(alike) * (10 if alike == waiting[at:] else 9) // 10
            figures[name], rows[name] = self._of_set(name, budget, root, work)
            room -= len(rows[name].encode())
        return {name: figures[name] for name in records}, rows

    def _of_set(self, name: str, budget: int, root: Path, work: Path) -> tuple[Any, str]:
        evaluation, passes = self._evaluation, self.trace.passes
        weights = [(dict(r.weights), r.columns) for p in passes for r in p.rankings.values()]
        lists = [state[name] for state in evaluation.states]
        kinds = [(each.kind, list(each.inputs)) for each in passes]
        folders = [str(each.absolute()) for each in (root, work)]  # for the links to audio
        key = (name, evaluation.key_of(name), lists, kinds, weights, budget, folders)
        analyze = partial(analyze_set, self.trace, name, budget, root, work)
        return self._runtime.once("analysis", key, analyze, evaluation.using)


def _pass_trace(plan: Pass, fitted: Fitted, notes: Notes, before: Sets, after: Sets) -> PassTrace:
    """A combination has only the systems that it took; and if it selects, it is one that ranks."""
    inputs, outputs, columns = _by_system(before), _by_system(after), columns_noted(notes)
    rankings = {}

    def tuning(system: str, start: Weights | None = None) -> Tuning | None:
        if not plan.tune:
            return None
        ((dev, given),) = notes["tuning", plan.tune.on, system]
        return Tuning(plan.tune.on, dev.dev_set, given or start)

    for system, weights in fitted.weights.items() if fitted.kind == "pass" else ():
        scored = {name: notes["scored", name, system][-1] for name in after}
        rankings[system] = Ranking(scored, weights, columns, tuning(system))
    if fitted.kind == "combiner":
        inputs = {system: sets for system, sets in inputs.items() if fitted.is_for(system)}
        if fitted.component and fitted.component.use == "select" and fitted.weights.get(SOLE):
            from repass.report.selection import START, unranked  # imports the method

            weights = fitted.weights[SOLE]
            scored = {name: unranked(nbest, weights) for name, nbest in outputs[SOLE].items()}
            rankings[SOLE] = Ranking(
                scored, weights, columns, tuning(SOLE, START) if columns else None
            )
    return PassTrace(fitted.kind, inputs, outputs, rankings)


def _by_system(sets: Sets) -> dict[str, dict[str, NBest]]:
    systems = next(iter(sets.values()))
    return {system: {name: own[system] for name, own in sets.items()} for system in systems}
