"""The n-gram language model as a feature."""

from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from repass.data.nbest import NBest
from repass.features.base import OwnFigures
from repass.features.language_model import Casing, text_needs, without_markers
from repass.features.oov import oov_rate
from repass.models.ngram.load import load_scorer
from repass.models.ngram.model import NgramModel


class Ngram:
    """Log probability under an n-gram model, with both sentence markers, and the OOV count.

    `model` is ARPA, a repass model or a KenLM binary. Hypotheses are put in the model's case,
    unless `case` names another or keeps theirs.
    """

    figures = OwnFigures()

    def __init__(self, model: Path, *, case: Casing = "auto") -> None:
        self._name = Path(model).name
        self._model = load_scorer(model)
        self.needs = text_needs(self._model.form, case)

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike]:
        log_probs, unknown, lengths = self._model.score(without_markers(nbest.texts))
        known = [self._model.counts[0]] if isinstance(self._model, NgramModel) else []
        rate = oov_rate(self._name, int(unknown.sum()), int(lengths.sum()), *known)
        self.figures = {"oov_rate": rate}
        return {"ngram": log_probs, "oov": unknown.astype(float)}
