"""The LSTM language model, read forward or backward."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from repass.data.arrays import Floats, Ids, Ints, Singles, group_of, offsets_of, take_groups
from repass.data.files import PathLike
from repass.models.modelfile import ModelFile, check_output, opening
from repass.models.neural.corpus import Corpus, read_corpus, reverse_each, with_ends
from repass.models.neural.device import seeded, to_floats
from repass.models.neural.dropout import Dropout
from repass.models.neural.language_model import BUDGET, LanguageModel
from repass.models.neural.lexicon import AdaptiveSoftmax
from repass.models.neural.linear import Linear
from repass.models.neural.lstm import batch_by_length, walk_trie
from repass.models.neural.settings import Options, Settings, with_shared_options
from repass.models.neural.store import restore_network
from repass.models.neural.training import Schedule, train_network
from repass.models.trie import PrefixTrie, build_trie, build_tries
from repass.models.vocabulary import BOUNDARY
from repass.progress import progress

KIND = "rnnlm"
_LONGEST_SPAN = 256  # longer lines are trained on in pieces, each from a fresh state
_SOFTMAX_ROWS = 1024
_RECALLED = 8  # words that a search can compare histories by

BY_SIZE = (
    Settings(embedding=96, hidden=96, dropout=0.3, batch=256, rate=0.008, epochs=8),
    Settings(embedding=192, hidden=192, dropout=0.1, batch=768, rate=0.005, epochs=5),
    Settings(embedding=512, hidden=512, dropout=0.1, batch=2048, rate=0.002, epochs=4),
)
LARGE = Settings(
    embedding=512, hidden=512, layers=2, dropout=0.2, batch=2048, rate=0.002, epochs=None
)


class LstmNetwork(nn.Module):
    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        self.lexicon = AdaptiveSoftmax(words, settings.embedding)
        self.lstm = nn.LSTM(settings.embedding, settings.hidden, settings.layers)
        self.dropout = Dropout(settings.dropout)
        self.output = nn.Sequential(nn.LayerNorm(settings.hidden))
        if settings.hidden != settings.embedding:
            self.output.append(Linear(settings.hidden, settings.embedding))

    def forward(self, trie: PrefixTrie, nodes: Ints, words: Ids | Ints) -> Tensor:
        """The log probability of each word after its node. `nodes` must not decrease."""
        states = walk_trie(self.lexicon, self.lstm, self.dropout, trie)
        size, scores = len(states) if self.training else _SOFTMAX_ROWS, []
        for start in range(0, len(states), size):
            own = slice(*np.searchsorted(nodes, [start, start + size]))
            block = self.dropout(self.output(states[start : start + size]))
            scores.append(self.lexicon.predict(block, words[own], nodes[own] - start)[0])
        return torch.cat(scores)


class _NextWord:
    """The objective: predict each word and each sentence's end from what came before."""

    perplexity = True

    def __init__(self, corpus: Corpus, backward: bool, batch: int) -> None:
        ids = reverse_each(corpus.ids, corpus.offsets) if backward else corpus.ids
        self.words, offsets = with_ends(ids, corpus.offsets)
        self.inputs = np.roll(self.words, 1)  # one sentence's end is the next one's start
        pieces = offsets_of(-(-np.diff(offsets) // _LONGEST_SPAN))
        line = group_of(pieces)
        starts = offsets[line] + (np.arange(len(line)) - pieces[line]) * _LONGEST_SPAN
        self.bounds = np.append(starts, len(self.words))
        self.lengths = np.diff(self.bounds)
        self.held, self.batch = corpus.held[line], batch

    def start(self, words: int, settings: Settings) -> LstmNetwork:
        network = LstmNetwork(words, settings)
        trained_on = self.words[np.repeat(~self.held, self.lengths)]
        network.lexicon.start_from_unigrams(np.bincount(trained_on, minlength=words))
        return network

    def data(self) -> Sequence[NDArray[Any]]:
        return self.words, self.held

    def epoch(self, rng: np.random.Generator) -> Sequence[Ints]:
        rows = np.flatnonzero(~self.held)
        return [rows[batch] for batch in batch_by_length(self.lengths[rows], self.batch, rng)]

    def held_out(self) -> Sequence[Ints]:
        rows = np.flatnonzero(self.held)
        return [rows[batch] for batch in batch_by_length(self.lengths[rows], self.batch)]

    def loss(self, network: LstmNetwork, batch: Ints) -> tuple[Tensor, float]:
        positions, offsets = take_groups(self.bounds, batch)
        # The trie's root reads the boundary. A later piece of a line starts with a word instead.
        inputs = self.inputs[positions]
        read = np.flatnonzero(inputs != BOUNDARY)
        trie = build_trie(inputs[read], np.searchsorted(read, offsets))
        nodes, bounds = trie.paths()
        nodes = np.delete(nodes, bounds[:-1][inputs[offsets[:-1]] != BOUNDARY])
        order = np.argsort(nodes, kind="stable")
        return -network(trie, nodes[order], self.words[positions[order]]).sum(), len(nodes)


@with_shared_options
def train_rnnlm(
    text: Path,
    *,
    output: Path,
    direction: Literal["forward", "backward"] = "forward",
    preset: Literal["large"] | None = None,
    layers: int | None = None,
    **shared: Any,
) -> None:
    """Train an LSTM language model.

    Args:
        direction: Which way the model reads.
        preset: Fixed sizes, which other options override.
        layers: Hidden layers; else 1, or the preset's.
    """
    options = Options(**shared)
    check_output(output)
    corpus = read_corpus(text, options)
    settings = options.settings(preset and LARGE, BY_SIZE, len(corpus.ids), layers=layers)
    objective = _NextWord(corpus, direction == "backward", settings.batch)
    header = corpus.header() | {"direction": direction, "settings": asdict(settings)}
    train_network(
        lambda: objective.start(len(corpus.vocabulary), settings),
        objective,
        Schedule(settings.rate, settings.epochs, options.patience, seed=options.seed),
        ModelFile(KIND, header, {}),
        output,
    )


@dataclass(eq=False, slots=True)
class History:
    """A search prunes most histories at once, so the last word is read only when another follows.

    `memory` has the layers' states, then their cells: before that word; if `read`, after it.
    """

    words: tuple[int, ...]
    memory: Singles
    read: bool = False


class RnnlmModel(LanguageModel):
    """A trained model. Texts are given in reading order, whichever way it runs."""

    def __init__(self, path: PathLike) -> None:
        with opening(path, KIND) as stored:
            super().__init__(path, stored)
            words, settings = len(self.vocabulary), Settings(**stored.header["settings"])
            self.network = restore_network(stored, lambda: LstmNetwork(words, settings))
            self.backward = stored.header["direction"] == "backward"

    @torch.inference_mode()
    def score_ids(self, ids: Ids, offsets: Ints, budget: int = BUDGET) -> Floats:
        scores = np.empty(len(offsets) - 1)
        with progress(KIND, len(scores)) as bar:
            ordered = reverse_each(ids, offsets) if self.backward else ids
            for rows, trie in build_tries(ordered, offsets, budget):
                scores[rows] = self._score_trie(trie)
                bar.advance(len(rows))
        return scores

    def _score_trie(self, trie: PrefixTrie) -> Floats:
        """One softmax at each node gives its children's words, and the end of a text there."""
        nodes = np.concatenate([trie.parent[1:], trie.last])
        words = np.concatenate([trie.token[1:], np.full(len(trie.last), BOUNDARY)])
        order, scores = np.argsort(nodes, kind="stable"), np.empty(len(words))
        scores[order] = to_floats(self.network(trie, nodes[order], words[order]))
        steps, ends = np.split(scores, [len(trie) - 1])
        return trie.path_sums(np.append(0.0, steps)) + ends

    def start(self) -> History:
        lstm = self.network.lstm
        return History((BOUNDARY,), np.zeros((2 * lstm.num_layers, lstm.hidden_size), np.float32))

    @torch.inference_mode()
    def advance(self, histories: Sequence[History], words: Ids) -> tuple[Floats, list[History]]:
        """Each word's log probability after its history, and the history with it."""
        network, places = self.network, dict[History, int]()
        rows = np.array([places.setdefault(history, len(places)) for history in histories])
        distinct, scores = list(places), np.empty(len(words))
        for start in range(0, len(distinct), _SOFTMAX_ROWS):
            block = network.output(self._top_states(distinct[start : start + _SOFTMAX_ROWS]))
            chosen = np.flatnonzero((start <= rows) & (rows < start + _SOFTMAX_ROWS))
            wanted = words[chosen], rows[chosen] - start
            scores[chosen] = to_floats(network.lexicon.predict(block, *wanted)[0])
        pairs = zip(histories, words.tolist(), strict=True)
        return scores, [History((*h.words[-_RECALLED:], word), h.memory) for h, word in pairs]

    def _top_states(self, histories: Sequence[History]) -> Tensor:
        lstm, device = self.network.lstm, self.network.lexicon.bias.device
        if unread := [history for history in histories if not history.read]:
            last = self.network.lexicon(np.array([[h.words[-1] for h in unread]]))
            before = torch.from_numpy(np.stack([h.memory for h in unread], 1)).to(device)
            after = torch.cat(lstm(last, before.chunk(2))[1]).transpose(0, 1).cpu().numpy()
            for history, memory in zip(unread, after, strict=True):
                history.memory, history.read = memory, True
        top = np.array([history.memory[lstm.num_layers - 1] for history in histories])
        return torch.from_numpy(top).to(device)

    @torch.inference_mode()
    def sample(self, count: int, max_length: int, seed: int) -> tuple[Ids, Ints]:
        """Draw sentences as ids and offsets. Any that runs past `max_length` words is dropped."""
        network, state = self.network, None
        words = np.full(count, BOUNDARY)
        drawn = np.full((count, max_length + 1), BOUNDARY, np.int32)
        alive = np.arange(count)
        with seeded(seed):
            for position in range(max_length + 1):
                outputs, state = network.lstm(network.lexicon(words[None]), state)
                words = network.lexicon.sample(network.output(outputs[0])).cpu().numpy()
                drawn[alive, position] = words
                going = words != BOUNDARY
                alive, words = alive[going], words[going]
                state = tuple(part[:, going].contiguous() for part in state)
                if not len(alive):
                    break
        drawn = np.delete(drawn, alive, axis=0)
        ids, offsets = drawn[drawn != BOUNDARY], offsets_of((drawn != BOUNDARY).sum(1))
        return reverse_each(ids, offsets) if self.backward else ids, offsets
