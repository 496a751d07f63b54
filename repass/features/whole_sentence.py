"""The whole-sentence model as a feature."""

from pathlib import Path

from repass.features.neural import NeuralLm
from repass.models.neural.language_model import LanguageModel


class WholeSentence(NeuralLm):
    """Unnormalised log probability under a whole-sentence model."""

    def _load(self, path: Path) -> LanguageModel:
        from repass.models.whole_sentence.model import WholeSentenceModel

        return WholeSentenceModel(path)
