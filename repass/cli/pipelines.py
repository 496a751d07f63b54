"""The commands that run a whole pipeline."""

import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from repass.data.files import matching, with_encoding
from repass.data.judged import split_tables
from repass.data.reading import read_listing
from repass.demo import copy_demo
from repass.demo.changes import describe_changes
from repass.errors import RepassError, log, printable
from repass.metrics.resolve import with_tokenizer
from repass.pipeline.loading import Pipeline, as_toml
from repass.pipeline.run import run_pipeline
from repass.plugins.environment import without_secrets
from repass.plugins.spec import parse_spec
from repass.report.forms import likely_metric
from repass.report.table import results_table
from repass.terms import split_terms


def demo_command(arguments: Namespace) -> None:
    pipeline = copy_demo(arguments.folder)
    log.info("These are a real recogniser's lists, but the speech was synthetic, with added noise.")
    _run(Pipeline(pipeline), arguments.folder)
    if changes := describe_changes(arguments.folder):
        print(f"\n{printable(changes)}\n", flush=True)
    log.info("Next: edit %s, then `repass run %s --work %s`", pipeline, pipeline, arguments.folder)


def run_command(arguments: Namespace) -> None:
    settings = {"encoding": arguments.encoding, "language": arguments.language}
    _run(Pipeline(arguments.pipeline, dict(arguments.var), settings), arguments.work)


def rescore_command(arguments: Namespace) -> None:
    fixed = dict(arguments.fix)
    if len({value is None for value in fixed.values()}) > 1:
        raise RepassError("give every --fix a value, or none of them.")
    tuning = _tuning(arguments) | {"fix": list(fixed) if None in fixed.values() else fixed}
    step = {"use": "rescore", "features": arguments.feature, "weights": arguments.init}
    _run_passes(arguments, arguments.metric, _sets(arguments, "nbest"), step | {"tune": tuning})


def combine_command(arguments: Namespace) -> None:
    if arguments.dev_ref and not arguments.dev:
        raise RepassError("--dev-ref needs --dev: the same systems' output for those references.")
    if arguments.dev and isinstance(_weights(arguments.weights), str):
        raise RepassError("give --dev to tune weights, or --weights to use earlier ones; not both.")
    sets = _sets(arguments, "systems")
    terms, sets["test"]["terms"] = split_terms(arguments.terms)
    step = {
        "use": "combine",
        "methods": arguments.method,
        "lm": arguments.lm,
        "checks": arguments.checks,
        "terms": terms,
        "alone": arguments.alone,
        "features": arguments.feature,
        "weights": _weights(arguments.weights),
        "tune": _tuning(arguments) if arguments.dev else None,
    }
    metric = arguments.metric or _likely_metric(arguments, [*arguments.test, *arguments.dev])
    steps = [step]
    if llm := _llm(arguments):  # it reads all the systems' lines, and writes one more
        steps.append(llm | {"terms": terms, "tune": step["tune"]})
    _run_passes(arguments, metric, sets, *steps)


def correct_command(arguments: Namespace) -> None:
    if not arguments.dev and (arguments.dev_ref or arguments.dev_terms or arguments.feature):
        raise RepassError("--dev-ref, --dev-terms and --feature need --dev, the output to tune on.")
    sets = _sets(arguments, "nbest")
    terms, sets["test"]["terms"] = split_terms(arguments.terms)
    if arguments.dev:
        sets["dev"]["terms"] = arguments.dev_terms
    steps = []
    if arguments.train:
        use = "correct-seq2seq" if arguments.train_model else "correct-edits"
        training = {"train": arguments.train, "ref": arguments.train_ref}
        steps.append({"use": use, **training, "pretrained": arguments.train_model})
    elif arguments.train_ref or arguments.train_model:
        raise RepassError("--train-ref and --train-model need --train, the output to learn from.")
    if llm := _llm(arguments):
        steps.append(llm | {"terms": terms})
    for_terms = [use for use in arguments.corrector if arguments.terms and _lacks_terms(use)]
    steps += [{"use": use} for use in arguments.corrector if use not in for_terms]
    if arguments.terms or not steps:  # last, so that nothing undoes it
        steps += [{"use": use, "terms": terms} for use in for_terms or ["correct-terms"]]
    tuning = {"features": arguments.feature, "tune": _tuning(arguments) if arguments.dev else None}
    metric = arguments.metric or _likely_metric(arguments, [arguments.test])
    _run_passes(arguments, metric, sets, *(step | tuning for step in steps))


