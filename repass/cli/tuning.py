"""`repass tune`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from repass.cli.inputs import NO_REFERENCES, in_language, list_input, locator
from repass.cli.outputs import check_suffix
from repass.data.files import plain_suffix, write_lines
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.data.shards import Shards, open_shards
from repass.data.weights import Weights, read_weights, write_moses_weights, write_weights
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.inputs import reference_language
from repass.metrics.resolve import make_metric
from repass.passes.leaks import leaking_columns, warn_of_leaks
from repass.plugins.builtin import BUILT_IN
from repass.plugins.spec import parse_spec, resolve_spec
from repass.progress import progress
from repass.report.forms import warn_of_unlike_forms
from repass.report.table import describe_tuning
from repass.tuning.dev_set import DevSet
from repass.tuning.numbers import Numbers
from repass.tuning.tune import tune_numbers

_BY_SUFFIX = {".json": "json", ".ini": "moses", ".moses": "moses"}
_OUR_COLUMNS = BUILT_IN["feature"].keys() - {"column", "command"}


def tune_command(arguments: Namespace) -> None:
    suffix = plain_suffix(arguments.output)
    check_suffix(arguments.output, "weights", [suffix] if arguments.to else _BY_SUFFIX)
    locate, fixed = locator(arguments), dict(arguments.fix)
    named = arguments.optimizer
    optimizer = resolve_spec("optimizer", named, locate).make() if named else None
    with open_shards(**list_input(arguments)) as opened:
        if (references := opened.references()) is None:
            raise RepassError(NO_REFERENCES, arguments.file)
        language = reference_language(references, arguments.language).code
        metric = make_metric(arguments.metric, arguments.tokenize, language, locate)
        first = in_language(next(opened.of()), language)
        nbest, reading = first.nbest, _how_it_was_read(first)
        init = arguments.init and read_weights(locate(arguments.init), nbest)
        warn_of_unlike_forms("The list", metric, best_texts(nbest), first.references or (), nbest)
        signature, counting = metric.signature(references), metric.for_set(references)
        # The columns that `repass score` names come from no reference, however well they predict.
        given = [name for name in nbest.features if name not in (*fixed, *_OUR_COLUMNS)]
        if leaks := leaking_columns(nbest, given, DevSet(first.references or (), counting)):
            warn_of_leaks(leaks)
        numbers = Numbers.join(_counted(opened, counting, language))
    del opened, first, nbest, references, counting  # the last of the texts
    weights = tune_numbers(
        *(numbers, metric, optimizer),
        signature=signature,
        init=init,
        fixed=dict.fromkeys(leaks, 0.0) | fixed,
        seed=arguments.seed,
        runs=arguments.runs,
        folds=arguments.folds,
    )
    record = {**weights.record, "dev": Path(arguments.file).name}
    record |= {"optimizer": named} if named else {}
    weights = Weights(weights.numbers, weights.sparse | {*leaks}, record | reading)
    format = arguments.to or _BY_SUFFIX.get(suffix)
    (write_moses_weights if format == "moses" else write_weights)(weights, arguments.output)
    if arguments.output != "-":
        write_lines("-", [describe_tuning(record)])


def _how_it_was_read(listing: Listing) -> dict[str, object]:
    """For the weights' record, so that `rerank` need not guess these of another list."""
    escapes = parse_spec("format", listing.spec or listing.format).options.get("escapes")
    stored: dict[str, object] = {"form": asdict(listing.nbest.form)}
    return stored | ({"escapes": escapes == "true"} if escapes else {})


def _counted(opened: Shards, metric: Metric, language: str) -> Iterator[Numbers]:
    with progress(f"Counting {metric.name}", opened.segments) as bar:
        for shard in opened.of():
            nbest = shard.nbest.with_language(language)
            yield Numbers.of(nbest, metric.counts(nbest, shard.references or ()))
            bar.advance(len(nbest))
