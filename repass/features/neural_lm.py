"""What the features of neural language models share."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.base import Needs, OwnFigures
from repass.features.oov import report_oov
from repass.models.neural.language_model import LanguageModel
from repass.models.neural.options import check_positive

Casing = Literal["auto", "lower", "upper", "keep"]


class NeuralLm:
    """Hypotheses are put in the model's case, unless `case` names another or keeps theirs.

    `budget` bounds memory: it is the number of words whose states are held at once.
    """

    figures = OwnFigures()

    def __init__(self, model: LanguageModel, case: Casing, budget: int) -> None:
        check_positive(budget=budget)
        self._model, self._budget = model, budget
        form = model.form
        if case != "auto":
            form = replace(form, case=None if case == "keep" else case)
        self.needs = Needs(form=form, text_only=True)

    def _log_probs(self, nbest: NBest) -> Floats:
        log_probs, unknown, lengths = self._model.score(nbest.texts, self._budget)
        name = Path(self._model.path).name
        counts = int(unknown.sum()), int(lengths.sum()), len(self._model.vocabulary)
        self.figures = {"oov_rate": report_oov(name, *counts)}
        return log_probs
