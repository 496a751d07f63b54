"""n-gram models beside KenLM: scoring a list, and training a 5-gram on 10 million words.

python -m benchmarks ngram

Scoring goes from Python strings to scores, with the same 5-gram model of the training text loaded
on both sides. Training is whole commands, compared by CPU time, as `lmplz` has several threads.
The peers are the package `kenlm`, and the programs `lmplz` and `build_binary` of kpu/kenlm.
"""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks import generated
from benchmarks.harness import (
    GIB,
    REPASS,
    Peers,
    Row,
    Run,
    Target,
    agreed,
    compare,
    data,
    run,
    timed,
)
from repass.data.reading import read_listing
from repass.models.ngram.load import load_ngram

WORDS = 10_000_000


def _train(text: Path, output: Path) -> Run:
    return run(*REPASS, "train", "ngram", "--text", text, "--order", 5, "-o", output)


def scoring(peers: Peers, folder: Path) -> Row:
    arpa = folder / "zhen.arpa"
    _train(data("zhen-smt/train/train.en.gz"), arpa)
    texts = read_listing(data("zhen-smt/tune/tune.pb.nbest.xz")).nbest.texts
    ours, kenlm = load_ngram(arpa), peers.module("kenlm")
    score = kenlm and _open(kenlm, arpa).score

    def agree(own: Run, other: Run) -> str:
        close = np.allclose(own.out.log_probs / math.log(10), other.out, rtol=1e-6, atol=0)
        return agreed(close, "the same scores, to single precision")

    return compare(
        f"5-gram scores of {len(texts):,} hypotheses",
        lambda: timed(lambda: ours.score(texts)),
        "a loop over kenlm's `score`",
        score and (lambda: timed(lambda: [score(text) for text in texts])),
        agree=agree,
        target=Target(faster=1.5),
        repeats=3 * peers.repeats,
    )


def _open(kenlm: ModuleType, arpa: Path):
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(arpa), config)


def _same_model(ours: Path, theirs: Path) -> str:
    """Every n-gram is compared, once both are in our order, with our numbers for the words."""
    own, other = load_ngram(ours), load_ngram(theirs)
    same = own.counts == other.counts and own.words == other.words
    for name in ("words", "children", "log_probs", "backoffs"):
        pair = getattr(own.trie, name), getattr(other.trie, name)
        same = same and np.abs(pair[0] - pair[1]).max() < 1e-5
    return agreed(same, f"the same {sum(own.counts):,} n-grams, each log within 0.00001")


def training(peers: Peers, folder: Path) -> Iterator[Row]:
    text = generated.write_text(folder / "text.txt", WORDS)
    ours, theirs, mapped = folder / "ours.arpa", folder / "theirs.arpa", folder / "ours.model"
    lmplz, build_binary = peers.program("lmplz"), peers.program("build_binary")

    def estimate() -> Run:
        return run(lmplz, "-o", 5, "-S", "2G", "-T", folder, "--text", text, "--arpa", theirs)

    yield compare(
        "training a 5-gram on 10 million generated words, to ARPA",
        lambda: _train(text, ours),
        "`lmplz`",
        lmplz and estimate,
        agree=lambda *_: _same_model(ours, theirs),
        target=Target(slower=1.5, memory=2 * GIB),
        repeats=peers.repeats,
    )
    yield compare(
        "the same, to a binary file",
        lambda: _train(text, mapped),
        "`lmplz` and `build_binary`",
        lmplz and build_binary and (lambda: estimate() + run(build_binary, theirs, folder / "bin")),
        agree=lambda *_: _same_model(mapped, theirs),
        repeats=peers.repeats,
        peer_repeats=1,
        warm=False,
    )


def rows(peers: Peers) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield scoring(peers, Path(folder))
        yield from training(peers, Path(folder))
