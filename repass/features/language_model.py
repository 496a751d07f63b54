"""What the features of n-gram and neural language models share."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.features.base import Needs, OwnFigures
from repass.features.oov import oov_rate
from repass.models.neural.language_model import LanguageModel
from repass.models.neural.settings import check_positive

Casing = Literal["auto", "lower", "upper", "keep"]

_MARKERS = re.compile(r"^\s*<s>(?!\S)|(?<!\S)</s>\s*$", re.IGNORECASE)


def text_needs(form: Form, case: Casing) -> Needs:
    """Hypotheses are put in the model's form, unless `case` names another case or keeps theirs."""
    if case != "auto":
        form = replace(form, case=None if case == "keep" else case)
    return Needs(form=form, text_only=True)


def without_markers(texts: Sequence[str]) -> list[str]:
    """A hypothesis that brings its own `<s>` and `</s>` must not get them twice."""
    return [_MARKERS.sub("", text) if "<" in text else text for text in texts]


class NeuralLm:
    """`batch_tokens` bounds memory: it is the number of words whose states are held at once."""

    figures = OwnFigures()

    def __init__(self, model: LanguageModel, case: Casing, batch_tokens: int) -> None:
        check_positive(batch_tokens=batch_tokens)
        self._model, self._batch_tokens = model, batch_tokens
        self.needs = text_needs(model.form, case)

    def _log_probs(self, nbest: NBest) -> Floats:
        texts = without_markers(nbest.texts)
        log_probs, unknown, lengths = self._model.score(texts, self._batch_tokens)
        name = Path(self._model.path).name
        counts = int(unknown.sum()), int(lengths.sum()), len(self._model.vocabulary)
        self.figures = {"oov_rate": oov_rate(name, *counts)}
        return log_probs
