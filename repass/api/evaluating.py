"""`repass.evaluate`: scores, with intervals and paired tests."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from repass.api.inputs import (
    Texts,
    as_nbest,
    as_references,
    described,
    listed,
    warning_once,
    with_inputs,
)
from repass.api.scoring import as_features
from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.language import Language
from repass.data.listing import Listing
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_texts
from repass.data.recordings import tracks_of
from repass.data.references import References
from repass.data.systems import line_up, line_up_lists
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.function import MeanScore
from repass.metrics.inputs import reference_language
from repass.metrics.resolve import make_metric
from repass.passes.component import Component
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features
from repass.report.check_counts import with_listed_terms
from repass.report.eval_inputs import groups_by, labelled
from repass.report.score_table import Output, ScoreTable, compare_systems

Systems = Mapping[str, NBest | Texts]
MetricLike = str | Metric | Callable[..., float]  # a function of (source, hypothesis, references)

_ONLY = "output"


@warning_once()
def evaluate(
    systems: Systems | NBest | Texts,
    references: Texts,
    metric: MetricLike | Iterable[MetricLike],
    *,
    source: Iterable[str] | None = None,
    features: Any = (),
    terms: PathLike | Sequence[object] | None = None,
    language: str | None = None,
    baseline: str | None = None,
    by: PathLike | Iterable[object] | None = None,
    samples: int | None = None,
    seed: int = 1,
) -> ScoreTable:
    """Score one system's output, or a dict of several, and test each against the first.

    An N-best list stands for its first choices. `by` is what the bootstrap resamples: a label
    for each segment, such as its speaker, or anything that `repass eval --by` takes. Each of
    `features`, as `score` takes them, is one more metric: its mean over a system's output.
    `terms` is a file as for --terms, a list of phrases, or such a list for each segment. It adds
    the metrics b-wer, u-wer, term-recall and term-precision.
    """
    several = by_name(systems)
    lists = as_systems({_ONLY: systems} if several is None else several, "systems")
    name, first = next(iter(lists.items()))
    nested = several is None and not isinstance(systems, NBest) and first.sizes.max() > 1
    what = "the output (several systems go in a dict)" if nested else f"'{name}'"
    truth = as_references(references, len(first), what)
    if by is None or isinstance(by, str | os.PathLike):
        groups = groups_by(None if by is None else os.fspath(by), list(lists.values()))
    elif len(labels := listed(by, "by", "a list of labels")) == len(first):
        groups = labelled("group", labels)
    else:
        raise RepassError(f"by has {len(labels)} labels for {len(first)} segments. Give one each.")
    in_language = reference_language(truth, language)
    sourced = next((nbest for nbest in lists.values() if nbest.source), first)
    segments = with_inputs(sourced, None, source).with_language(in_language)
    outputs = {n: Output(best_texts(own), truth, segments, [own]) for n, own in lists.items()}
    metrics = [*as_metrics(metric, in_language), *map(_FeatureMean, as_features(features))]
    if terms is not None:
        outputs, metrics = with_listed_terms(outputs, metrics, terms)
    baseline = None if baseline is None else str(baseline)
    return compare_systems(outputs, metrics, groups, baseline, samples, seed)


class _FeatureMean(MeanScore):
    def __init__(self, feature: Component) -> None:
        super().__init__(feature.label, higher_is_better=True)
        self._feature, self._runtime = feature, Runtime()

    def counts(self, nbest: NBest, references: References) -> Floats:
        nbest = replace(nbest, features={}).with_texts(nbest.texts)
        scored = add_features([replace(self._feature, name=SCORE)], nbest, self._runtime)
        return np.column_stack([scored.features[SCORE], np.ones(len(nbest.texts))])


def as_metrics(given: Any, language: Language | None = None) -> list[Metric]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    metrics = listed(given, "metric", "a name, or a list of them") if several else [given]
    for metric in metrics:
        if not (isinstance(metric, str | Metric) or callable(metric)):
            cause = 'a metric is a name such as "bleu" or "wer", a function or a repass.Metric'
            raise RepassError(f"{cause}, not {described(metric)}.")
    return [m if isinstance(m, Metric) else make_metric(m, None, language) for m in metrics]


def by_name(given: Any) -> Mapping[Any, Any] | None:
    """A dict of systems, or a data frame with a column for each."""
    frame = getattr(given, "ndim", None) == 2 and hasattr(given, "items")
    return dict(given.items()) if frame or isinstance(given, Mapping) else None


def as_systems(given: Mapping[Any, Any], what: str) -> dict[str, NBest]:
    """Lists of the same segments. Those with ids are put in the order of the first that has any."""
    lists = {str(n): as_nbest(each, f"{what}[{n!r}]", flat=True) for n, each in given.items()}
    if not lists:
        raise RepassError(f"{what} is empty. Give each system's name with its texts.")
    if any(map(tracks_of, lists.values())):
        return line_up_lists(lists)
    name, model = next(iter(lists.items()))
    for other, nbest in lists.items():
        if len(nbest) != len(model):
            cause = f"'{other}' has {len(nbest)} segments, but '{name}' has {len(model)}."
            raise RepassError(f"{cause} Give every system a text for each, if only an empty one.")
    keyed = {name: own for name, nbest in lists.items() if (own := Listing(nbest)).keyed}
    if not keyed:
        return lists
    if len({frozenset(own.nbest.ids) for own in keyed.values()}) > 1:
        raise RepassError(f"the lists of {what} differ in their ids. Are they of the same set?")
    lined = {n: own.nbest for n, own in line_up(keyed, {name: name for name in keyed}).items()}
    ids = next(iter(lined.values())).ids
    return {name: lined.get(name) or replace(nbest, ids=ids) for name, nbest in lists.items()}