def _lacks_terms(corrector: str) -> bool:
    """As `correct-terms,boost=1` does, which then gives the options for `--terms`."""
    spec = parse_spec("corrector", corrector)
    return spec.use == "correct-terms" and "terms" not in spec.options


def _sets(arguments: Namespace, key: str) -> dict[str, dict[str, Any]]:
    """The tables of dev, if it is given, and of test. `key` is `nbest` or `systems`."""
    dev = {key: arguments.dev, "ref": arguments.dev_ref, "source": arguments.dev_source}
    test = {key: arguments.test, "ref": arguments.ref, "source": arguments.source}
    return {"dev": dev, "test": test} if arguments.dev else {"test": test}


def _llm(arguments: Namespace) -> dict[str, Any]:
    """The table of its pass, or an empty one."""
    if not (arguments.llm or arguments.llm_url or arguments.llm_prompt):
        return {}
    if not (arguments.llm and arguments.llm_url):
        raise RepassError("a language model needs both --llm MODEL and --llm-url URL.")
    options = parse_spec("corrector", f"correct-llm,model={arguments.llm}").options
    given = {"url": arguments.llm_url, "prompt": arguments.llm_prompt}
    return {"use": "correct-llm", **options, **_given(given)}


def _weights(given: str | None) -> str | dict[str, float] | None:
    """A file, or a table such as `a=2,b=1`."""
    if given is None or "=" not in given or Path(given).exists():
        return given
    pairs = [item.strip().rpartition("=") for item in given.split(",")]
    try:
        return {name: float(number) for name, _, number in pairs}
    except ValueError:
        cause = f"--weights {given}: this is no file, nor a table such as a=2,b=1."
        raise RepassError(cause) from None


def _likely_metric(arguments: Namespace, names: Sequence[str]) -> str | None:
    if not (arguments.dev or arguments.ref):
        return None
    given = [file for name in arguments.dev_ref or arguments.ref for file in matching(Path(name))]
    if split_tables([with_encoding(file, arguments.encoding) for file in given])[1]:
        log.info("The metric is human, since there is a table of scores. Higher is better.")
        return "human"
    files = [file for name in names for file in matching(Path(name))]
    if not (first := next((file for file in files if file.is_file() or file.is_dir()), None)):
        raise RepassError("give --metric, since there is no system's file to judge the task by.")
    metric = likely_metric(
        read_listing(with_encoding(first, arguments.encoding), arguments.format).nbest
    )
    log.info(
        "The metric is %s, judging by the look of %s. --metric chooses another.", metric, first
    )
    return metric


def _tuning(arguments: Namespace) -> dict[str, Any]:
    folds = arguments.folds or None
    return {"on": "dev", "optimizer": arguments.optimizer, "runs": arguments.runs, "folds": folds}


def _run_passes(
    arguments: Namespace, metric: str | None, sets: Mapping[str, Any], *passes: Mapping[str, Any]
) -> None:
    """The work folder also gets these tables as a file, for users to copy and extend."""
    tables = {
        "seed": arguments.seed,
        "encoding": arguments.encoding,
        "language": arguments.language,
        "keep": arguments.keep,
        "metric": metric and with_tokenizer(metric, arguments.tokenize),
        "sets": {name: table | {"format": arguments.format} for name, table in sets.items()},
    }
    tables = _given(tables) | {"passes": [*map(_given, passes)]}
    here, folder = Path.cwd().resolve(), arguments.work.resolve()
    root = os.path.relpath(here, folder) if folder.is_relative_to(here) else str(here)
    toml = as_toml(without_secrets({"root": root, **tables}, {}))
    _run(Pipeline(tables), arguments.work, toml)


def _given(table: Mapping[str, Any]) -> dict[str, Any]:
    """Without the flags that were left out."""
    inner = {key: _given(v) if isinstance(v, dict) else v for key, v in table.items()}
    given = {key: value for key, value in inner.items() if value not in (None, [], (), {})}
    return {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}


def _run(pipeline: Pipeline, work: Path, toml: str | None = None) -> None:
    results = run_pipeline(pipeline, work, toml)
    log.info("The output is in %s, and the report in %s\n", work / "output", work / "report.html")
    print(printable(results_table(results)), flush=True)
