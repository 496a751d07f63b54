"""The paper's two networks, each of which gives one number for a whole sentence."""

import numpy as np
import torch
from torch import Tensor, nn

from repass.data.arrays import Floats, Ids, Ints, group_of
from repass.models.neural.corpus import reverse_each, with_ends
from repass.models.neural.device import gather, indices, to_floats
from repass.models.neural.dropout import Dropout
from repass.models.neural.lexicon import Embedding
from repass.models.neural.lstm import walk_trie
from repass.models.trie import PrefixTrie, build_trie, build_tries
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
        """The sentences' scores in training, from one trie for each direction."""
        total: Tensor = self.bias
        for direction in range(len(self.lstms)):
            total = total + self._scores(build_trie(*_as_read(ids, offsets, direction)), direction)
        return total

    @torch.inference_mode()
    def score(self, ids: Ids, offsets: Ints, budget: int) -> Floats:
        """The same scores, from tries of at most `budget` nodes."""
        totals = np.full(len(offsets) - 1, self.bias.item())
        with progress("whole-sentence", len(self.lstms) * len(totals)) as bar:
            for direction in range(len(self.lstms)):
                for rows, trie in build_tries(*_as_read(ids, offsets, direction), budget):
                    totals[rows] += to_floats(self._scores(trie, direction))
                    bar.advance(len(rows))
        return totals

    def _scores(self, trie: PrefixTrie, direction: int) -> Tensor:
        """In double precision, since a long sentence's sum would lose digits."""
        lstm = self.lstms[direction]
        assert isinstance(lstm, nn.LSTM)
        states = walk_trie(self.embedding, lstm, self.dropout, trie)
        values = (states @ (self.output[direction] * self.scale)).double()
        if not self.pooled:
            return gather(values, trie.last)
        nodes, offsets = trie.paths()
        owners = indices(group_of(offsets), self)
        sums = values.new_zeros(len(trie.last)).index_add(0, owners, gather(values, nodes))
        return sums if self.length_term else sums / indices(np.diff(offsets), self)


def _lstm(settings: SentenceSettings) -> nn.LSTM:
    """Starts with its forget gates open, since the only loss comes at the sentence's end."""
    lstm = nn.LSTM(settings.embedding, settings.hidden)
    nn.init.ones_(lstm.get_parameter("bias_ih_l0")[settings.hidden : 2 * settings.hidden])
    return lstm


def _as_read(ids: Ids, offsets: Ints, direction: int) -> tuple[Ids, Ints]:
    return with_ends(reverse_each(ids, offsets) if direction else ids, offsets)
