"""The commands that do one step each. Each imports only what it uses."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from repass.data.files import check_writable, write_lines
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.data.reading import output_format, read_listing
from repass.data.shards import open_shards, read_shards, write_shards
from repass.data.weights import read_weights, write_moses_weights, write_weights
from repass.errors import RepassError, printable
from repass.metrics.resolve import make_metric
from repass.plugins.spec import resolve_spec
from repass.progress import progress

_NO_REFERENCES = "the list holds no references. Give them with --ref."


def info_command(arguments: Namespace) -> None:
    from repass.report.forms import likely_metric, warn_of_unlike_forms
    from repass.report.summary import describe, summarise

    listing = read_listing(arguments.file, arguments.format, references=arguments.ref)
    metric = None
    if listing.references is not None:
        name = arguments.metric or likely_metric(listing.nbest, listing.references)
        metric = make_metric(name, arguments.tokenize)
        warn_of_unlike_forms("The list", metric, best_texts(listing.nbest), listing.references)
    elif arguments.metric:
        raise RepassError(_NO_REFERENCES, arguments.file)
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
    shards = read_shards(
        arguments.file, arguments.format, references=arguments.ref, source=arguments.source
    )
    kept = (replace(shard, nbest=filters.candidates(shard.nbest)) for shard in shards)
    write_shards(kept, arguments.output, format)


def _shown(shards: Iterable[Listing], title: str, segments: int) -> Iterator[Listing]:
    with progress(title, segments) as bar:
        for shard in shards:
            yield shard
            bar.advance(len(shard.nbest))


def tune_command(arguments: Namespace) -> None:
    from repass.report.forms import warn_of_unlike_forms
    from repass.report.table import describe_tuning
    from repass.tuning.numbers import Numbers
    from repass.tuning.tune import tune_numbers

    check_writable(arguments.output)
    metric = make_metric(arguments.metric, arguments.tokenize)
    optimizer = resolve_spec("optimizer", arguments.optimizer).make()
    with open_shards(arguments.file, arguments.format, references=arguments.ref) as opened:
        if (references := opened.references()) is None:
            raise RepassError(_NO_REFERENCES, arguments.file)
        first = next(opened.of())
        init = arguments.init and read_weights(arguments.init, first.nbest)
        warn_of_unlike_forms("The list", metric, best_texts(first.nbest), first.references or ())
        signature, counting = metric.signature(references), metric.for_set(references)
        numbers = Numbers.join(
            Numbers.of(shard.nbest, counting.counts(shard.nbest, shard.references or ()))
            for shard in _shown(opened.of(), f"Counting {metric.name}", opened.segments)
        )
    del opened, first, references, counting  # the last of the texts
    weights = tune_numbers(
        *(numbers, metric, optimizer),
        signature=signature,
        init=init,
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
    def chosen() -> Iterator[str]:
        weights = None
        for shard in read_shards(arguments.file, arguments.format):
            if arguments.weights and weights is None:
                weights = read_weights(arguments.weights, shard.nbest)
            yield from best_texts(shard.nbest, weights)

    check_writable(arguments.output)
    write_lines(arguments.output, chosen())


def _print(text: str) -> None:
    write_lines("-", [text])
