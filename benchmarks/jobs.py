"""Two jobs against one, as whole commands by the clock; and what a task costs the main process.

python -m benchmarks.jobs    gives the costs; the rows come from `python -m benchmarks`
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.generated import segments, write_lists, write_text
from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, run, timed

SCORED, DEPTH = 2000, 100  # segments, and hypotheses in each
COMBINED, SYSTEMS = 10_000, 12


def rows(peers: Peers) -> Iterator[Row]:
    def row(work: str, command: Callable[[int], Run], output: str) -> Row:
        def same(*_: Run) -> str:
            one, two = ((folder / output.format(jobs)).read_bytes() for jobs in (1, 2))
            return agreed(one == two, "the same bytes")

        return compare(
            *(f"{work}, two jobs on two cores", lambda: command(2), "one job", lambda: command(1)),
            agree=same,
            target=Target(faster=1.7, wall=True),
            repeats=peers.repeats,
        )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text, model = write_text(folder / "text.txt", 100_000), folder / "lstm.model"
        size = ("--embedding", 256, "--hidden", 256, "--epochs", 1)
        run(*REPASS, "train", "rnnlm", "--text", text, *size, "-o", model)
        lists = write_lists(folder / "lists.nbest", SCORED, DEPTH)

        def score(jobs: int) -> Run:
            output = folder / f"{jobs}.nbest"
            return run(*REPASS, "score", lists, "-f", f"rnnlm:{model}", "-o", output, "-j", jobs)

        yield row(f"LSTM scores of {SCORED * DEPTH:,} generated hypotheses", score, "{}.nbest")

        made = [segment.hypotheses for segment in segments(COMBINED, SYSTEMS)]
        systems = [folder / f"system{number}.txt" for number in range(SYSTEMS)]
        for file, lines in zip(systems, zip(*made, strict=True), strict=True):
            file.write_text("\n".join(lines) + "\n")

        def combine(jobs: int) -> Run:
            shutil.rmtree(work := folder / str(jobs), ignore_errors=True)
            flags = ("--method", "memt", "--work", work, "-j", jobs)
            return run(*REPASS, "combine", "--test", *systems, *flags)

        work = f"MEMT of {SYSTEMS} systems on {COMBINED:,} generated segments"
        yield row(work, combine, "{}/output/test.jsonl")


def main() -> None:
    """With features that cost nothing, so that only handing out and gathering is left."""
    from repass.data.reading import read_listing
    from repass.passes.component import Resolver
    from repass.passes.runtime import Runtime
    from repass.passes.scoring import add_features
    from repass.workers.cluster import Cluster
    from repass.workers.processes import Local
    from repass.workers.spread import as_start, spread, spreading_over

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scheduler", metavar="ADDRESS", help="by default, two local jobs")
    address = parser.parse_args().scheduler
    with tempfile.TemporaryDirectory() as name:
        shard = read_listing(write_lists(Path(name) / "lists.nbest", 200, DEPTH)).nbest
    workers = Cluster(address) if address else Local(2)
    with closing(workers), spreading_over(workers):
        score = partial(add_features, [Resolver().feature("rank")], runtime=Runtime(parallel=True))
        score(shard)
        empty = timed(lambda: list(spread(as_start(abs), range(1000))))
        print(
            f"An empty task: {empty.cpu:.2f} ms of this process's CPU, {empty.wall:.2f} ms in all"
        )
        scored = timed(lambda: sum(len(s.texts) for s in map(score, [shard] * 20)))
        print(f"Handing out a feature's pieces: {scored.out / scored.cpu:,.0f} hypotheses a CPU s")


if __name__ == "__main__":
    main()
