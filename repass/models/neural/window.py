"""The feed-forward network that predicts a word from a fixed window of others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, Ints
from repass.errors import RepassError
from repass.models.neural.device import indices, to_floats
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import AdaptiveSoftmax, Embedding
from repass.models.neural.linear import Linear, padded_size, product_type


@dataclass(frozen=True)
class WindowShape:
    """A context is `widths[0]` ids of the first vocabulary, then `widths[1]` of the next, ...

    The predicted word is of the first. `asdict` gives the form to store in a header.
    """

    vocabularies: Sequence[int]  # the number of ids in each
    widths: Sequence[int]
    embedding: int
    hidden: Sequence[int]
    dropout: float = 0.0


class WindowNetwork(nn.Module):
    def __init__(self, shape: WindowShape) -> None:
        super().__init__()
        self.widths = list(shape.widths)
        self.lexicon = AdaptiveSoftmax(shape.vocabularies[0], shape.embedding)
        self.others = nn.ModuleList(Embedding(n, shape.embedding) for n in shape.vocabularies[1:])
        sizes = [sum(shape.widths) * shape.embedding, *shape.hidden]
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(sizes):
            self.layers.extend([Linear(inputs, outputs), nn.ReLU(), Dropout(shape.dropout)])
        self.layers.append(Linear(sizes[-1], shape.embedding))

    def forward(self, contexts: Ids) -> Tensor:
        """The state from which the lexicon predicts each context's word.

        The first layer is a sum over the window's positions. Few distinct words stand at a
        position, so each is multiplied once (Devlin et al., 2014).
        """
        first, *later = self.layers
        assert isinstance(first, Linear)
        words, places = _distinct_by_column(contexts)
        cuts = np.cumsum(self.widths[:-1], dtype=int)
        sides = zip([self.lexicon, *self.others], np.split(words, cuts), strict=True)
        kind = product_type(first.weight)
        vectors = torch.cat([embed(ids).to(kind) for embed, ids in sides])
        table = vectors @ first.weight.to(kind).T.unflatten(0, (len(words), -1)).contiguous()
        states = functional.embedding_bag(
            indices(places, self), table.flatten(0, 1).float(), mode="sum"
        )
        states = states + first.bias
        for layer in later:
            states = layer(states)
        return states


def _distinct_by_column(contexts: Ids) -> tuple[Ids, Ints]:
    """A row of distinct ids for each column, padded with zeros, and each id's flat place there."""
    order = contexts.T.argsort()
    ordered = np.take_along_axis(contexts.T, order, 1)
    ranks = (np.diff(ordered, prepend=-1) != 0).cumsum(1) - 1
    words = np.zeros((len(order), padded_size(int(ranks.max()) + 1)), np.int32)
    ranks += words.shape[1] * np.arange(len(order))[:, None]
    words.ravel()[ranks] = ordered
    places = np.empty_like(order)
    np.put_along_axis(places, order, ranks, 1)
    return words, np.ascontiguousarray(places.T)


def check_self_normalization(weight: float) -> None:
    if not 0 <= weight < math.inf:
        cause = f"self_normalization is {weight}."
        raise RepassError(f"{cause} Give a weight such as 0.1, or 0 for none.")


@dataclass(frozen=True, eq=False)
class WindowObjective:
    """Predict `words[i]` from `contexts[i]`.

    `self_normalization` weighs the squared log normaliser in the training loss (the alpha of
    Devlin et al., 2014), so that scoring may leave the softmax out.
    """

    contexts: Ids
    words: Ids
    held: Bools  # for each word, whether its sentence is held out
    batch: int
    self_normalization: float = 0.0
    perplexity: bool = True

    def start(self, shape: WindowShape) -> WindowNetwork:
        """An untrained network, for `train_network` to begin with."""
        network = WindowNetwork(shape)
        counts = np.bincount(self.words[~self.held], minlength=shape.vocabularies[0])
        network.lexicon.start_from_unigrams(counts)
        return network

    def data(self) -> Sequence[NDArray[Any]]:
        return self.contexts, self.words, self.held

    def epoch(self, rng: np.random.Generator) -> Sequence[Ints]:
        return self._batches(rng.permutation(np.flatnonzero(~self.held)))

    def held_out(self) -> Sequence[Ints]:
        return self._batches(np.flatnonzero(self.held))

    def _batches(self, rows: Ints) -> Sequence[Ints]:
        return np.array_split(rows, -(-len(rows) // self.batch))

    def loss(self, network: WindowNetwork, batch: Ints) -> tuple[Tensor, float]:
        states = network(self.contexts[batch])
        scores, squares = network.lexicon.predict(states, self.words[batch])
        if network.training and self.self_normalization:
            scores = scores - self.self_normalization * squares
        return -scores.sum(), len(batch)


@torch.inference_mode()
def score_windows(
    network: WindowNetwork, contexts: Ids, words: Ids, budget: int = 1024, normalize: bool = True
) -> Floats:
    """Each word's log probability. Each distinct context is computed once, `budget` at a time.

    Only a self-normalised network gives sound scores without `normalize`.
    """
    firsts, context_of = distinct_rows(contexts)
    cases, case_of = distinct_rows(np.column_stack([context_of.astype(np.int32), words]))
    order = np.argsort(context_of[cases], kind="stable")
    owners = context_of[cases[order]]
    scores = np.empty(len(cases))
    for start in range(0, len(firsts), budget):
        block = slice(*np.searchsorted(owners, [start, start + budget]))
        states = network(contexts[firsts[start : start + budget]])
        rows, wanted = owners[block] - start, words[cases[order[block]]]
        if normalize:
            found = network.lexicon.predict(states, wanted, rows)[0]
        else:
            found = network.lexicon.unnormalized(states[rows], wanted)
        scores[order[block]] = to_floats(found)
    return scores[case_of]


def distinct_rows(rows: Ids) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of those each row is.

    `np.unique` would sort the rows, which takes longer than a small network does.
    """
    table = np.full(2 << len(rows).bit_length(), -1, np.int64)
    firsts, numbers = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    distinct = _number_rows(np.require(rows, np.int32, ["C", "W"]), table, firsts, numbers)
    return firsts[:distinct], numbers


@kernel
def _number_rows(rows: Ids, table: Ints, firsts: Ints, numbers: Ints) -> int:
    distinct = 0
    for row in range(len(rows)):
        code = 0
        for column in range(rows.shape[1]):
            code = ((code ^ (code >> 15)) * 1000003 + rows[row, column] * 40503) & 0xFFFFFFFFFF
        slot = (code ^ (code >> 17)) & (len(table) - 1)
        while table[slot] >= 0:
            other, column = firsts[table[slot]], 0
            while column < rows.shape[1] and rows[row, column] == rows[other, column]:
                column += 1
            if column == rows.shape[1]:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], firsts[distinct] = distinct, row
            distinct += 1
        numbers[row] = table[slot]
    return distinct
