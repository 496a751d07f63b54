"""LSTM scoring over a prefix trie, against length-sorted padded batches.

The model has the default size and is trained for one epoch. Both ways start from word numbers, in
float32. The padded batches run on PyTorch's own LSTM and softmax, and compute no softmax for their
padding.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from benchmarks.harness import REPASS, Peers, Row, Target, compare, data, run, timed, within
from repass.data.arrays import Floats, Ids, Ints
from repass.data.reading import read_listing
from repass.models.neural.corpus import reverse_each, with_ends
from repass.models.neural.device import gather, indices, to_floats
from repass.models.neural.lexicon import AdaptiveSoftmax
from repass.models.neural.lstm import batch_by_length
from repass.models.rnnlm import RnnlmModel
from repass.models.trie import build_trie


@torch.inference_mode()
def score_padded(model: RnnlmModel, ids: Ids, offsets: Ints, batch: int = 2048) -> Floats:
    words, bounds = with_ends(reverse_each(ids, offsets) if model.backward else ids, offsets)
    before, lengths, scores = np.roll(words, 1), np.diff(bounds), np.empty(len(bounds) - 1)
    network = model.network
    for rows in batch_by_length(lengths, batch):
        steps = np.arange(lengths[rows].max())[:, None]
        real = steps < lengths[rows]
        places = np.where(real, bounds[rows] + steps, 0)
        states = network.lstm(network.lexicon(before[places]))[0].flatten(0, 1)
        states = network.output(gather(states, np.flatnonzero(real)))
        found = log_probs(network.lexicon, states, indices(words[places[real]], network))
        scores[rows] = np.bincount(real.nonzero()[1], to_floats(found))
    return scores


def log_probs(lexicon: AdaptiveSoftmax, states: Tensor, words: Tensor) -> Tensor:
    """The adaptive softmax in plain PyTorch. A later band is computed only for its own words."""
    common, entries, within = lexicon.bands[0][1], words.clone(), states.new_zeros(len(words))
    for band, (start, end) in enumerate(lexicon.bands[1:]):
        chosen = ((start <= words) & (words < end)).nonzero()[:, 0]
        entries[chosen] = common + band
        narrow = functional.linear(states[chosen], lexicon.projections[band])
        logits = functional.linear(narrow, lexicon.tables[band + 1], lexicon.bias[start:end])
        within[chosen] = -functional.cross_entropy(logits, words[chosen] - start, reduction="none")
    weights = torch.cat([lexicon.tables[0], lexicon.gates])
    logits = functional.linear(
        states, weights, torch.cat([lexicon.bias[:common], lexicon.gate_bias])
    )
    return within - functional.cross_entropy(logits, entries, reduction="none")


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
