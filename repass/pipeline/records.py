"""Each pass's entry in results.json: what it learnt, and what its work cost."""

from collections.abc import Mapping
from typing import Any

from repass.errors import RepassError
from repass.models.modelfile import load_model
from repass.passes.base import Fit, Pass
from repass.passes.component import Component
from repass.passes.runtime import SOLE
from repass.pipeline.cache.runtime import CachedRuntime

Record = dict[str, Any]


def pass_record(
    plan: Pass, fit: Fit, runtime: CachedRuntime, overlaps: Mapping[str, Mapping[str, float]]
) -> Record:
    """Call this as the pass ends. `overlaps` are by trainer: see `check_training`."""
    figures, costs = runtime.report_figures(), dict(runtime.costs)
    runtime.costs.clear()

    def by_list(label: str) -> Record:
        lists = [(where, cost) for (own, where), cost in costs.items() if own == label]
        return {where: cost | figures.get((label, where), {}) for where, cost in lists}

    def of_models(*components: Component) -> Record:
        record = {}
        for each in (c for own in components for c in (*own.borrowed.values(), own)):
            if (trainer := repr(each.trainer)) in overlaps:
                record["references_in_training_text"] = overlaps[trainer]
            if trainer in runtime.training:
                record["training"] = _with_curve(runtime.training[trainer], runtime)
        return record

    record = {"use": plan.use, **of_models(*plan.components), **fit.record}
    if plan.features or plan.kind == "pass":
        record["features"] = {
            each.label: {"use": each.use, "sets": by_list(each.label), **of_models(each)}
            for each in plan.features
        }
    for where, cost in by_list(plan.use).items():
        name, _, system = where.partition("/")
        own = record if system == SOLE else record.get("systems", {}).get(system, {})
        own.setdefault("sets", {})[name] = cost
    if fitting := by_list("\0fitting"):
        (record["fitting"],) = fitting.values()
    return record


def _with_curve(training: Record, runtime: CachedRuntime) -> Record:
    """A network's file keeps its losses. Its name in the cache begins with its kind."""
    path = runtime.work / training["model"]
    try:
        kept = load_model(path, path.name.rpartition("-")[0]).header.get("training") or {}
    except RepassError:  # not every trainer writes a model file
        return training
    return training | {key: kept[key] for key in ("curve", "best_epoch", "ending") if key in kept}
