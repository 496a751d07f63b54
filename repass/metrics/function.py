"""A plain function of (source, hypothesis, references) as a metric."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.errors import RepassError, excerpt, segment_name
from repass.metrics.base import Metric, users_metric
from repass.metrics.inputs import check_references
from repass.plugins.options import Plugin, parameters


def segment_parameters(function: Callable[..., Any]) -> list[str]:
    """The names of a function's first three parameters; none if it cannot score a segment."""
    if inspect.isclass(function):
        return []
    own = [p for p in parameters(function).values() if p.kind != p.KEYWORD_ONLY][:3]
    return [p.name for p in own] if len(own) == 3 and own[1].default is own[1].empty else []


class MeanScore(Metric):
    """The mean of segments' scores. Counts are a segment's score, and 1."""

    def __init__(self, name: str, higher_is_better: bool) -> None:
        self.name, self.higher_is_better = name, higher_is_better

    def counts(self, nbest: NBest, references: References) -> Floats:
        raise NotImplementedError("this part of a metric only scores counts")

    def score(self, totals: Floats) -> Floats:
        return np.asarray(totals[..., 0] / np.maximum(totals[..., 1], 1))


class FunctionMetric(MeanScore):
    """The function is called once for each distinct hypothesis of a segment."""

    def __init__(self, function: Plugin, higher_is_better: bool = True) -> None:
        own = getattr(function.factory, "func", function.factory)  # inside a `partial`
        name = getattr(own, "__name__", type(own).__name__)
        super().__init__("metric" if name == "<lambda>" else name.lower(), higher_is_better)
        self._function = function

    def signature(self, references: References) -> str:
        options = (f"{key}:{value}" for key, value in self._function.options.items())
        return "|".join([self.name, *options])

    def scorer(self) -> Metric:
        return MeanScore(self.name, self.higher_is_better)

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        rows = list(zip(nbest.segment_of.tolist(), nbest.in_words().texts, strict=True))
        scores = {}
        with users_metric(self.name, nbest):
            for at, text in dict.fromkeys(rows):
                given = (nbest.source[at] if nbest.source else None, text, list(references[at]))
                value = self._function.factory(*given, **self._function.options)
                scores[at, text] = self._checked(value, nbest.ids[at])
        return np.column_stack([[scores[row] for row in rows], np.ones(len(rows))])

    def _checked(self, value: Any, segment: str) -> float:
        if hasattr(value, "__float__") and np.ndim(value) == 0 and math.isfinite(value):
            return float(value)
        cause = f"the metric '{self.name}' gave {excerpt(repr(value))} for {segment_name(segment)}."
        raise RepassError(f"{cause} It must return one finite number.")
