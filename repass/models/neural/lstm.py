"""Running an LSTM: over padded batches to train it, and over a prefix trie to score."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from repass.data.arrays import Bools, Ids, Ints
from repass.models.neural.device import indices
from repass.models.neural.lexicon import Embedding
from repass.models.trie import PrefixTrie
from repass.models.vocabulary import BOUNDARY

_PARTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def batch_by_length(lengths: Ints, size: int, rng: np.random.Generator | None = None) -> list[Ints]:
    """Rows of similar length in batches of about `size` tokens; in random order, given `rng`."""
    # Some jitter, since a batch of one length would teach that all sentences end there.
    keys = lengths if rng is None else lengths * rng.uniform(0.85, 1.15, len(lengths))
    order = np.argsort(keys, kind="stable")
    numbers = (np.cumsum(lengths[order]) - 1) // size
    batches = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
    return batches if rng is None else [batches[i] for i in rng.permutation(len(batches))]


def pad(ids: Ids, starts: Ints, lengths: Ints) -> tuple[Ids, Bools]:
    """Spans of ids as the columns of a matrix, filled out with boundaries, and where they are."""
    steps = np.arange(lengths.max())[:, None]
    real = steps < lengths
    matrix = np.full(real.shape, BOUNDARY, np.int32)
    matrix[real] = ids[(starts + steps)[real]]
    return matrix, real


def walk_trie(embedding: Embedding, lstm: nn.LSTM, trie: PrefixTrie) -> Tensor:
    """The top layer's state at each node, where the root reads a boundary.

    All the nodes of one depth take their step together. Each distinct word meets the input
    weights once, and each parent's state meets the recurrent weights once for all its children.
    """
    words, places = np.unique(np.where(trie.depth > 0, trie.token, BOUNDARY), return_inverse=True)
    states: Tensor = embedding(indices(words, lstm))
    inner, ranks = np.unique(trie.parent, return_inverse=True)
    rows, parents, forks, fork_of = (indices(a, lstm) for a in (places, trie.parent, inner, ranks))
    for layer in range(lstm.num_layers):
        input_weights, state_weights, bias = _weights(lstm, layer)
        inputs = functional.linear(states, input_weights, bias)
        states = inputs.new_empty(len(trie), lstm.hidden_size)
        cells = _step(inputs[rows[:1]], torch.zeros_like(states[:1]), states[:1])
        for above, level in pairwise(trie.levels()):
            first, last = int(ranks[level.start]), int(ranks[level.stop - 1])
            recurrent = states.index_select(0, forks[first : last + 1]) @ state_weights.T
            gates = recurrent.index_select(0, fork_of[level] - first)
            gates += inputs.index_select(0, rows[level])
            cells = _step(gates, cells.index_select(0, parents[level] - above.start), states[level])
        rows = torch.arange(len(trie), device=rows.device)
    return states


def _weights(lstm: nn.LSTM, layer: int) -> list[Tensor]:
    """A layer's input weights, recurrent weights and bias, with the candidate's rows doubled."""
    own = {name: lstm.get_parameter(f"{name}_l{layer}") for name in _PARTS}
    bias = own["bias_ih"] + own["bias_hh"]
    factors = bias.new_tensor([1, 1, 2, 1]).repeat_interleave(lstm.hidden_size)
    return [
        own["weight_ih"] * factors[:, None],
        own["weight_hh"] * factors[:, None],
        bias * factors,
    ]


def _step(gates: Tensor, cells: Tensor, states: Tensor) -> Tensor:
    """Write the new states and return the new cells, overwriting all three arguments."""
    # tanh(x) is 2 sigmoid(2x) - 1: one sigmoid over contiguous gates is much the faster.
    input_, forget, candidate, output = gates.sigmoid_().chunk(4, 1)
    cells.mul_(forget).addcmul_(input_, candidate, value=2).sub_(input_)
    torch.mul(cells, 2, out=states).sigmoid_().mul_(2).sub_(1).mul_(output)
    return cells
