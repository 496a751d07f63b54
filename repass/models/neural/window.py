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

from repass.compiled import kernel
from repass.data.arrays import Bools, Floats, Ids, Ints
from repass.errors import RepassError
from repass.models.neural.device import indices, to_floats
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import AdaptiveSoftmax, Embedding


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
            self.layers.extend([nn.Linear(inputs, outputs), nn.ReLU(), Dropout(shape.dropout)])
        self.layers.append(nn.Linear(sizes[-1], shape.embedding))

    def forward(self, contexts: Tensor) -> Tensor:
        """The state from which the lexicon predicts each context's word."""
        parts = zip([self.lexicon, *self.others], contexts.split(self.widths, 1), strict=True)
        states: Tensor = self.layers(torch.cat([embed(ids).flatten(1) for embed, ids in parts], 1))
        return states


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
        states = network(indices(self.contexts[batch], network))
        scores, squares = network.lexicon.predict(states, indices(self.words[batch], network))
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
        states = network(indices(contexts[firsts[start : start + budget]], network))
        rows = indices(owners[block] - start, network)
        wanted = indices(words[cases[order[block]]], network)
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
