"""The feed-forward n-gram language model (Bengio et al., 2003; Vaswani et al., 2013)."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, group_of
from repass.data.files import PathLike
from repass.errors import RepassError
from repass.models.modelfile import ModelFile, check_output, opening
from repass.models.neural.corpus import read_corpus, with_ends
from repass.models.neural.language_model import BUDGET, LanguageModel
from repass.models.neural.settings import Options, Settings, with_shared_options
from repass.models.neural.store import restore_network
from repass.models.neural.training import Schedule, train_network
from repass.models.neural.window import (
    WindowNetwork,
    WindowObjective,
    WindowShape,
    check_self_normalization,
    score_windows,
)
from repass.models.vocabulary import BOUNDARY

KIND = "nplm"
_MOST_ROWS = 2048  # a larger softmax only leaves the processor's cache

BY_SIZE = (
    Settings(embedding=64, hidden=128, dropout=0.3, batch=256, rate=0.005, epochs=10),
    Settings(embedding=128, hidden=256, dropout=0.1, batch=1024, rate=0.004, epochs=5),
    Settings(embedding=256, hidden=768, dropout=0.1, batch=2048, rate=0.002, epochs=4),
)
LARGE = Settings(embedding=150, hidden=750, dropout=0.1, batch=1000, rate=0.002, epochs=None)


def histories(ids: Ids, offsets: Ints, order: int) -> tuple[Ids, Ids, Ints]:
    """The `order - 1` ids before each word and each sentence's end, those words, and offsets."""
    words, bounds = with_ends(ids, offsets)
    positions = np.arange(len(words)) - bounds[group_of(bounds)]
    contexts = np.empty((len(words), order - 1), np.int32)
    for back in range(1, order):
        contexts[:, -back] = np.where(positions >= back, np.roll(words, back), BOUNDARY)
    return contexts, words, bounds


@with_shared_options
def train_nplm(
    text: Path,
    *,
    output: Path,
    order: int = 5,
    self_normalization: float = 0.0,
    preset: Literal["large"] | None = None,
    layers: int | None = None,
    **shared: Any,
) -> None:
    """Train a feed-forward n-gram language model.

    Args:
        order: The longest n-gram.
        self_normalization: Weight of the squared log normaliser.
        preset: Fixed sizes, which other options override.
        layers: Hidden layers; else 1, or the preset's.
    """
    options = Options(**shared)
    if order < 2:
        raise RepassError(f"order is {order}, which leaves no context. Give 2 or more.")
    check_self_normalization(self_normalization)
    check_output(output)
    corpus = read_corpus(text, options)
    settings = options.settings(preset and LARGE, BY_SIZE, len(corpus.ids), layers=layers)
    contexts, words, offsets = histories(corpus.ids, corpus.offsets, order)
    held = corpus.held[group_of(offsets)]
    objective = WindowObjective(contexts, words, held, settings.batch, self_normalization)
    shape = WindowShape(
        vocabularies=[len(corpus.vocabulary)],
        widths=[order - 1],
        embedding=settings.embedding,
        hidden=[settings.hidden] * settings.layers,
        dropout=settings.dropout,
    )
    header = corpus.header() | {"settings": asdict(settings), "shape": asdict(shape)}
    header["self_normalization"] = self_normalization
    train_network(
        lambda: objective.start(shape),
        objective,
        Schedule(settings.rate, settings.epochs, options.patience, seed=options.seed),
        ModelFile(KIND, header, {}),
        output,
    )


class NplmModel(LanguageModel):
    def __init__(self, path: PathLike) -> None:
        with opening(path, KIND) as stored:
            super().__init__(path, stored)
            shape = WindowShape(**stored.header["shape"])
            self.network = restore_network(stored, lambda: WindowNetwork(shape))
        self.order = self.network.widths[0] + 1

    def score_ids(self, ids: Ids, offsets: Ints, budget: int = BUDGET) -> Floats:
        contexts, words, bounds = histories(ids, offsets, self.order)
        scores = score_windows(self.network, contexts, words, min(budget, _MOST_ROWS))
        return np.add.reduceat(scores, bounds[:-1])
