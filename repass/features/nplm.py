"""The feed-forward language model as a feature."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from repass.data.nbest import NBest
from repass.features.language_model import Casing, NeuralLm
from repass.models.neural.language_model import BUDGET


class Nplm(NeuralLm):
    """Log probability under a feed-forward n-gram model, with both sentence boundaries."""

    def __init__(self, model: Path, *, case: Casing = "auto", batch_tokens: int = BUDGET) -> None:
        from repass.models.nplm import NplmModel  # it loads torch

        super().__init__(NplmModel(model), case, batch_tokens)

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike]:
        return {"nplm": self._log_probs(nbest)}
