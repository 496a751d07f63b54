"""`repass score`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from repass.cli.inputs import list_input, locator
from repass.data.listing import Listing
from repass.data.reading import output_format
from repass.data.shards import open_shards, write_shards
from repass.errors import RepassError, log, some
from repass.features.apply import check_new
from repass.passes.component import Resolver
from repass.passes.inputs import LARGE
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features, check_feature, needs_of
from repass.plugins.builtin import BUILT_IN
from repass.progress import progress
from repass.workers.requests import Requests


def score_command(arguments: Namespace) -> None:
    format = output_format(arguments.output, arguments.to)
    if format.partition(",")[0] in BUILT_IN["format"].keys() - {"jsonl", "moses", "tsv", "csv"}:
        cause = "this format holds no scores. Use .jsonl, .nbest or .tsv."
        raise RepassError(cause, arguments.output)
    features = [Resolver(locator(arguments)).feature(text) for text in arguments.feature]
    if trained := next((each for each in features if each.trainer), None):
        raise RepassError(f"`score` trains nothing. Run `repass train {trained.use}` first.")
    with closing(Runtime(parallel=True, requests=Requests.beside(arguments.output))) as runtime:
        whole = [each.label for each in features if needs_of(each, runtime).whole_list]
        with open_shards(**list_input(arguments)) as opened:
            shards = iter([opened.whole()]) if whole else opened.of()
            first = next(shards)
            if whole and len(first.nbest.texts) > LARGE:
                log.info("The whole list is held in memory, as %s must see all of it.", some(whole))
            for at, each in enumerate(features):
                check_new(each.label, [*first.nbest.features, *(f.label for f in features[:at])])
                check_feature(each, first.nbest, runtime)
            language = arguments.language or first.nbest.language

            def scored(shards: Iterable[Listing]) -> Iterator[Listing]:
                with progress("Scoring", opened.segments) as bar:
                    for shard in shards:
                        nbest = add_features(features, shard.nbest.with_language(language), runtime)
                        yield replace(shard, nbest=nbest)
                        bar.advance(len(nbest))

            shards = chain(iter([first]), shards)
            del first
            write_shards(scored(shards), arguments.output, format)
        runtime.report_figures()
