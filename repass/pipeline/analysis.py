"""The report's analyses, each cached by what it depends on, and the page that shows them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.files import write_lines
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.errors import RepassError
from repass.models.modelfile import load_model
from repass.passes.course import ALONE
from repass.pipeline.cache import Entry
from repass.pipeline.job import Job
from repass.pipeline.keys import code_of, digest
from repass.pipeline.stages.base import Stage
from repass.progress import progress
from repass.report.ablation import ablate
from repass.report.influence import scaled_weights
from repass.report.page import render
from repass.report.segments import embedded
from repass.report.study import study
from repass.report.trace import PassTrace, Ranking, Trace, Tuning

PAGE = "report.html"
_BYTES = 8_500_000  # of segments in the page, for all the sets together


def write_report(
    job: Job,
    stages: Sequence[Stage],
    trace: Trace,
    results: dict[str, Any],
    folder: Path,
) -> None:
    """Add `analysis` and the training curves to the results, and write the page in `folder`."""
    work = job.cache.folder.parent
    passes = [_completed(stage, each) for stage, each in zip(stages, trace.passes, strict=True)]
    analyst = _Analyst(job, replace(trace, passes=passes))
    for stage in stages:
        for record in (stage.record, *stage.record.get("features", {}).values()):
            _add_curve(record.get("training"), work)
    with progress("Writing the report"):
        weighed = [analyst.of_pass(*pair) for pair in zip(stages, passes, strict=True)]
        sets, rows = analyst.of_sets(results["sets"])
    metric = trace.metrics[0] if trace.metrics else None
    analysis = {"higher_is_better": metric and metric.higher_is_better, "passes": weighed}
    results["analysis"] = analysis | {"sets": sets}
    title = os.fsencode(work.resolve().name).decode(errors="replace")
    write_lines(folder / PAGE, [render(title, results, rows)])


def _add_curve(training: dict[str, Any] | None, work: Path) -> None:
    """A network's file keeps its losses. Its name in the cache begins with its kind."""
    if training is None:
        return
    path = work / training["model"]
    try:
        kept = load_model(path, path.name.rpartition("-")[0]).header.get("training")
    except RepassError:  # a plug-in's trainer may write any kind of file
        return
    if isinstance(kept, dict):
        training |= {key: kept[key] for key in ("curve", "best_epoch", "ending") if key in kept}


def _completed(stage: Stage, trace: PassTrace) -> PassTrace:
    """A combination with only the systems that it took; and if it selects, as a pass that ranks."""
    if trace.kind != "combiner":
        return trace
    trace = replace(trace, inputs={s: sets for s, sets in trace.inputs.items() if stage.is_for(s)})
    if stage.record.get("method") != "select" or not stage.record["weights"]:
        return trace
    from repass.report.selection import START, unranked  # imports the method

    plan, weights = stage.plan.tune, Weights(stage.record["weights"])
    scored = {name: unranked(nbest, weights) for name, nbest in trace.outputs[ALONE].items()}
    columns = {label: list(names) for label, names in stage.columns.items()}
    tuning = Tuning(plan.table.on, *stage.dev_set(plan, ALONE), START) if plan and columns else None
    return replace(trace, rankings={ALONE: Ranking(scored, weights, columns, tuning)})


class _Analyst:
    def __init__(self, job: Job, trace: Trace) -> None:
        self._job, self._trace = job, trace
        self._digests: dict[int, str] = {}

    def _digest(self, nbest: NBest) -> str:
        """The trace keeps every list alive, and holds most of them twice."""
        if id(nbest) not in self._digests:
            self._digests[id(nbest)] = digest(nbest)
        return self._digests[id(nbest)]

    def of_pass(self, stage: Stage, trace: PassTrace) -> list[dict[str, Any]]:
        """For each system that the pass weighs. Spreads are those of dev, if it was tuned."""
        found = []
        for system, sets in trace.outputs.items():
            record = stage.record.get("systems", {}).get(system, stage.record)
            ranking = trace.rankings.get(system)
            if not (ranking or record.get("weights") or record.get("tuning")):
                continue
            on = stage.plan.tune.table.on if stage.plan.tune else next(iter(sets))
            # A search leaves its features' values in its output.
            ranking = ranking or Ranking(sets, Weights(record["weights"]), {}, None)
            weights = scaled_weights(ranking.scored[on], ranking.weights, ranking.columns)
            found.append({"system": system, "weights": weights, "ablation": self._ablate(ranking)})
        return found

    def _ablate(self, ranking: Ranking) -> Any:
        if (tuning := ranking.tuning) is None or not self._job.pipeline.file.ablation:
            return None
        given = (self._digest(ranking.scored[tuning.on]), ranking.columns, tuning.on, tuning.init)
        key = digest("ablation", given, tuning.key, code_of(ablate))
        return self._job.cache.remember(key, lambda: Entry(ablate(ranking, tuning))).value

    def of_sets(self, records: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """Each set's figures and rows. Those that were tuned on get what room the others leave."""
        figures, rows, room = {}, {}, _BYTES
        waiting = sorted(records, key=lambda name: records[name]["tuned_on"])
        for at, name in enumerate(waiting):
            alike = [n for n in waiting[at:] if records[n]["tuned_on"] == records[name]["tuned_on"]]
            budget = room // len(alike) * (10 if alike == waiting[at:] else 9) // 10
            entry = self._study(name, budget, records[name].get("oracle"))
            figures[name], rows[name] = entry.value, entry.columns["rows"].tobytes().decode()
            room -= len(entry.columns["rows"])
        return {name: figures[name] for name in records}, rows

    def _study(self, name: str, budget: int, oracle: float | None) -> Entry:
        """The oracle's score stands in the key for the text passes that it went through."""

        def make() -> Entry:
            figures, rows = study(self._trace, name, budget)
            return Entry(figures, {"rows": np.frombuffer(embedded(rows).encode(), np.uint8)})

        def digests(lists: Mapping[str, Mapping[str, NBest]]) -> dict[str, str]:
            return {system: self._digest(sets[name]) for system, sets in lists.items()}

        own = self._trace.sets[name]
        first = {system: self._digest(nbest) for system, nbest in own.lists.items()}
        passes = [(p.kind, digests(p.inputs), digests(p.outputs)) for p in self._trace.passes]
        rankings = [r for each in self._trace.passes for r in each.rankings.values()]
        weights = [(dict(r.weights), r.columns) for r in rankings]
        given = (first, own.references, own.choices, own.systems, own.leaders, own.whole, passes)
        key = digest("study", given, oracle, weights, self._job.metric, budget, code_of(study))
        return self._job.cache.remember(key, make)
