"""Plain voting of six recognisers on the Earnings-21 test split, beside NIST's rover.

Each side is a whole process on one thread, from files to a file. Debian's `sctk` has rover as
/usr/lib/sctk/bin/rover. It needs CTM, so each segment becomes a recording of its own, with made-up
times at which all words overlap; writing those files is not timed.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import REPASS, Peers, Row, Run, Target, agreed, compare, data, run
from repass.data.files import read_lines, write_lines
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.metrics.wer import Wer

SYSTEMS = ("rev-kaldi", "speechmatics", "rev-espnet", "microsoft", "google", "amazon")


def run_repass(files: list[Path]) -> Run:
    with tempfile.TemporaryDirectory() as work:  # a new one, with nothing cached
        done = run(*REPASS, "combine", "--test", *files, "--method", "network", "--work", work)
        return replace(done, out=read_lines(Path(work, "output/test.txt")))


def run_rover(program: Path, files: list[Path], work: Path) -> Run:
    inputs: list[object] = []
    for number, file in enumerate(files):
        texts = read_listing(file).nbest.texts
        lines = (
            f"s{segment:06d} 1 {place / 1000:.3f} 1.000 {word} 1.0"
            for segment, text in enumerate(texts)
            for place, word in enumerate(text.split() or ["@"])
        )
        write_lines(work / f"{number}.ctm", lines)
        inputs += ["-h", work / f"{number}.ctm", "ctm"]
    done = run(program, *inputs, "-o", work / "rover.ctm", "-m", "meth1", "-a", "1.0", "-c", "0.0")
    words: list[list[str]] = [[] for _ in texts]
    for fields in map(str.split, read_lines(work / "rover.ctm")):
        if fields[4] != "@":
            words[int(fields[0][1:])].append(fields[4])
    return replace(done, out=[" ".join(each) for each in words])


def wer(texts: list[str], references: list[str]) -> float:
    counts = Wer().counts(NBest.from_lists([[text] for text in texts]), [[r] for r in references])
    return float(Wer().score(counts.sum(axis=0)))


def rows(peers: Peers) -> Iterator[Row]:
    rover = peers.program("rover") or peers.program("/usr/lib/sctk/bin/rover")
    folder = data("asr-earnings21/test")
    files = [folder / f"{system}.txt.gz" for system in SYSTEMS]
    references = list(read_listing(folder / "ref.txt.gz").nbest.texts)

    def agree(ours: Run, theirs: Run) -> str:
        own, other = wer(ours.out, references), wer(theirs.out, references)
        return agreed(own <= other + 0.2, f"WER {own:.2f} against {other:.2f}; at most 0.2 worse")

    with tempfile.TemporaryDirectory() as work:
        yield compare(
            f"plain voting of six recognisers, {len(references):,} segments",
            lambda: run_repass(files),
            "NIST rover",
            rover and (lambda: run_rover(rover, files, Path(work))),
            agree=agree,
            target=Target(faster=25),
            repeats=peers.repeats,
            peer_repeats=1,
            recorded=98,
        )
