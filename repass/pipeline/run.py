"""Running a pipeline: check everything cheap first, then each pass, then write the results."""

import json
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from repass import __version__
from repass.data.encodings import reading_as
from repass.data.files import write_lines
from repass.errors import RepassError, some
from repass.passes.chain import Chain
from repass.passes.course import ALONE
from repass.pipeline.analysis import write_report
from repass.pipeline.cache import Cache, collected_warnings
from repass.pipeline.evaluation import Evaluation
from repass.pipeline.exporting import write_export_plan
from repass.pipeline.job import Job
from repass.pipeline.loading import Pipeline
from repass.pipeline.outputs import RESULTS, drafting, output_lines, publishing
from repass.pipeline.plan import KEPT, PassPlan, plan_metrics, plan_passes
from repass.pipeline.sets import read_sets
from repass.pipeline.settling import settle
from repass.pipeline.stages.base import Lists, Stage, of_set
from repass.pipeline.streaming import Wanted, stream_set
from repass.pipeline.workfolder import working_in
from repass.report.advice import advise

RESULTS_VERSION = 1
_STAGES = {
    "pass": ("ranking", "RankingStage"),
    "combiner": ("combining", "CombiningStage"),
    "step": ("rewriting", "RewritingStage"),
    "decoder": ("decoding", "DecodingStage"),
    "cut": ("cutting", "CuttingStage"),
}


def run_pipeline(path: Path, work: Path, variables: Mapping[str, str]) -> dict[str, Any]:
    """Write `output/`, `weights/` and `results.json` in `work`, and give the results."""
    pipeline = Pipeline(path, variables)
    with collected_warnings() as warnings, reading_as(pipeline.file.encoding):
        passes = plan_passes(pipeline)
        metrics = plan_metrics(pipeline, passes)
        tuned_on = frozenset(step.tune.table.on for step in passes if step.tune)
        sets = read_sets(pipeline, passes, metrics)
        job = Job(pipeline, Cache(work / "cache"), sets, tuned_on, next(iter(metrics), None))
        stages = _stages(passes, job)
        systems = next(iter(sets.values())).lists
        lists = {s: {name: dataset.lists[s] for name, dataset in sets.items()} for s in systems}
        with working_in(work):
            _check(stages, lists, pipeline)
            states = [lists]
            for stage in stages:
                states.append(lists := stage.run(lists))
            evaluation = Evaluation(job, metrics, stages, states)
            results: dict[str, Any] = {
                "version": RESULTS_VERSION,
                "repass": __version__,
                "sets": evaluation.results(),
                "passes": [stage.record for stage in stages],
                "warnings": warnings,
            }
            chain = settle(job, stages, states)
            with drafting(work) as draft:
                _write_outputs(job, chain, evaluation, lists, results["sets"], draft / "output")
                trace = evaluation.trace()
                advise(trace, results)
                write_report(job, stages, trace, results, draft)
                sourced = any(dataset.given.sources for dataset in sets.values())
                write_export_plan(chain, work, draft, sourced)
                write_lines(draft / RESULTS, [json.dumps(results, ensure_ascii=False, indent=2)])
                with publishing(draft, work):
                    for number, stage in enumerate(stages, 1):
                        stage.save(work / "weights" / str(number))
    return results


def _stages(passes: Sequence[PassPlan], job: Job) -> list[Stage]:
    stages: list[Stage] = []
    for plan in reversed(passes):
        module, name = _STAGES[plan.kind]
        stage = getattr(import_module(f"repass.pipeline.stages.{module}"), name)
        stages = [stage(plan, job, stages), *stages]
    return stages


def _check(stages: Sequence[Stage], lists: Lists, pipeline: Pipeline) -> None:
    inputs = []
    for index, stage in enumerate(stages):
        inputs.append(lists)
        with pipeline.at("passes", index):
            lists = stage.check(lists)
    if ALONE not in lists:
        cause = f"the systems {some(lists)} are never made one."
        raise RepassError(f'{cause} Add a pass with use = "combine".', pipeline.path)
    for stage, given in zip(stages, inputs, strict=True):
        stage.check_features(given)


def _write_outputs(
    job: Job,
    chain: Chain,
    evaluation: Evaluation,
    lists: Lists,
    records: Mapping[str, Any],
    folder: Path,
) -> None:
    """A streamed set's record becomes that of all its shards."""
    if (depth := job.pipeline.file.keep) is None:
        depth = KEPT * any(each.kind == "combiner" for each in chain.passes)
    for name, dataset in job.sets.items():
        if dataset.rest is None:
            for suffix, lines in output_lines(lists[ALONE][name], depth).items():
                write_lines(folder / f"{name}.{suffix}", lines)
            continue
        wanted = Wanted(evaluation.metrics, evaluation.leaders[name], depth)
        first = wanted.of(dataset, evaluation.courses[name], of_set(lists, name))
        stream_set(dataset, first, chain, wanted, job.cache, folder / name).correct(records[name])
