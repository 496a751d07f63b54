"""The paper's two networks, each of which gives one number for a whole sentence."""

import numpy as np
import torch
from torch import Tensor, nn

from repass.data.arrays import Floats, Ids, Ints
from repass.models.neural.corpus import reverse_each, with_ends
from repass.models.neural.device import indices, to_floats
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import Embedding
from repass.models.neural.lstm import pad, walk_trie
from repass.models.trie import build_tries
from repass.models.vocabulary import BOUNDARY
from repass.models.whole_sentence.settings import SentenceSettings
from repass.progress import progress


class SentenceNetwork(nn.Module):
    """An LSTM's mean state (Figure 1a) or a BiLSTM's last states (1b), then a linear layer.

    Each LSTM reads a boundary, the words and a boundary. As the last layer is linear, it can be
    applied to each state before pooling, and to each direction apart, so prefixes are shared.
    The length term multiplies the mean by the number of states, so that a fault costs as much
    in a long sentence as in a short one. Last states are not averaged, and do without it.
    """

    def __init__(self, words: int, settings: SentenceSettings) -> None:
        super().__init__()
        self.pooled = settings.architecture == "lstm"
        self.length_term = settings.length_term
        directions = 1 if self.pooled else 2
        self.embedding = Embedding(words, settings.embedding)
        self.lstms = nn.ModuleList(_lstm(settings) for _ in range(directions))
        self.dropout = Dropout(settings.dropout)
        self.output = nn.Parameter(torch.randn(directions, settings.hidden) * 0.1 / directions)
        self.bias = nn.Parameter(torch.zeros(1))
        self.scale = nn.Parameter(torch.ones(1), requires_grad=False)

    @torch.no_grad()
    def start_near(self, level: float, spread: float) -> None:
        """Put the output at the level and spread of the log probabilities that it must give.

        Otherwise the LSTM saturates to reach them, and then learns nothing.
        """
        self.bias.fill_(level)
        if not (self.pooled and self.length_term):
            self.scale.fill_(max(1.0, spread))

    def forward(self, ids: Ids, offsets: Ints) -> Tensor:
        """The sentences' scores, from one padded batch."""
        lengths = np.diff(offsets) + 2
        total: Tensor = self.bias
        output = self.output * self.scale
        for direction, lstm in enumerate(self.lstms):
            words, bounds = _as_read(ids, offsets, direction)
            # The boundary that ends one sentence also starts the next.
            inputs, real = pad(np.insert(words, 0, BOUNDARY), bounds[:-1], lengths)
            states = lstm(self.dropout(self.embedding(indices(inputs, self))))[0]
            if self.pooled:
                shares = torch.from_numpy(real / self._divisors(lengths)).to(states)
                total = total + (states @ output[direction] * shares).sum(0)
            else:
                last = states[indices(lengths - 1, self), indices(np.arange(len(lengths)), self)]
                total = total + last @ output[direction]
        return total

    @torch.inference_mode()
    def score(self, ids: Ids, offsets: Ints, budget: int) -> Floats:
        """The same scores, computing each shared prefix (and suffix, backward) once."""
        totals = np.full(len(offsets) - 1, self.bias.item())
        output = self.output * self.scale
        with progress("whole-sentence", len(self.lstms) * len(totals)) as bar:
            for direction, lstm in enumerate(self.lstms):
                assert isinstance(lstm, nn.LSTM)
                for rows, trie in build_tries(*_as_read(ids, offsets, direction), budget):
                    states = walk_trie(self.embedding, lstm, trie)
                    values = to_floats(states @ output[direction])
                    if self.pooled:
                        lengths = trie.depth[trie.last] + 1
                        totals[rows] += trie.path_sums(values) / self._divisors(lengths)
                    else:
                        totals[rows] += values[trie.last]
                    bar.advance(len(rows))
        return totals

    def _divisors(self, lengths: Ints) -> Ints:
        return np.ones_like(lengths) if self.length_term else lengths


def _lstm(settings: SentenceSettings) -> nn.LSTM:
    """Starts with its forget gates open, since the only loss comes at the sentence's end."""
    lstm = nn.LSTM(settings.embedding, settings.hidden)
    nn.init.ones_(lstm.get_parameter("bias_ih_l0")[settings.hidden : 2 * settings.hidden])
    return lstm


def _as_read(ids: Ids, offsets: Ints, direction: int) -> tuple[Ids, Ints]:
    return with_ends(reverse_each(ids, offsets) if direction else ids, offsets)
