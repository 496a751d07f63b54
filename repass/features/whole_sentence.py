"""The whole-sentence model as a feature."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from repass.data.nbest import NBest
from repass.features.language_model import Casing, NeuralLm
from repass.models.neural.language_model import BUDGET


class WholeSentence(NeuralLm):
    """The sentence's unnormalised log probability."""

    def __init__(self, model: Path, *, case: Casing = "auto", batch_tokens: int = BUDGET) -> None:
        from repass.models.whole_sentence.model import WholeSentenceModel  # it loads torch

        super().__init__(WholeSentenceModel(model), case, batch_tokens)

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike]:
        return {"whole-sentence": self._log_probs(nbest)}
