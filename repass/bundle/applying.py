"""A bundle on files or a stream."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial

from repass.bundle.given import by_system, for_decoder
from repass.data.listing import Listing
from repass.data.ranking import first_choices
from repass.features.rates import scoring_piece
from repass.features.sharded import Sharded
from repass.passes.chain import Chain
from repass.passes.course import ALONE
from repass.passes.inputs import InputFiles, Listings
from repass.passes.running import Loaded, MakeScoring, Runner
from repass.workers.spread import spread

Task = tuple[int, Listings]  # a shard, with its number


def apply(chain: Chain, given: InputFiles, live: bool, firsts: bool) -> Iterator[Listing]:
    """The input is cut as a pipeline would cut it, wherever that could change the output.

    `live` answers each segment as soon as it has come. `firsts` keeps only its best hypothesis.
    """
    if live:
        yield from map(_start(chain, firsts, alike=True), enumerate(given.live()))
    elif chain.needs_whole_list or (chain.by_batch and not given.is_large()):
        yield _start(chain, firsts, Sharded)((0, given.whole()))
    else:
        yield from spread(partial(_start, chain, firsts), enumerate(given.shards()))


def _start(
    chain: Chain, firsts: bool, scoring: MakeScoring = Loaded, alike: bool = False
) -> Callable[[Task], Listing]:
    runner = Runner(chain, scoring)

    def work(task: Task) -> Listing:
        number, shard = task
        lists = {system: listing.nbest for system, listing in shard.items()}
        if ALONE in lists:
            lists = dict(by_system(lists[ALONE], chain.inputs))
        lists = {
            s: for_decoder(n) if chain.inputs[s].reads == "text" else n for s, n in lists.items()
        }
        first = next(iter(shard.values()))
        with scoring_piece() if number else nullcontext():  # unknown words are spoken of once
            output = runner.run(lists, alike, first.start)
        output = first_choices(output).in_words() if firsts else output
        return Listing(output, first.references, start=first.start)

    return work
