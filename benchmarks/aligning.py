"""Align the Chinese-English training text both ways, beside fast_align and atools.

Each side runs as whole processes on one thread, from text files to a file of links. The programs
`fast_align` and `atools` are those of clab/fast_align.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, data, run
from repass.data.files import read_lines, write_lines


def run_repass(work: Path) -> Run:
    files = ["--source", "source", "--text", "target", "--links", "ours", "-o", "model"]
    return run(*REPASS, "train", "aligner", *files, folder=work)


def run_fast_align(fast_align: Path, atools: Path, work: Path) -> Run:
    align = [fast_align, "-d", "-o", "-v", "-i", "pairs"]
    join = [atools, "-c", "grow-diag-final-and", "-i", "forward", "-j", "backward"]
    total = Run("", 0, 0)
    for name, command in {"forward": align, "backward": [*align, "-r"], "theirs": join}.items():
        total += run(*command, folder=work)
        (work / name).write_text(total.out)
    return total


def link_f1(ours: Path, theirs: Path) -> float:
    a, b = (
        {(pair, link) for pair, line in enumerate(read_lines(path)) for link in line.split()}
        for path in (ours, theirs)
    )
    return 200 * len(a & b) / (len(a) + len(b))


def rows(peers: Peers) -> Iterator[Row]:
    programs, train = [peers.program("fast_align"), peers.program("atools")], data("zhen-smt/train")
    source, target = read_lines(train / "train.zh.gz"), read_lines(train / "train.en.gz")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_lines(work / "source", source)
        write_lines(work / "target", target)
        write_lines(work / "pairs", (f"{s} ||| {t}" for s, t in zip(source, target, strict=True)))

        def agree(*_: Run) -> str:
            f1 = link_f1(work / "ours", work / "theirs")
            return agreed(f1 >= 90, f"link F1 {f1:.1f}; at least 90")

        yield compare(
            f"aligning {len(source):,} sentence pairs both ways",
            lambda: run_repass(work),
            "fast_align and atools",
            (lambda: run_fast_align(*programs, work)) if all(programs) else None,
            agree=agree,
            target=Target(faster=3),
            repeats=peers.repeats,
            peer_repeats=1,
            recorded=33.15,
        )
