"""The feed-forward language model as a feature."""

from pathlib import Path

from repass.features.neural import NeuralLm
from repass.models.neural.language_model import LanguageModel


class Nplm(NeuralLm):
    """Log probability under a feed-forward n-gram model, with both sentence boundaries."""

    def _load(self, path: Path) -> LanguageModel:
        from repass.models.nplm import NplmModel

        return NplmModel(path)
