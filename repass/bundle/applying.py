"""A bundle on files or a stream."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

from repass.bundle.given import by_system, for_decoder
from repass.bundle.live import answer_lines
from repass.data.listing import Listing
from repass.data.ranking import first_choices
from repass.passes.chain import ENOUGH, Chain
from repass.passes.inputs import InputFiles, Listings
from repass.passes.runtime import SOLE
from repass.workers.requests import Requests
from repass.workers.spread import spread


def apply(
    fitted: Chain, given: InputFiles, live: bool, firsts: bool, requests: Requests | None = None
) -> Iterator[Listing]:
    """The input is cut as a pipeline would cut it, wherever that could change the output.

    `live` answers each segment as soon as it has come. `firsts` keeps only its best hypothesis.
    """
    if live:
        yield from map(_start(fitted, firsts, requests), given.live())
        return
    whole = fitted.needs_whole_list or (fitted.reads_neighbours and not given.is_large())
    shards = iter([given.whole()]) if whole else given.shards()
    # One shard is split among the workers. With a server, this process must limit the requests.
    if len(begun := list(islice(shards, 2))) == 1 or fitted.servers:
        yield from map(_start(fitted, firsts, requests, parallel=True), chain(begun, shards))
    else:
        yield from spread(partial(_start, fitted, firsts), chain(begun, shards))


def apply_to_lines(
    fitted: Chain, given: InputFiles, firsts: bool, requests: Requests
) -> Iterator[Listing]:
    """Answer each line of one pipe, and go on after a bad line."""
    work = _start(fitted, firsts, requests)
    format = given.format or given.expected.get(SOLE) or ("text" if given.decoded else None)
    needs_columns = any(
        own.columns or (system != SOLE and own.reads == "list")
        for system, own in fitted.inputs.items()
    )
    return answer_lines(lambda line: work({SOLE: line}), given.files[SOLE], format, needs_columns)


def _start(
    fitted: Chain, firsts: bool, requests: Requests | None = None, parallel: bool = False
) -> Callable[[Listings], Listing]:
    loaded = fitted.loaded(parallel, requests)

    def work(shard: Listings) -> Listing:
        lists = {system: listing.nbest for system, listing in shard.items()}
        if SOLE in lists:
            lists = dict(by_system(lists[SOLE], fitted.inputs))
        lists = {
            s: for_decoder(n) if fitted.inputs[s].reads == "text" else n for s, n in lists.items()
        }
        first, runtime = next(iter(shard.values())), loaded.apart()
        output = fitted.transform(lists, runtime)
        if first.start == 0 and len(output) >= ENOUGH:
            runtime.report_figures()
        output = first_choices(output).in_words() if firsts else output
        return Listing(output, first.references, start=first.start)

    return work
