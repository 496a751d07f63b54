"""Word vectors and the output layer that shares them.

This is the adaptive softmax of Grave et al. (2017) with the tied adaptive inputs of Baevski and
Auli (2019). Words fall into bands by frequency, and each band's vectors are half as long as the
last's. So 100,000 words have few enough weights to update at every step, and predicting a word
costs one softmax over the first band and, for a rare word, one more over its own.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from repass.data.arrays import Ids, Ints
from repass.models.neural.device import gather, indices
from repass.models.neural.linear import linear, padded
from repass.models.neural.softmax import pick

_BAND_STARTS = (0, 600, 3000, 15000)  # stored models depend on these
_SHORTEST_VECTOR = 16


class Embedding(nn.Module):
    """A vector of length `width` for each of `words` ids, which are in order of frequency."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.bands = list(pairwise([*(start for start in _BAND_STARTS if start < words), words]))
        self.tables, self.projections = nn.ParameterList(), nn.ParameterList()
        for band, (start, end) in enumerate(self.bands):
            length = max(width >> band, min(width, _SHORTEST_VECTOR))
            self.tables.append(torch.randn(end - start, length) * 0.5 / width**0.5)
            if band:
                self.projections.append(torch.randn(length, width) / length**0.5)

    def forward(self, ids: Ids | Ints) -> Tensor:
        """The tables are scaled for the softmax; inputs are scaled up to about unit size."""
        distinct, places = np.unique(ids, return_inverse=True)
        groups = np.split(distinct, np.searchsorted(distinct, [end for _, end in self.bands[:-1]]))
        vectors = []
        for band, group in enumerate(groups):
            found = gather(self.tables[band], group - self.bands[band][0])
            vectors.append(linear(found, self.projections[band - 1].T).float() if band else found)
        scaled = torch.cat(vectors) * self.width**0.5
        return gather(scaled, places.ravel()).view(*ids.shape, self.width)


class AdaptiveSoftmax(Embedding):
    """An embedding that also predicts its words, with exactly normalised probabilities."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__(words, width)
        self.gates = nn.Parameter(torch.zeros(len(self.bands) - 1, width))  # one a later band
        self.gate_bias = nn.Parameter(torch.zeros(len(self.bands) - 1))
        self.bias = nn.Parameter(torch.zeros(words))

    @torch.no_grad()
    def start_from_unigrams(self, counts: Ints) -> None:
        """Set the biases from each id's count, which saves the first epoch from learning them."""
        shares = (counts + 0.5) / (counts + 0.5).sum()
        for band, (start, end) in enumerate(self.bands[1:]):
            mass = shares[start:end].sum()
            self.gate_bias[band] = float(np.log(mass))
            shares[start:end] /= mass
        self.bias.copy_(torch.from_numpy(np.log(shares)))

    def predict(
        self, states: Tensor, words: Ids | Ints, rows: Ints | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each word's log probability, and the squared log normalisers that went into it.

        Word i is predicted from `states[rows[i]]`, or from `states[i]` without `rows`. A state
        has one softmax however many words follow it.
        """
        rows = np.arange(len(words)) if rows is None else rows
        entries, rare = self._route(words)
        parts, owners = [self._pick(states, 0, rows, entries)], [np.arange(len(words))]
        for band, chosen in rare:
            columns = words[chosen].astype(np.int64) - self.bands[band][0]
            parts.append(self._pick(states, band, rows[chosen], columns))
            owners.append(chosen)
        logits, normalizers = torch.cat(parts).unbind(1)
        zeros, owner = logits.new_zeros(len(words)), indices(np.concatenate(owners), self)
        scores = zeros.index_add(0, owner, logits - normalizers)
        return scores, zeros.index_add(0, owner, normalizers.square())

    def _pick(self, states: Tensor, band: int, rows: Ints, columns: Ints) -> Tensor:
        needed, places = np.unique(rows, return_inverse=True)
        return pick(*self.products(gather(states, padded(needed)), band), places, columns)

    def unnormalized(self, states: Tensor, words: Ids | Ints) -> Tensor:
        """Each word's logits alone: near its log probability in a self-normalised network."""
        entries, rare = self._route(words)
        weights, bias = self._head()
        scores = (states * weights[entries]).sum(1) + bias[entries]
        for band, chosen in rare:
            vectors = self.tables[band][words[chosen] - self.bands[band][0]]
            products = (states[chosen] @ self.projections[band - 1].T) * vectors
            scores[chosen] += products.sum(1) + self.bias[words[chosen]]
        return scores

    def as_linear(self) -> tuple[Tensor, Tensor]:
        """`unnormalized` as one layer: a vector and a bias for each word."""
        vectors, biases = [self.tables[0]], self.bias.clone()
        for at, (start, end) in enumerate(self.bands[1:]):
            vectors.append(self.tables[at + 1] @ self.projections[at] + self.gates[at])
            biases[start:end] += self.gate_bias[at]
        return torch.cat(vectors), biases

    def sample(self, states: Tensor) -> Tensor:
        """A word drawn from each state's distribution."""
        entries = _draw(*self.products(states, 0))
        words = entries.clone()
        for band in range(1, len(self.bands)):
            chosen = entries == self.bands[0][1] + band - 1
            words[chosen] = self.bands[band][0] + _draw(*self.products(states[chosen], band))
        return words

    def products(self, states: Tensor, band: int) -> tuple[Tensor, Tensor]:
        """A band's logits without their bias, and that bias.

        The first band's words are followed by a gate for each later band.
        """
        if band == 0:
            weights, bias = self._head()
            return linear(states, weights), bias
        narrow = linear(states, self.projections[band - 1])
        return linear(narrow, self.tables[band]), self.bias[slice(*self.bands[band])]

    def _head(self) -> tuple[Tensor, Tensor]:
        bias = self.bias[: self.bands[0][1]]
        return torch.cat([self.tables[0], self.gates]), torch.cat([bias, self.gate_bias])

    def _route(self, words: Ids | Ints) -> tuple[Ints, list[tuple[int, Ints]]]:
        """Each word's entry in the first softmax, and the positions of each later band's words."""
        entries, rare = words.astype(np.int64), []
        for band, (start, end) in enumerate(self.bands[1:], 1):
            chosen = np.flatnonzero((words >= start) & (words < end))
            if len(chosen):
                entries[chosen] = self.bands[0][1] + band - 1
                rare.append((band, chosen))
        return entries, rare


def _draw(products: Tensor, bias: Tensor) -> Tensor:
    cumulative = (products + bias).softmax(1).cumsum(1)
    points = torch.rand(len(products), 1, device=bias.device) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points)[:, 0].clamp(max=len(bias) - 1)
