"""How fast a Moses list is read, on one core."""

import gc
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Peers, Row, Run, Target, agreed, compare, data, timed
from repass.data.files import read_data, read_lines
from repass.data.form import unescape
from repass.data.formats.moses import Moses
from repass.data.reading import read_listing

MEGABYTES_A_SECOND = 100


def agree(ours: Run, theirs: Run) -> str:
    fast, plain = ours.out.nbest, theirs.out.nbest
    same = fast.texts == tuple(map(unescape, plain.texts)) and list(fast.features) == list(
        plain.features
    )
    columns = (np.array_equal(own, plain.features[name]) for name, own in fast.features.items())
    return agreed(same and all(columns), "the same texts and scores")


def rows(peers: Peers) -> Iterator[Row]:
    gc.set_threshold(1_000_000)  # as the command line does
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list")
        megabytes = path.write_bytes(read_data(data("zhen-smt/tune/tune.pb.nbest.xz"))) / 1e6
        yield compare(
            f"reading a Moses list of {megabytes:.0f} MB, with the code loaded",
            lambda: timed(lambda: read_listing(path)),
            "our reader in plain Python",
            lambda: timed(lambda: Moses().read(read_lines(path), path)),
            agree=agree,
            target=Target(seconds=megabytes / MEGABYTES_A_SECOND),
            repeats=peers.repeats,
            peer_repeats=1,
            note=f"the target is {MEGABYTES_A_SECOND} MB a second",
        )
