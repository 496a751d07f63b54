"""Running an LSTM over a prefix trie, in training and in scoring."""

import numpy as np
import torch
from torch import Tensor, nn

from repass.data.arrays import Ints
from repass.models.neural.device import gather
from repass.models.neural.dropout import Dropout
from repass.models.neural.elements import has_kernels
from repass.models.neural.lexicon import Embedding
from repass.models.neural.linear import linear, padded
from repass.models.neural.recurrence import recur
from repass.models.trie import PrefixTrie
from repass.models.vocabulary import BOUNDARY


def batch_by_length(lengths: Ints, size: int, rng: np.random.Generator | None = None) -> list[Ints]:
    """Rows of similar length in batches of about `size` tokens; in random order, given `rng`."""
    # Some jitter, since a batch of one length would teach that all sentences end there.
    keys = lengths if rng is None else lengths * rng.uniform(0.85, 1.15, len(lengths))
    order = np.argsort(keys, kind="stable")
    numbers = (np.cumsum(lengths[order]) - 1) // size
    batches = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def walk_trie(embedding: Embedding, lstm: nn.LSTM, dropout: Dropout, trie: PrefixTrie) -> Tensor:
    """The top layer's state at each node, where the root reads a boundary.

    Each distinct word has one dropout mask, and meets the input weights once.
    """
    words, rows = np.unique(np.where(trie.depth > 0, trie.token, BOUNDARY), return_inverse=True)
    states: Tensor = embedding(padded(words))
    for weights in lstm.all_weights:
        inputs = dropout(states)
        if has_kernels(inputs):
            input_weight, state_weight, input_bias, state_bias = weights
            inputs = linear(inputs, input_weight) + (input_bias + state_bias)
            states = recur(inputs, rows, state_weight, trie)
        else:
            states = _recur_in_torch(gather(inputs, rows), weights, trie)
        rows = np.arange(len(trie))
    return states


def _recur_in_torch(inputs: Tensor, weights: list[nn.Parameter], trie: PrefixTrie) -> Tensor:
    parents = torch.from_numpy(trie.parent).to(inputs.device)
    states = cells = inputs.new_zeros(1, weights[1].shape[1])
    found, above = [], -1
    for level in trie.levels():
        own = parents[level] - above
        states, cells = torch.lstm_cell(inputs[level], (states[own], cells[own]), *weights)
        found.append(states)
        above = level.start
    return torch.cat(found)
