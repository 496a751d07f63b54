"""LSTM scoring over a prefix trie, against length-sorted padded batches.

The model has the default size and is trained for one epoch. Both ways start from word numbers and
use the same output layer, and the padded batches compute no softmax for their padding.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import REPASS, Peers, Row, Target, compare, data, run, timed, within
from repass.data.arrays import Floats, Ids, Ints
from repass.data.reading import read_listing
from repass.models.neural.corpus import reverse_each, with_ends
from repass.models.neural.device import indices, to_floats
from repass.models.neural.lstm import batch_by_length, pad
from repass.models.rnnlm import RnnlmModel
from repass.models.trie import build_trie


@torch.inference_mode()
def score_padded(model: RnnlmModel, ids: Ids, offsets: Ints, batch: int = 2048) -> Floats:
    words, bounds = with_ends(reverse_each(ids, offsets) if model.backward else ids, offsets)
    before, lengths, scores = np.roll(words, 1), np.diff(bounds), np.empty(len(bounds) - 1)
    for rows in batch_by_length(lengths, batch):
        inputs, real = pad(before, bounds[rows], lengths[rows])
        wanted = pad(words, bounds[rows], lengths[rows])[0][real]
        arguments = (indices(a, model.network) for a in (inputs, wanted, np.flatnonzero(real)))
        scores[rows] = np.bincount(real.nonzero()[1], to_floats(model.network(*arguments)))
    return scores


def rows(peers: Peers) -> Iterator[Row]:
    texts = read_listing(data("zhen-smt/test/test.pb.nbest.xz")).nbest.texts
    with tempfile.TemporaryDirectory() as folder:
        text, path = data("zhen-smt/train/train.en.gz"), Path(folder, "model")
        run(*REPASS, "train", "rnnlm", "--text", text, "--epochs", 1, "-o", path)
        model = RnnlmModel(path)
        ids, offsets = model.encode(texts)
        sharing = (len(ids) + len(texts)) / len(build_trie(ids, offsets))
        model.score(texts[:10])  # loads the kernels
        yield compare(
            f"LSTM scores of {len(texts):,} hypotheses, scoring alone",
            lambda: timed(lambda: model.score_ids(ids, offsets)),
            "length-sorted padded batches",
            lambda: timed(lambda: score_padded(model, ids, offsets)),
            agree=within(1e-3),
            target=Target(faster=5),
            repeats=peers.repeats,
            peer_repeats=1,
            warm=False,
            note=f"the list has {sharing:.1f} words for each node of its trie",
        )
