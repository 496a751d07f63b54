"""A user's metric, which may be slow or paid for, asked only once for each text of a segment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.references import References
from repass.metrics.base import Metric, Rewriting
from repass.metrics.inputs import check_references
from repass.passes.component import Component
from repass.passes.runtime import Runtime
from repass.passes.tasks import Task
from repass.pipeline.cache.keys import digest

_PLACE = "\0place"  # in a segment's context while it is counted: where its references are
_SEGMENTS = 64  # in one call, which is what a failure loses


@dataclass(frozen=True, kw_only=True)
class _Counting(Task[Floats]):
    verb, announced = "Counting", False

    metric: Metric
    references: References
    whole_set: str | None

    @staticmethod
    def build(component: Component) -> None:
        """The metric is built already."""

    def run(self, built: None, nbest: NBest) -> Floats:
        contexts = [dict(context) for context in nbest.context or ()]
        references = [self.references[context.pop(_PLACE)] for context in contexts]
        nbest = replace(nbest, context=contexts if any(contexts) else None)
        return np.asarray(self.metric.counts(nbest, references), np.float64)

    def join(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts)

    def settings(self, nbest: NBest) -> object:
        return self.whole_set

    def keys(self, nbest: NBest) -> Iterable[str]:
        contexts = [{k: v for k, v in c.items() if k != _PLACE} for c in nbest.context or ()]
        sources = nbest.source or [""] * len(nbest)
        segments = list(map(digest, nbest.ids, sources, contexts, map(repr, self.references)))
        return (segments[at] + text for at, text in zip(nbest.segment_of, nbest.texts, strict=True))

    def to_records(self, result: Floats, nbest: NBest) -> Sequence[Any]:
        return list(result.tolist())

    def from_records(self, records: Sequence[Any]) -> Floats:
        return np.array(records, np.float64)


class CachedMetric(Rewriting):
    def __init__(
        self, metric: Metric, component: Component, runtime: Runtime, whole_set: str | None = None
    ) -> None:
        """`whole_set` is a digest of the references, for counts that depend on all of them."""
        super().__init__(metric)
        self._component, self._runtime, self._whole_set = component, runtime, whole_set

    def __reduce__(self) -> tuple[Any, ...]:
        return _itself, (self._metric,)  # workers have no cache

    def counts(self, nbest: NBest, references: References) -> Floats:
        if self.needs_whole_set and self._whole_set is None:
            return self.for_set(references).counts(nbest, references)
        check_references(nbest, references)
        contexts = enumerate(nbest.context or [{}] * len(nbest))
        nbest = replace(nbest.in_words(), context=[{**own, _PLACE: at} for at, own in contexts])
        task = _Counting(
            *(self._component, "row", _SEGMENTS),
            metric=self._metric,
            references=references,
            whole_set=self._whole_set,
        )
        return self._runtime.apart().map(task, nbest)

    def for_set(self, references: References) -> Metric:
        if not self.needs_whole_set or self._whole_set:
            return self
        inner = self._metric.for_set(references)
        return CachedMetric(inner, self._component, self._runtime, digest(references))


def _itself(metric: Metric) -> Metric:
    return metric
