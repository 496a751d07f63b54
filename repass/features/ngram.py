"""The n-gram language model as a feature."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from numpy.typing import ArrayLike

from repass.data.nbest import NBest
from repass.features.base import Needs, OwnFigures
from repass.features.oov import report_oov
from repass.models.ngram.load import load_scorer
from repass.models.ngram.model import NgramModel

_MARKERS = re.compile(r"^\s*<s>(?!\S)|(?<!\S)</s>\s*$", re.IGNORECASE)


class Ngram:
    """Log probability under an n-gram model, with both sentence markers, and the OOV count.

    `model` is ARPA, a repass model or a KenLM binary. Hypotheses are put in the model's case,
    unless `case` names another or keeps theirs.
    """

    figures = OwnFigures()

    def __init__(
        self, model: Path, *, case: Literal["auto", "lower", "upper", "keep"] = "auto"
    ) -> None:
        self._name = Path(model).name
        self._model = load_scorer(model)
        form = self._model.form
        if case != "auto":
            form = replace(form, case=None if case == "keep" else case)
        self.needs = Needs(form=form, text_only=True)

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike]:
        # A hypothesis that brings its own markers must not get them twice.
        texts = [_MARKERS.sub("", text) if "<" in text else text for text in nbest.texts]
        log_probs, unknown, lengths = self._model.score(texts)
        known = [self._model.counts[0]] if isinstance(self._model, NgramModel) else []
        rate = report_oov(self._name, int(unknown.sum()), int(lengths.sum()), *known)
        self.figures = {"oov_rate": rate}
        return {"ngram": log_probs, "oov": unknown.astype(float)}
