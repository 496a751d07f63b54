"""The commands that do one step each. Each imports only what it uses."""

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from repass.data.files import check_writable, write_lines
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.data.reading import output_format, read_listing, write_listing
from repass.data.references import References
from repass.data.weights import read_weights, write_moses_weights, write_weights
from repass.errors import RepassError, printable
from repass.metrics.resolve import make_metric
from repass.plugins.spec import parse_spec, resolve_spec
from repass.progress import progress


def info_command(arguments: Namespace) -> None:
    from repass.data.pooling import looks_spoken
    from repass.report.summary import describe, summarise

    listing = read_listing(arguments.file, arguments.format, references=arguments.ref)
    metric = None
    if listing.references is not None:
        likely = "wer" if looks_spoken(listing.nbest) else "bleu"
        metric = make_metric(arguments.metric or likely, arguments.tokenize)
    elif arguments.metric:
        raise RepassError("the list holds no references. Give them with --ref.", arguments.file)
    summary = summarise(listing, metric)
    _print(json.dumps(summary) if arguments.json else printable(describe(summary)))


def convert_command(arguments: Namespace) -> None:
    from repass.passes.rescore import Rescore

    format = output_format(arguments.output, arguments.to)
    filters = Rescore(
        top=arguments.top,
        drop_empty=arguments.drop_empty,
        merge_duplicates=arguments.merge_duplicates,
    )
    listing = read_listing(
        arguments.file, arguments.format, references=arguments.ref, source=arguments.source
    )
    write_listing(
        replace(listing, nbest=filters.candidates([listing.nbest])), arguments.output, format
    )


def score_command(arguments: Namespace) -> None:
    from repass.features import apply
    from repass.pipeline.parts import plan_feature

    format = output_format(arguments.output, arguments.to)
    if format in ("text", "kaldi", "trn", "ctm"):
        raise RepassError(
            "this format holds no scores. Use .jsonl, .nbest or .tsv.", arguments.output
        )
    plans = [plan_feature(parse_spec("feature", text)) for text in arguments.feature]
    if trained := next((plan for plan in plans if plan.trainer), None):
        raise RepassError(f"`score` trains nothing. Run `repass train {trained.use}` first.")
    listing = read_listing(arguments.file, arguments.format, source=arguments.source)
    nbest = scored = listing.nbest
    features = [apply.build_feature(plan.plugin) for plan in plans]
    for at, (plan, feature) in enumerate(zip(plans, features, strict=True)):
        apply.check_new(plan.label, [*nbest.features, *(other.label for other in plans[:at])])
        apply.check_needs(feature, plan.label, nbest)
    for plan, feature in zip(plans, features, strict=True):
        with progress(f"Scoring with {plan.label}"):
            columns = apply.score_columns(feature, plan.label, nbest)
        scored = apply.add_columns(scored, apply.name_columns(columns, plan.name))
    write_listing(replace(listing, nbest=scored), arguments.output, format)


def tune_command(arguments: Namespace) -> None:
    from repass.report.table import describe_tuning
    from repass.tuning.tune import tune

    check_writable(arguments.output)
    metric = make_metric(arguments.metric, arguments.tokenize)
    optimizer = resolve_spec("optimizer", parse_spec("optimizer", arguments.optimizer)).make()
    listing, references = _with_references(arguments)
    weights = tune(
        *(listing.nbest, references, metric, optimizer),
        init=read_weights(arguments.init, listing.nbest) if arguments.init else None,
        fixed=dict(arguments.fix),
        seed=arguments.seed,
        runs=arguments.runs,
        folds=arguments.folds,
    )
    record = {**weights.record, "optimizer": arguments.optimizer, "dev": Path(arguments.file).name}
    write = write_moses_weights if arguments.to == "moses" else write_weights
    write(replace(weights, record=record), arguments.output)
    if arguments.output != "-":
        _print(describe_tuning(record))


def rerank_command(arguments: Namespace) -> None:
    nbest = read_listing(arguments.file, arguments.format).nbest
    weights = read_weights(arguments.weights, nbest) if arguments.weights else None
    write_lines("-", best_texts(nbest, weights))


def _with_references(arguments: Namespace) -> tuple[Listing, References]:
    listing = read_listing(arguments.file, arguments.format, references=arguments.ref)
    if listing.references is None:
        raise RepassError("the list holds no references. Give them with --ref.", arguments.file)
    return listing, listing.references


def _print(text: str) -> None:
    write_lines("-", [text])
