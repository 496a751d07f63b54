"""The commands that run a whole pipeline."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from repass.data.files import matching
from repass.data.reading import read_listing
from repass.demo import copy_demo
from repass.errors import RepassError, log, printable
from repass.metrics.resolve import with_tokenizer
from repass.pipeline.run import run_pipeline
from repass.pipeline.shortcut import write_pipeline
from repass.pipeline.workfolder import working_in
from repass.report.forms import likely_metric
from repass.report.table import results_table


def demo_command(arguments: Namespace) -> None:
    pipeline = copy_demo(arguments.folder)
    log.info("These are a real recogniser's lists, but the speech was synthetic, with added noise.")
    _run(pipeline, arguments.folder, {})
    log.info("Next: edit %s, then `repass run %s --work %s`", pipeline, pipeline, arguments.folder)


def run_command(arguments: Namespace) -> None:
    _run(arguments.pipeline, arguments.work, dict(arguments.var))


def rescore_command(arguments: Namespace) -> None:
    sets = {
        "dev": {"nbest": arguments.dev, "ref": arguments.dev_ref, "source": arguments.dev_source},
        "test": {"nbest": arguments.test, "ref": arguments.ref, "source": arguments.source},
    }
    fixed = dict(arguments.fix)
    if len({value is None for value in fixed.values()}) > 1:
        raise RepassError("give every --fix a value, or none of them.")
    tuning = _tuning(arguments) | {"fix": list(fixed) if None in fixed.values() else fixed}
    step = {"use": "rescore", "features": arguments.feature, "weights": arguments.init}
    _write_and_run(arguments, arguments.metric, sets, step | {"tune": tuning})


def combine_command(arguments: Namespace) -> None:
    if arguments.dev_ref and not arguments.dev:
        raise RepassError("--dev-ref needs --dev: the same systems' output for those references.")
    if arguments.dev and arguments.weights:
        raise RepassError("give --dev to tune weights, or --weights to use earlier ones; not both.")
    sets = {
        "dev": {"systems": arguments.dev, "ref": arguments.dev_ref, "source": arguments.dev_source},
        "test": {"systems": arguments.test, "ref": arguments.ref, "source": arguments.source},
    }
    step = {
        "use": "combine",
        "methods": arguments.method,
        "lm": arguments.lm,
        "alone": arguments.alone,
        "features": arguments.feature,
        "weights": arguments.weights,
        "tune": _tuning(arguments) if arguments.dev else None,
    }
    metric = arguments.metric or _likely_metric(arguments)
    _write_and_run(arguments, metric, {n: s for n, s in sets.items() if s["systems"]}, step)


def _likely_metric(arguments: Namespace) -> str | None:
    if not (arguments.dev or arguments.ref):
        return None
    files = [file for name in (*arguments.test, *arguments.dev) for file in matching(Path(name))]
    if not (first := next((file for file in files if file.is_file()), None)):
        raise RepassError("give --metric, since there is no system's file to judge the task by.")
    metric = likely_metric(read_listing(first, arguments.format).nbest)
    log.info(
        "The metric is %s, judging by the look of %s. --metric chooses another.", metric, first
    )
    return metric


def _tuning(arguments: Namespace) -> dict[str, Any]:
    given = {
        "optimizer": arguments.optimizer,
        "runs": arguments.runs,
        "folds": arguments.folds or None,
    }
    return {"on": "dev", **given}


def _write_and_run(
    arguments: Namespace, metric: str | None, sets: Mapping[str, Any], step: Mapping[str, Any]
) -> None:
    pipeline = arguments.work / "pipeline.toml"
    top = {
        "seed": arguments.seed,
        "encoding": arguments.encoding,
        "keep": getattr(arguments, "keep", None),
        "metric": metric and with_tokenizer(metric, arguments.tokenize),
    }
    sets = {name: table | {"format": arguments.format} for name, table in sets.items()}
    with working_in(arguments.work):  # or this could replace the file of a run that is going on
        write_pipeline(pipeline, top, sets, step)
        _run(pipeline, arguments.work, {})


def _run(pipeline: Path, work: Path, variables: Mapping[str, str]) -> None:
    results = run_pipeline(pipeline, work, variables)
    log.info("The output is in %s, and the report in %s\n", work / "output", work / "report.html")
    print(printable(results_table(results)), flush=True)
