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
    """Minimum Bayes risk: the expected score against the segment's other hypotheses.

    The hypotheses are weighted by a softmax of `scale` times `column`, or all alike if the list has
    no score. A text that is listed twice votes twice. Error rates are negated, so that higher is
    better.

    Args:
        metric: The metric. By default, BLEU.
        model: The model of a learned metric.
        scale: Multiplies scores before they become probabilities.
        column: The column of those scores. By default, the first pass's.
        tokenize: The tokeniser. By default, the language's.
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
