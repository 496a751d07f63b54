"""`repass train nnjm`."""

from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from repass.data.arrays import Bools, Ints
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output
from repass.models.neural.corpus import hold_out
from repass.models.neural.settings import Options, Settings, with_shared_options
from repass.models.neural.training import Schedule, train_network
from repass.models.neural.window import (
    WindowNetwork,
    WindowObjective,
    WindowShape,
    check_self_normalization,
)
from repass.models.nnjm.affiliation import Affiliation
from repass.models.nnjm.layout import Context, Direction, Layout
from repass.models.nnjm.model import KIND
from repass.models.parallel import ParallelText
from repass.models.vocabulary import UNKNOWN, Vocabulary

_DECAY_EPOCHS = 1.5  # weight decay shrinks an unused weight by a factor of e in this many

BY_SIZE = (
    Settings(embedding=64, hidden=128, dropout=0.1, batch=256, rate=0.004, epochs=8),
    Settings(embedding=96, hidden=160, dropout=0.1, batch=1024, rate=0.005, epochs=4),
    Settings(embedding=128, hidden=512, dropout=0.05, batch=2048, rate=0.002, epochs=4),
)
# The I²R paper gives no sizes; these are the ones of Devlin et al. (2014), which it extends.
LARGE = Settings(
    embedding=192, hidden=512, layers=2, dropout=0.1, batch=1024, rate=0.001, epochs=10
)
_LARGE_VOCABULARY = 32_000


@dataclass(frozen=True, eq=False)
class _Objective(WindowObjective):
    """Hides a share of the context words in training.

    A context this wide is unique to its sentence, so the network would otherwise overfit.
    """

    dropout: float = 0.0

    def loss(self, network: WindowNetwork, batch: Ints) -> tuple[Tensor, float]:
        contexts = self.contexts[batch]
        if network.training:
            contexts[(torch.rand(contexts.shape) < self.dropout).numpy()] = UNKNOWN
        masked = replace(self, contexts=contexts, words=self.words[batch])
        return WindowObjective.loss(masked, network, np.arange(len(batch)))


@with_shared_options
def train_nnjm(
    text: Path,
    *,
    source: Path,
    align: Path | None = None,
    output: Path,
    direction: Direction = "source-to-target",
    context: Context = "bidirectional",
    affiliation: Affiliation = "interpolated",
    order: int | None = None,
    window: int = 11,
    self_normalization: float = 0.0,
    preset: Literal["large"] | None = None,
    layers: int | None = None,
    vocabulary: int | None = None,
    **shared: Any,
) -> None:
    """Train a neural network joint model on parallel text.

    In either direction `text` is in the language of the hypotheses, and `align` has
    source-target links. The defaults are the I²R paper's model. Unlike the paper's, the network
    has rectified units and an adaptive softmax that shares its word vectors.

    Args:
        source: The source side of the text.
        align: The text's word alignments. By default, they are learnt.
        direction: Which side predicts which.
        context: Where the predicted word's neighbours are.
        affiliation: How the other side's window is centred.
        order: The word and its neighbours; else 5, or 4 for `left`.
        window: Words of the other side; an odd number.
        self_normalization: Weight of the squared log normaliser.
        preset: Fixed sizes, which other options override.
        layers: Hidden layers; else 1, or the preset's.
        vocabulary: The most words a side; else 100,000, or 32,000 with the preset.
    """
    if order is None:
        order = 5 if context == "bidirectional" else 4
    layout = Layout(direction, context, affiliation, order, window)
    if vocabulary is None:
        vocabulary = _LARGE_VOCABULARY if preset else Options.vocabulary
    options = Options(vocabulary=vocabulary, **shared)
    check_self_normalization(self_normalization)
    check_output(output)
    pairs, aligner = read_linked(source, text, align, options.language)
    held = _hold_out(pairs, options.seed, text)
    settings = options.settings(preset and LARGE, BY_SIZE, len(pairs.target.ids), layers=layers)

    source_words = Vocabulary.build(pairs.source, vocabulary, options.min_count)
    target_words = Vocabulary.build(pairs.target, vocabulary, options.min_count)
    contexts, words, owners = layout.windows(pairs, source_words, target_words)
    objective = _Objective(
        contexts, words, held[owners], settings.batch, self_normalization, dropout=settings.dropout
    )
    shape = WindowShape(
        vocabularies=layout.roles(len(source_words), len(target_words)),
        widths=[order - 1, window],
        embedding=settings.embedding,
        hidden=[settings.hidden] * settings.layers,
    )
    header = {
        "layout": asdict(layout),
        "settings": asdict(settings),
        "shape": asdict(shape),
        "source": source_words.header(),
        "target": target_words.header(),
        "self_normalization": self_normalization,
    }
    decay = min(1.0, settings.batch / (settings.rate * _DECAY_EPOCHS * len(words)))
    schedule = Schedule(settings.rate, settings.epochs, options.patience, decay, options.seed)
    model = ModelFile(KIND, header, {}).carrying(aligner.stored())
    train_network(lambda: objective.start(shape), objective, schedule, model, output)


def _hold_out(pairs: ParallelText, seed: int, path: Path) -> Bools:
    """Pairs that share a target sentence stay together, whichever side is predicted."""
    target = pairs.target
    lines = [target.ids[start:end].tobytes() for start, end in pairwise(target.offsets.tolist())]
    return hold_out(lines, len(target.ids), seed, path)
