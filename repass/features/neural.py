"""What the features of the neural language models that repass trains share."""

from abc import ABC, abstractmethod
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.base import OwnFigures
from repass.features.language_model import Casing, text_needs, without_markers
from repass.features.oov import oov_rate
from repass.models.neural.language_model import BUDGET, LanguageModel
from repass.models.neural.settings import check_positive


class NeuralLm(ABC):
    """`batch_tokens` bounds memory: it is the number of words whose states are held at once."""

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
