"""Combine five WMT22 Chinese-English test outputs at beam 100, beside CMU MEMT's time.

CMU MEMT needs Boost, Java and METEOR, so its CPU time for aligning and decoding the same files
is a recorded one, from a two-core AMD EPYC. Ours is a whole process on one thread, from text files
to 300-best lists with their features, and includes training the language model. Nothing is scored.
"""

import sys
from collections.abc import Iterator

from benchmarks.harness import Peers, Row, Target, compare, data, run

SYSTEMS = ("JDExploreAcademy", "LanguageX", "AISP-SJTU", "HuaweiTSC", "Online-G")
PEER_SECONDS = 32


def combine() -> None:
    from repass.combine.memt.method import Memt
    from repass.combine.votes import gather_votes
    from repass.data.pooling import pool
    from repass.data.reading import read_listing

    folder, memt = data("wmt22-zhen") / "test" / "systems", Memt(beam=100, nbest=300)
    lists = {name: read_listing(folder / f"{name}.txt").nbest for name in SYSTEMS}
    print(memt.run(memt.prepare(gather_votes(pool(lists))), None))


def rows(peers: Peers) -> Iterator[Row]:
    yield compare(
        "MEMT of five WMT22 systems at beam 100, with aligning",
        lambda: run(sys.executable, "-c", "from benchmarks.memt import combine; combine()"),
        "CMU MEMT",
        recorded=PEER_SECONDS,
        target=Target(faster=4),
        repeats=peers.repeats,
    )
