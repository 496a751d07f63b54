"""A set too large to hold. Its first shard goes through the run, and the rest through its chain."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain as chained
from pathlib import Path
from typing import IO

from repass.data.files import write_bytes
from repass.errors import RepassError, log
from repass.features.rates import scoring_piece
from repass.passes.chain import Chain
from repass.passes.course import ALONE, Course, Systems, follow
from repass.passes.inputs import InputFiles, Listings
from repass.passes.running import Runner
from repass.pipeline.cache import Cache, Entry
from repass.pipeline.keys import code_of, digest, files_named
from repass.pipeline.outputs import output_lines
from repass.pipeline.sets import DataSet
from repass.plugins.options import Plugin
from repass.progress import progress
from repass.report.tally import Tally, count_shard
from repass.workers.spread import spread


@dataclass(frozen=True)
class Wanted:
    """What is asked of every shard."""

    metrics: Sequence[Plugin]
    leaders: Sequence[str]  # the system that stands for all, at the start and after each pass
    depth: int

    def of(self, given: DataSet, course: Course, output: Systems) -> Entry:
        metrics = [metric.make() for metric in self.metrics] if given.references else []
        sums, counts = count_shard(metrics, course, self.leaders, given.references or ())
        as_read = all(nbest is given.lists.get(system) for system, nbest in course.first.items())
        sums["hypotheses"] = given.hypotheses if as_read else sums["hypotheses"]
        return Entry({"lines": output_lines(output[ALONE], self.depth), "sums": sums}, counts)


def stream_set(
    dataset: DataSet, first: Entry, chain: Chain, wanted: Wanted, cache: Cache, stem: Path
) -> Tally:
    """Write the set's output, and give its figures. `first` is what its first shard came to."""
    log.info("Taking %s through the passes in shards", stem.name)
    tally = Tally([metric.make() for metric in wanted.metrics])
    named = [files_named(part.plugin, chain.root) for part in chain.parts()]
    key = digest(chain.passes, chain.forms, named, wanted, code_of(Wanted))
    rest = _remembered(partial(_start, chain, wanted), dataset.rest or (), key, cache)
    lacking: set[str] = set()
    with ExitStack() as stack, progress(f"Streaming {stem.name}") as bar:
        files: dict[str, IO[bytes]] = {
            suffix: stack.enter_context(write_bytes(f"{stem}.{suffix}"))
            for suffix in first.value["lines"]
        }
        for entry in chained([first], rest):
            lines = entry.value["lines"]
            lacking |= files.keys() - lines.keys()
            for suffix, file in files.items():
                file.writelines(f"{line}\n".encode() for line in lines.get(suffix, ()))
            tally.add(entry.value["sums"], entry.columns)
            bar.note(f"{tally.segments:,} segments")
    for suffix in lacking:  # as CTM is, where some words have no times
        Path(f"{stem}.{suffix}").unlink()
    return tally


def _start(chain: Chain, wanted: Wanted) -> Callable[[Listings], Entry]:
    runner = Runner(chain)

    def work(shard: Listings) -> Entry:
        given = DataSet.of(shard, InputFiles({}))
        with scoring_piece():  # the first shard has already spoken of any unknown words
            states = runner.states(given.lists, before=next(iter(shard.values())).start)
        return wanted.of(given, follow(runner.passes, states, bool(wanted.metrics)), states[-1])

    return work


def _remembered(
    start: Callable[[], Callable[[Listings], Entry]],
    shards: Iterable[Listings],
    key: str,
    cache: Cache,
) -> Iterator[Entry]:
    """Each shard's result, in order. Only those that the cache lacks go to the workers."""
    waiting: deque[tuple[str, bool]] = deque()  # keys, each with whether it is cached

    def lacking() -> Iterator[Listings]:
        for shard in shards:
            own = digest("shard", key, shard)
            waiting.append((own, cached := cache.recall(own) is not None))
            if not cached:
                yield shard

    def recalled() -> Iterator[Entry]:
        while waiting and waiting[0][1]:
            if (entry := cache.recall(waiting.popleft()[0])) is None:
                raise RepassError("the cache changed during the run. Run again.", cache.folder)
            yield entry

    for entry in spread(start, lacking()):
        yield from recalled()
        cache.store(waiting.popleft()[0], entry, [])
        yield entry
    yield from recalled()
