"""Tune the phrase-based Chinese-English list from Moses' default weights.

The table's rows are whole commands, from the list to weights, beside the programs `extractor`,
`mert` and `kbmira`, from the folder mert/ of moses-smt/mosesdecoder.
`python -m benchmarks.tuning` gives each optimiser's dev and test BLEU instead, over three seeds.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean, median

from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, data, run
from repass.data.files import read_lines, write_lines
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.data.weights import read_weights
from repass.metrics.bleu import Bleu
from repass.report.scores import count_texts

DEFAULT_WEIGHTS = [0.3] * 7 + [0.5, -1] + [0.2] * 5
SEEDS = (1, 2, 3)
# How far our dev BLEU may fall short. Neither side's MIRA maximises it, and seeds differ by 0.2.
MOST_WORSE = {"mert": 0.15, "mira": 0.3}
FILES = "--sctype BLEU --scconfig case:true --scfile sc --ffile ft"


def listing(split: str) -> Listing:
    folder = data("zhen-smt") / split
    return read_listing(folder / f"{split}.pb.nbest.xz", references=[folder / f"{split}.en.gz"])


def bleu(listing: Listing, weights: Path) -> float:
    metric, texts = Bleu("none"), best_texts(listing.nbest, read_weights(weights, listing.nbest))
    return float(metric.score(count_texts(metric, texts, listing.references).sum(axis=0)))


def prepare(work: Path) -> None:
    """Both sides read the same plain files."""
    folder = data("zhen-smt") / "tune"
    write_lines(work / "list", read_lines(folder / "tune.pb.nbest.xz"))
    write_lines(work / "ref", read_lines(folder / "tune.en.gz"))
    row = " ".join(map(str, DEFAULT_WEIGHTS))
    write_lines(work / "start", [row])
    write_lines(work / "start.opt", [row, "0 " * len(DEFAULT_WEIGHTS), "1 " * len(DEFAULT_WEIGHTS)])


def ours(work: Path, optimizer: str, seed: int) -> Run:
    options = f"--metric bleu --tokenize none --optimizer {optimizer} --seed {seed} --init start"
    return run(*REPASS, *f"tune list --ref ref {options} -o ours".split(), folder=work)


def extract(work: Path, extractor: Path) -> Run:
    return run(extractor, *f"{FILES} -r ref -n list".split(), folder=work)


def moses_mert(work: Path, program: Path, seed: int) -> Run:
    search = f"-d {len(DEFAULT_WEIGHTS)} -n 20 -r {seed} --ifile start.opt"
    done = run(program, *f"{FILES} {search}".split(), folder=work)
    (work / "weights.txt").replace(work / "theirs")
    return done


def moses_mira(work: Path, program: Path, seed: int) -> Run:
    search = f"-J 60 -r {seed} --dense-init start -o named"
    done = run(program, *f"{FILES} {search}".split(), folder=work)
    values = [line.split()[1] for line in read_lines(work / "named")]
    write_lines(work / "theirs", [" ".join(values)])
    return done


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        prepare(work)
        ours(work, "mert,restarts=0", 1)  # compiles the kernels, if they are not yet
        ours(work, "mira,epochs=1", 1)
        yield row(work, peers, "mert", "mert", moses_mert, faster=15, recorded=85.4, peer_repeats=1)
        yield row(work, peers, "mira", "kbmira", moses_mira, faster=1.5, recorded=4.66)


def row(
    work: Path,
    peers: Peers,
    optimizer: str,
    tuner: str,
    run_tuner: Callable[[Path, Path, int], Run],
    *,
    faster: float,
    recorded: float,
    peer_repeats: int | None = None,
) -> Row:
    """Each side's runs take the seeds 1, 2 and so on, and we score the weights of both."""
    dev, extractor, program = listing("tune"), peers.program("extractor"), peers.program(tuner)
    own: list[float] = []
    other: list[float] = []

    def run_ours() -> Run:
        done = ours(work, optimizer, len(own) + 1)
        own.append(bleu(dev, work / "ours"))
        return done

    def run_theirs() -> Run:
        done = extract(work, extractor) + run_tuner(work, program, len(other) + 1)
        other.append(bleu(dev, work / "theirs"))
        return done

    def agree(*_: Run) -> str:
        scores = f"mean dev BLEU {mean(own):.2f} against {mean(other):.2f}"
        limit = MOST_WORSE[optimizer]
        return agreed(mean(own) >= mean(other) - limit, f"{scores}; at most {limit} worse")

    name = "MERT with 20 restarts" if optimizer == "mert" else "MIRA with 60 epochs"
    return compare(
        f"{name}, from a list of {len(dev.nbest.texts):,} hypotheses to weights",
        run_ours,
        f"Moses' extractor and {tuner}",
        run_theirs if extractor and program else None,
        agree=agree,
        target=Target(faster=faster),
        repeats=peers.repeats,
        peer_repeats=peer_repeats,
        warm=False,
        recorded=recorded,
    )


def quality(work: Path) -> None:
    sets = [listing("tune"), listing("test")]
    print("start  dev {:.2f}  test {:.2f}".format(*(bleu(each, work / "start") for each in sets)))
    for optimizer in ("mert", "mira", "pro", "risk"):
        runs = []
        for seed in SEEDS:
            seconds = ours(work, optimizer, seed).cpu
            runs.append([*(bleu(each, work / "ours") for each in sets), seconds])
        dev, test, times = zip(*runs, strict=True)
        print(
            f"{optimizer:5}  dev {mean(dev):.2f} ({min(dev):.2f}-{max(dev):.2f})  "
            f"test {mean(test):.2f} ({min(test):.2f}-{max(test):.2f})  {median(times):.1f} CPU s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        prepare(Path(temporary))
        quality(Path(temporary))
