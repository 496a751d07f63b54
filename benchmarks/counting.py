"""The metrics' counts for a 100-best list beside sacrebleu's, and consensus beside fastchrf.

Both sides start from texts in memory, tokenise them, and give a number or a row of counts for each
hypothesis. sacrebleu prepares each reference once, not once for each hypothesis. fastchrf is the
package of that name.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sacrebleu
from sacrebleu.metrics.base import Metric as TheirMetric

from benchmarks.harness import Peers, Row, Run, Target, agreed, compare, data, timed, within
from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.data.references import References
from repass.features.consensus import Consensus
from repass.metrics.resolve import make_metric

# These take every so many lists, since each peer needs a minute and a half for them all.
TER_STEP, CONSENSUS_STEP = 4, 10

# For each metric: sacrebleu's, where its counts stand among ours, and the target.
METRICS = {
    "BLEU": (partial(sacrebleu.BLEU, force=True), [4, 8, 0, 1, 2, 3, 4, 5, 6, 7], 10),
    "chrF": (sacrebleu.CHRF, [n + part for n in range(6) for part in (6, 12, 0)], 10),
    "TER": (sacrebleu.TER, [0, 1], 30),
}


def their_counts(metric: TheirMetric, nbest: NBest, references: References) -> list[list[float]]:
    """sacrebleu has no public way to get counts."""
    prepared = metric._cache_references(list(zip(*references, strict=True)))
    return [
        metric._compute_segment_statistics(metric._preprocess_segment(text), prepared[segment])
        for text, segment in zip(nbest.texts, nbest.segment_of.tolist(), strict=True)
    ]


def sample(nbest: NBest, step: int) -> NBest:
    return nbest.take(np.flatnonzero(nbest.segment_of % step == 0))


def count_row(name: str, nbest: NBest, references: References, peers: Peers) -> Row:
    theirs, columns, faster = METRICS[name]
    ours, note = make_metric(name.lower()), ""
    if name == "TER":
        nbest, references = sample(nbest, TER_STEP), references[::TER_STEP]
        note = f"one list in {TER_STEP}"

    def agree(own: Run, other: Run) -> str:
        return agreed(np.array_equal(own.out[:, columns], other.out), "every count is equal")

    return compare(
        f"{name} counts of {len(nbest.texts):,} hypotheses, counting alone",
        lambda: timed(lambda: ours.counts(nbest, references)),
        f"sacrebleu {sacrebleu.__version__}",
        lambda: timed(lambda: their_counts(theirs(), nbest, references)),
        agree=agree,
        target=Target(faster=faster),
        repeats=peers.repeats,
        peer_repeats=1,  # its tokenisers would remember the texts
        note=note,
    )


def consensus_row(nbest: NBest, peers: Peers) -> Row:
    nbest = sample(nbest, CONSENSUS_STEP)
    lists = [list(texts) for texts in np.split(np.array(nbest.texts, object), nbest.offsets[1:-1])]
    fastchrf = peers.module("fastchrf")

    def theirs() -> Floats:
        matrices = fastchrf.pairwise_chrf(lists, lists)
        return np.concatenate([np.mean(matrix, axis=1) for matrix in matrices])

    return compare(
        f"pairwise chrF consensus of {len(nbest)} 100-best lists, scoring alone",
        lambda: timed(lambda: Consensus("chrf", scale=0).score(nbest)["consensus"]),
        "fastchrf",
        fastchrf and (lambda: timed(theirs)),
        agree=within(1e-4),
        target=Target(faster=3),
        repeats=peers.repeats,
    )


def rows(peers: Peers) -> Iterator[Row]:
    folder = data("zhen-smt/tune")
    listing = read_listing(folder / "tune.pb.nbest.xz", references=[folder / "tune.en.gz"])
    for name in METRICS:
        yield count_row(name, listing.nbest, listing.references, peers)
    yield consensus_row(listing.nbest, peers)
