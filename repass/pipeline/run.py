"""Running a pipeline: check everything cheap first, fit each pass, then write the results."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from repass import __version__
from repass.data.files import write_lines
from repass.data.language import Language
from repass.errors import log, some
from repass.messages import collected_warnings
from repass.metrics.inputs import reference_language
from repass.passes.base import Fitted, Pass, Sets
from repass.passes.component import Component, files_of
from repass.passes.fitting import Fitting
from repass.passes.inputs import InputFiles
from repass.passes.scoring import needs_of
from repass.pipeline.analysis import Analysis
from repass.pipeline.cache.runtime import CachedRuntime
from repass.pipeline.evaluation import Evaluation, Notes
from repass.pipeline.exporting import chain_of, write_export_plan
from repass.pipeline.leakage import check_training
from repass.pipeline.loading import Pipeline
from repass.pipeline.outputs import write_output
from repass.pipeline.plan import depth_to_write, plan_metrics, plan_passes
from repass.pipeline.records import pass_record
from repass.pipeline.sets import DataSet, find_sets, read_sets
from repass.pipeline.workfolder import PAGE, PIPELINE, RESULTS, WorkFolder, patterns_of_run
from repass.plugins import usage
from repass.plugins.environment import without_secrets
from repass.report.advice import advise
from repass.report.paths import without_paths
from repass.report.table import describe_tuning

RESULTS_VERSION = 1


def run_pipeline(pipeline: Pipeline, work: Path, toml: str | None = None) -> dict[str, Any]:
    """Fill the work folder, and give the results. `toml` is a pipeline file to leave there."""
    usage.unload()
    with collected_warnings() as warnings:
        passes = plan_passes(pipeline)
        metrics = plan_metrics(pipeline, passes)
        files = find_sets(pipeline, passes)
        patterns = patterns_of_run(files, len(passes)) + [PIPELINE] * (toml is not None)
        folder, runtime = WorkFolder(work, patterns), CachedRuntime(work)
        with folder.taken(_inputs(pipeline, passes, files)), closing(runtime):
            if toml is not None:
                folder.write_pipeline(toml)
            tuned_on = list(dict.fromkeys(each.tune.on for each in passes if each.tune))
            sets = read_sets(files, tuned_on, partial(_can_stream, passes, metrics, runtime))
            return _Run(pipeline, sets, tuned_on, runtime).fill(folder, warnings)


def _inputs(
    pipeline: Pipeline, passes: Sequence[Pass], files: Mapping[str, InputFiles]
) -> list[Path]:
    parts = [part for each in passes for part in (*each.components, *each.features)]
    named = [pipeline.path, *(each.weights for each in passes)]
    paths = [path for given in files.values() for path in given.paths()]
    return [
        *paths,
        *(f for p in parts for f in files_of(p)),
        *(f for f in named if isinstance(f, Path)),
    ]


def _can_stream(
    passes: Sequence[Pass], metrics: Sequence[Component], runtime: CachedRuntime, name: str
) -> bool:
    features = [part for each in passes for part in each.features if not part.trainer]
    wanting = [f.label for f in features if f.by_set or needs_of(f, runtime).sees_others]
    for each in (each for each in passes if each.kind in ("pass", "corrector", "decoder")):
        (own,) = each.components
        built_later = own.trainer or own.borrowed
        if not built_later and runtime.traits(each.fitted.task, own).needs.whole_list:
            wanting.append(own.label)
    wanting += [metric.name for each in metrics if (metric := each.make()).needs_whole_set]
    if wanting:
        log.info("'%s' is large, but is held whole for the sake of %s.", name, some(wanting))
    return not wanting


class _Run:
    def __init__(
        self,
        pipeline: Pipeline,
        sets: Mapping[str, DataSet],
        tuned_on: Sequence[str],
        runtime: CachedRuntime,
    ) -> None:
        self._pipeline, self._runtime = pipeline, runtime
        self._sets, self._tuned_on = sets, tuned_on
        with pipeline.at("language"):
            given = Language.of(code) if (code := pipeline.file.language) else None
        scored = [name for name in (*tuned_on, *sets) if sets[name].references]
        of_references = (
            reference_language(sets[scored[0]].references or (), given) if scored else given
        )
        self._plans = plan_passes(pipeline, of_references)
        self._metrics = plan_metrics(pipeline, self._plans, of_references)
        for metric in (*self._metrics, *(each.tune.metric for each in self._plans if each.tune)):
            metric.make()  # refuses values that are out of range
        fitting = Fitting(
            self._plans,
            {name: dataset.lists for name, dataset in sets.items()},
            {name: sets[name].references or () for name in tuned_on},
            runtime,
            # A test set's references only score its output, so they cannot choose its language.
            language=of_references if tuned_on else given,
            metric=next(iter(self._metrics), None),
            pipeline=pipeline.path,
            files={name: dataset.files for name, dataset in sets.items()},
        )
        self._fitting, self._leaks = fitting.prepared()

    def fill(self, folder: WorkFolder, warnings: list[str]) -> dict[str, Any]:
        pipeline, runtime, draft = self._pipeline, self._runtime, folder.draft
        passes, states, notes, records = self._fit()
        evaluation = Evaluation(
            self._sets, self._tuned_on, self._metrics, passes, states, notes, runtime
        )
        results: dict[str, Any] = {
            "version": RESULTS_VERSION,
            "repass": __version__,
            "sets": evaluation.results(),
        }
        results |= {"passes": records, "warnings": warnings}
        chain = chain_of(
            pipeline, self._sets, self._fitting.sample, passes, states, notes, self._leaks
        )
        depth = depth_to_write(pipeline, self._plans)
        for name, record in results["sets"].items():
            write_output(name, evaluation, chain, depth, draft / "output" / name, record)
        analysis = Analysis(evaluation, self._plans, passes, notes)
        advise(analysis.trace, results)
        results["warnings"] = without_secrets(warnings, pipeline.secrets)
        results = dict(without_paths(results, pipeline.root))
        analysis.write_page(
            results, pipeline.file.ablation, pipeline.root, draft / PAGE, folder.path
        )
        sample = self._sets[self._fitting.sample]
        write_export_plan(chain, runtime, draft, sample.given, pipeline.secrets)
        write_lines(draft / RESULTS, [json.dumps(results, ensure_ascii=False, indent=2)])
        with folder.publishing():
            for number, fitted in enumerate(passes, 1):
                fitted.write_weights(folder.path / "weights" / str(number), runtime)
        return results

    def _fit(self) -> tuple[list[Fitted], list[Sets], list[Notes], list[dict[str, Any]]]:
        """The fitted passes, the lists before and after each, and each one's notes and record."""
        fitting, runtime = self._fitting, self._runtime
        overlaps = check_training(self._plans, self._sets, self._tuned_on, runtime)
        fitting.check(partial(self._pipeline.at, "passes"))
        runtime.costs.clear()
        passes, states, notes, records = [], [fitting.sets], list[Notes](), []
        runtime.notes = {}
        for plan, fit in zip(self._plans, fitting.run(), strict=True):
            passes.append(fit.fitted)
            states.append(fit.outputs)
            records.append(pass_record(plan, fit, runtime, overlaps))
            notes.append(runtime.notes)
            runtime.notes = {}
            runtime.release(fit.fitted.components if fit.fitted.chooses else ())
            for own in (fit.record, *fit.record.get("systems", {}).values()):
                if own.get("tuning"):
                    log.info("%s", describe_tuning(own["tuning"]))
        return passes, states, notes, records
