"""Minimum Bayes risk as a feature (Kumar and Byrne 2004): agreement with the rest of the list."""

from collections.abc import Mapping

import numpy as np

from repass.data.arrays import Floats, group_softmax
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import totals
from repass.features.base import Needs
from repass.metrics.resolve import make_utility
from repass.plugins.options import require


class Consensus:
    """A hypothesis's expected sentence score if its segment's hypotheses were the references.

    They are weighted by a softmax of `scale` times `column`: by default the first-pass score,
    or all alike if there is none. A text that is listed twice votes twice. Error rates are
    negated, so that higher is better.
    """

    metric_option = "metric"

    def __init__(
        self,
        metric: str | None = None,
        *,
        model: str | None = None,
        scale: float = 1.0,
        column: str | None = None,
        tokenize: str | None = None,
    ) -> None:
        require(scale >= 0, "the scale of 'consensus' cannot be below 0.")
        self._metric = make_utility(metric or (None if model else "bleu"), model, tokenize)
        self._weights = {column or SCORE: scale}
        self.needs = Needs(columns=(column,) if column else ())

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        posterior = group_softmax(totals(nbest, self._weights), nbest.offsets)
        expected = np.asarray(self._metric.expected_score(nbest, posterior))
        return {"consensus": expected if self._metric.higher_is_better else -expected}
