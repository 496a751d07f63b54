"""The LSTM language model as a feature."""

from pathlib import Path

from repass.features.neural import NeuralLm
from repass.models.neural.language_model import LanguageModel


class Rnnlm(NeuralLm):
    """Log probability under a forward or backward LSTM, with both sentence boundaries."""

    def _load(self, path: Path) -> LanguageModel:
        from repass.models.rnnlm import RnnlmModel

        return RnnlmModel(path)
