"""What the features of the neural language models that repass trains share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.arrays import Floats, Ids
from repass.data.nbest import NBest
from repass.data.tokens import number_words
from repass.features.base import OwnFigures
from repass.features.language_model import Casing, text_needs, without_markers
from repass.features.oov import oov_rate
from repass.models.neural.language_model import BUDGET, LanguageModel
from repass.models.neural.settings import check_positive
from repass.models.vocabulary import BOUNDARY, UNKNOWN


class NeuralLm(ABC):
    """A neural language model's log probability.

    Args:
        model: The model's file.
        case: The case that hypotheses are put in; `auto` is the model's.
        batch_tokens: Words scored at once, which bounds memory.
    """

    figures = OwnFigures()

    def __init__(self, model: Path, *, case: Casing = "auto", batch_tokens: int = BUDGET) -> None:
        check_positive(batch_tokens=batch_tokens)
        self._model, self._batch_tokens = self._load(model), batch_tokens
        self.needs = text_needs(self._model.form, case)

    @abstractmethod
    def _load(self, path: Path) -> LanguageModel:
        """Imports the model's module, and with it torch."""

    def score(self, nbest: NBest) -> dict[str, Floats]:
        model = self._model
        log_probs, unknown, lengths = model.score(without_markers(nbest.texts), self._batch_tokens)
        counts = int(unknown.sum()), int(lengths.sum()), len(model.vocabulary)
        self.figures = {"oov_rate": oov_rate(Path(model.path).name, *counts)}
        return {model.kind: log_probs}


class SteppingLm(NeuralLm):
    """A model that predicts each word from those before it."""

    costly = True

    @abstractmethod
    def _advance(self, states: Sequence[Any], words: Ids) -> tuple[Floats, Sequence[Any]]:
        """Each word's log probability with `<unk>` as a word, and the state after it."""

    def encode(self, words: Sequence[str]) -> Ids:
        return self._model.vocabulary.encode(number_words(words))

    def step(self, states: Sequence[Any], words: Ids) -> tuple[Floats, Sequence[Any]]:
        log_probs, after = self._advance(states, words)
        return log_probs + (words == UNKNOWN) * self._model.vocabulary.unknown_share, after

    def end(self, states: Sequence[Any]) -> Floats:
        return self._advance(states, np.full(len(states), BOUNDARY, np.int32))[0]
