"""`repass score`."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.reading import output_format
from repass.data.shards import open_shards, write_shards
from repass.errors import RepassError, log, some
from repass.plugins.spec import parse_spec
from repass.progress import progress


def score_command(arguments: Namespace) -> None:
    from repass.features.apply import check_new
    from repass.features.sharded import Sharded
    from repass.passes.inputs import LARGE
    from repass.pipeline.parts import plan_feature

    format = output_format(arguments.output, arguments.to)
    if format in ("text", "kaldi", "trn", "ctm"):
        raise RepassError(
            "this format holds no scores. Use .jsonl, .nbest or .tsv.", arguments.output
        )
    plans = [plan_feature(parse_spec("feature", text)) for text in arguments.feature]
    if trained := next((plan for plan in plans if plan.trainer), None):
        raise RepassError(f"`score` trains nothing. Run `repass train {trained.use}` first.")
    features = [Sharded(plan.plugin, plan.label) for plan in plans]
    whole = [feature.label for feature in features if feature.needs.whole_list]
    with open_shards(arguments.file, arguments.format, source=arguments.source) as opened:
        shards = iter([opened.whole()]) if whole else opened.of()
        first = next(shards)
        if whole and len(first.nbest.texts) > LARGE:
            log.info("The whole list is held in memory, as %s must see all of it.", some(whole))
        for at, feature in enumerate(features):
            check_new(feature.label, [*first.nbest.features, *(f.label for f in features[:at])])
            feature.check(first.nbest)
        shards = chain(iter([first]), shards)
        del first
        for plan, feature in zip(plans, features, strict=True):
            shards = _changed(shards, partial(feature.added_to, name=plan.name))
        title = f"Scoring with {some(feature.label for feature in features)}"
        write_shards(_shown(shards, title, opened.segments), arguments.output, format)


def _changed(
    shards: Iterable[Listing], change: Callable[[Iterable[NBest]], Iterable[NBest]]
) -> Iterator[Listing]:
    """`change` gives a list for each that it takes, and may take a few ahead."""
    waiting: deque[Listing] = deque()

    def lists() -> Iterator[NBest]:
        for shard in shards:
            waiting.append(shard)
            yield shard.nbest

    for nbest in change(lists()):
        yield replace(waiting.popleft(), nbest=nbest)


def _shown(shards: Iterable[Listing], title: str, segments: int) -> Iterator[Listing]:
    with progress(title, segments) as bar:
        for shard in shards:
            yield shard
            bar.advance(len(shard.nbest))
