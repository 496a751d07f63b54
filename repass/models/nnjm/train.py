"""`repass train nnjm`."""

import math
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from repass.data.arrays import Bools, Ints
from repass.errors import RepassError
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output
from repass.models.neural.corpus import hold_out
from repass.models.neural.options import check_dropout, check_positive, with_given
from repass.models.neural.training import Schedule, train_network
from repass.models.neural.window import WindowNetwork, WindowObjective, WindowShape
from repass.models.nnjm.affiliation import Affiliation
from repass.models.nnjm.layout import Context, Direction, Layout
from repass.models.nnjm.model import KIND
from repass.models.parallel import ParallelText
from repass.models.vocabulary import UNKNOWN, Vocabulary

_DECAY_EPOCHS = 1.5  # weight decay shrinks an unused weight by a factor of e in this many


@dataclass(frozen=True)
class Settings:
    embedding: int
    hidden: int
    layers: int
    dropout: float
    batch: int  # words
    rate: float
    epochs: int
    vocabulary: int = 100_000


def default_settings(words: int) -> Settings:
    if words < 100_000:
        return Settings(64, 128, 1, 0.1, 256, 0.004, 8)
    if words < 3_000_000:
        return Settings(96, 160, 1, 0.1, 1024, 0.005, 4)
    return Settings(128, 512, 1, 0.05, 2048, 0.002, 4)


# The I²R paper gives no sizes; these are the ones of Devlin et al. (2014), which it extends.
PRESETS = {"paper": Settings(192, 512, 2, 0.1, 1024, 0.001, 10, vocabulary=32_000)}


@dataclass(frozen=True, eq=False)
class _Objective(WindowObjective):
    """Hides a share of the context words in training.

    So wide a context is unique to its sentence, and the network would learn it by heart.
    """

    dropout: float = 0.0

    def loss(self, network: WindowNetwork, batch: Ints) -> tuple[Tensor, float]:
        contexts = self.contexts[batch]
        if network.training:
            contexts[(torch.rand(contexts.shape) < self.dropout).numpy()] = UNKNOWN
        hidden = replace(self, contexts=contexts, words=self.words[batch])
        return WindowObjective.loss(hidden, network, np.arange(len(batch)))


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
    self_normalisation: float = 0.0,
    preset: Literal["paper"] | None = None,
    embedding: int | None = None,
    hidden: int | None = None,
    layers: int | None = None,
    dropout: float | None = None,
    batch: int | None = None,
    rate: float | None = None,
    epochs: int | None = None,
    patience: int = 3,
    vocabulary: int | None = None,
    min_count: int = 2,
    seed: int = 1,
) -> None:
    """Train a neural network joint model. Options left out follow the preset, or the text.

    In either direction `text` is in the language of the hypotheses, and `align` has
    source-target links. Without it the model's own aligner makes them.
    """
    if order is None:
        order = 5 if context == "bidirectional" else 4
    layout = Layout(direction, context, affiliation, order, window)
    sizes = {"embedding": embedding, "hidden": hidden, "layers": layers, "vocabulary": vocabulary}
    course = {"batch": batch, "rate": rate, "epochs": epochs}
    check_positive(**sizes, **course, patience=patience, min_count=min_count)
    check_dropout(dropout)
    if not 0 <= self_normalisation < math.inf:
        cause = f"self_normalisation is {self_normalisation}."
        raise RepassError(f"{cause} Give a weight such as 0.1, or 0 for none.")
    check_output(output)
    pairs, aligner = read_linked(source, text, align)
    held = _hold_out(pairs, seed, text)
    defaults = PRESETS[preset] if preset else default_settings(len(pairs.target.ids))
    settings = with_given(defaults, **sizes, **course, dropout=dropout)

    source_words = Vocabulary.build(pairs.source, settings.vocabulary, min_count)
    target_words = Vocabulary.build(pairs.target, settings.vocabulary, min_count)
    contexts, words, owners = layout.windows(pairs, source_words, target_words)
    objective = _Objective(
        contexts, words, held[owners], settings.batch, self_normalisation, dropout=settings.dropout
    )
    shape = WindowShape(
        vocabularies=layout.roles(len(source_words), len(target_words)),
        widths=[order - 1, window],
        embedding=settings.embedding,
        hidden=[settings.hidden] * settings.layers,
    )
    header = {
        "layout": asdict(layout),
        "shape": asdict(shape),
        "source": source_words.header(),
        "target": target_words.header(),
        "dropout": settings.dropout,
        "self_normalisation": self_normalisation,
    }
    decay = min(1.0, settings.batch / (settings.rate * _DECAY_EPOCHS * len(words)))
    schedule = Schedule(settings.rate, settings.epochs, patience, decay, seed)
    model = ModelFile(KIND, header, {}).carrying(aligner.stored())
    train_network(lambda: objective.start(shape), objective, schedule, model, output)


def _hold_out(pairs: ParallelText, seed: int, path: Path) -> Bools:
    """Pairs that share a target sentence stay together, whichever side is predicted."""
    target = pairs.target
    lines = [target.ids[start:end].tobytes() for start, end in pairwise(target.offsets.tolist())]
    return hold_out(lines, len(target.ids), seed, path)
