"""`repass info`, `convert` and `rerank`. Slow imports are left to the command that needs them."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from repass.cli.inputs import NO_REFERENCES, in_language, list_input, locator
from repass.data.detection import AUTO
from repass.data.files import PathLike, read_text, write_lines
from repass.data.filters import top
from repass.data.language import UNKNOWN
from repass.data.lattice.paths import relisted
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts, eligible, ranked
from repass.data.reading import check_one_standard_input, output_format, read_listing
from repass.data.shards import read_shards, write_shards
from repass.data.streaming.cutting import rereadable
from repass.data.subwords import Subwords
from repass.data.weights import Weights, parse_weights, read_weights
from repass.errors import RepassError, log, printable
from repass.plugins.options import require


def info_command(arguments: Namespace) -> None:
    from repass.metrics.resolve import make_metric
    from repass.report.forms import likely_metric, warn_of_unlike_forms
    from repass.report.summary import describe, summarise

    listing = read_listing(**list_input(arguments))
    if (language := arguments.language or listing.nbest.language.code) != UNKNOWN:
        listing = in_language(listing, language)
    nbest, references, metric = listing.nbest, listing.references, None
    if references is not None:
        name = arguments.metric or likely_metric(nbest, references)
        metric = make_metric(name, arguments.tokenize, arguments.language, locator(arguments))
        warn_of_unlike_forms("The list", metric, best_texts(nbest), references, nbest)
    elif arguments.metric:
        raise RepassError(NO_REFERENCES, arguments.file)
    summary = summarise(listing, metric)
    write_lines("-", [json.dumps(summary) if arguments.json else printable(describe(summary))])


def convert_command(arguments: Namespace) -> None:
    from repass.passes.rescore import Rescore

    original = locator(arguments)(arguments.file)
    format = output_format(arguments.output, arguments.to, first_input=original)
    filters = Rescore(
        top=arguments.top,
        drop_empty=arguments.drop_empty,
        merge_duplicates=arguments.merge_duplicates,
    )
    shards = (
        in_language(each, arguments.language) for each in read_shards(**list_input(arguments))
    )
    if arguments.top:  # of a lattice, that many paths
        shards = (replace(shard, nbest=relisted(shard.nbest, arguments.top)) for shard in shards)
    kept = (replace(shard, nbest=filters.candidates(shard.nbest)) for shard in shards)
    write_shards(kept, arguments.output, format, original)


def rerank_command(arguments: Namespace) -> None:
    original = locator(arguments)(arguments.file)
    format = output_format(arguments.output, arguments.to, "text", original)
    require(arguments.keep >= 1, "--keep must be at least 1.")
    write_shards(_reranked(arguments), arguments.output, format, original)


def _reranked(arguments: Namespace) -> Iterator[Listing]:
    given, weights = list_input(arguments), None
    if file := arguments.weights and rereadable(locator(arguments)(arguments.weights)):
        check_one_standard_input(arguments.file, arguments.weights)
        given["format"] = _with_stored_escapes(arguments.format or AUTO, file)
    for shard in read_shards(**given):
        if file and weights is None:
            weights = read_weights(file, shard.nbest)
        nbest = relisted(shard.nbest, arguments.keep, weights)
        if weights is None:  # the list's own order, but broken scores rank last
            nbest = nbest.take(np.lexsort((~eligible(nbest), nbest.segment_of)))
        else:
            nbest = ranked(_as_tuned(nbest, weights, arguments), weights)
        yield in_language(replace(shard, nbest=top(nbest, arguments.keep)), arguments.language)


def _with_stored_escapes(format: str, weights: PathLike) -> str:
    """Moses' escapes are undone while a list is read, so this is needed before the list is."""
    text = read_text(weights)
    record = parse_weights(text, weights).record if text.lstrip().startswith("{") else {}
    if "escapes=" in format or not isinstance(escapes := record.get("escapes"), bool):
        return format
    return f"{format},escapes={str(escapes).lower()}"


def _as_tuned(nbest: NBest, weights: Weights, arguments: Namespace) -> NBest:
    """The list with the language and subword marks of the dev set, if the weights record them."""
    if not isinstance(form := weights.record.get("form"), dict):
        return nbest
    if isinstance(language := form.get("language"), str):
        nbest = nbest.with_language(language)
    subwords = form.get("subwords")
    if "subwords=" in (arguments.format or "") or subwords not in (None, *get_args(Subwords)):
        return nbest
    if nbest.form.subwords not in (None, subwords):
        log.warning(
            "This list seems to have %s marks. The weights' dev set had none of those, so they "
            "are kept. To merge them, add --from auto,subwords=%s.",
            *(nbest.form.subwords, nbest.form.subwords),
        )
    return replace(nbest, form=replace(nbest.form, subwords=subwords))
