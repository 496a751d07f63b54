"""A dev set's references with the settings for tuning on them: all that fitting may consult."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.data.references import References
from repass.data.weights import Weights
from repass.metrics.base import Metric
from repass.tuning.numbers import Numbers
from repass.tuning.pool import Optimizer
from repass.tuning.tune import Fixed, tune_numbers


@dataclass(frozen=True)
class DevSet:
    references: References
    metric: Metric
    optimizer: Optimizer | None = None  # None leaves the choice to what is being tuned
    seed: int = 1
    runs: int | None = None  # likewise
    fixed: Fixed = field(default_factory=dict)

    def take(self, segments: Ints) -> "DevSet":
        references = [self.references[at] for at in segments.tolist()]
        return replace(self, references=references, metric=self.metric.for_set(self.references))

    def preferring(self, optimizer: Optimizer, runs: int = 1) -> "DevSet":
        """A copy with this optimiser and these runs, unless the user or the metric chose."""
        if self.metric.default_optimizer:
            return self
        return replace(self, optimizer=self.optimizer or optimizer, runs=self.runs or runs)

    def counts(self, nbest: NBest) -> Floats:
        """The metric's counts for each segment's first choice."""
        return self.metric.counts(first_choices(nbest), self.references)

    def score(self, nbest: NBest) -> float:
        return float(self.metric.score(self.counts(nbest).sum(axis=0)))

    def gain(self, nbest: NBest) -> float:
        """As `score`, with the sign set so that higher is better."""
        return float(self.metric.gain(self.counts(nbest).sum(axis=0)))

    def numbers(self, nbest: NBest) -> Numbers:
        """All that tuning needs of a list. To tune it many times, count it only once."""
        return Numbers.of(nbest, self.metric.counts(nbest, self.references))

    def tune(self, nbest: NBest, init: Mapping[str, float] | None, folds: int = 0) -> Weights:
        """Weights for a list that they do not change. `tune_search` is for one that they do."""
        return self.tune_numbers(self.numbers(nbest), init, folds)

    def tune_numbers(
        self, numbers: Numbers, init: Mapping[str, float] | None, folds: int = 0, **more: Any
    ) -> Weights:
        return tune_numbers(
            numbers,
            self.metric,
            self.optimizer,
            init=init,
            fixed=self.fixed,
            seed=self.seed,
            runs=self.runs or 1,
            folds=folds,
            signature=self.metric.signature(self.references),
            **more,
        )
