"""`repass.combine_systems`. It is not `combine`, since a subpackage has that name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from repass.api.evaluating import MetricLike, Systems, as_metrics, as_systems, by_name
from repass.api.inputs import Texts, as_references, described, warning_once, with_inputs
from repass.api.scoring import as_features
from repass.data.files import PathLike
from repass.data.judged import Judged
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.errors import RepassError, some
from repass.metrics.inputs import reference_language
from repass.passes.base import Tuning
from repass.passes.combining import CHOOSE, Combining
from repass.passes.component import Component, Resolver
from repass.passes.fitting import Fitting
from repass.passes.runtime import SOLE, Runtime
from repass.report.forms import likely_metric
from repass.terms import Terms, split_terms
from repass.terms.files import with_terms

_OUTPUT, _DEV = "systems", "dev"  # the sets, named as their arguments are


@warning_once()
def combine_systems(
    systems: Systems | NBest,
    *,
    source: Iterable[str] | None = None,
    dev: Systems | NBest | None = None,
    dev_references: Texts | None = None,
    dev_source: Iterable[str] | None = None,
    metric: MetricLike | None = None,
    method: str | None = None,
    lm: PathLike | None = None,
    features: Any = (),
    weights: Mapping[str, float] | PathLike | None = None,
    terms: PathLike | Terms = (),
    checks: bool | Sequence[str] | None = None,
    alone: bool = False,
    language: str | None = None,
    seed: int = 1,
) -> list[str]:
    """One text for each segment, from a dict of several systems' texts or N-best lists.

    Translations get one system's own line, unless the `method` is network or memt. With the same
    systems' output for a `dev` set, and `dev_references`, the combination is tuned. `lm` is an
    n-gram model for those two, and `features`, as `score` takes them, are for select. With no dev
    set, `weights` gives those of the systems and features by name. `terms` is a file as for
    --terms, a list of phrases, a glossary as a dict, or a list with either for each segment.
    """
    if (dev is None) != (dev_references is None):
        raise RepassError("tuning needs both dev= and dev_references=. Give both, or neither.")
    sets, references = {_OUTPUT: _lists(systems, source, _OUTPUT)}, {}
    output, first = Language.of(language) if language else None, next(iter(sets[_OUTPUT].values()))
    if dev is not None:
        sets = {_DEV: _lists(dev, dev_source, _DEV), **sets}
        if (tuned := sets[_DEV].keys()) != sets[_OUTPUT].keys():
            cause = f"dev has the systems {some(tuned, 20)}, not {some(sets[_OUTPUT], 20)}."
            raise RepassError(f"{cause} Tune on the same systems, under the same names.")
        references[_DEV] = as_references(dev_references, len(next(iter(sets[_DEV].values()))), _DEV)
        output = reference_language(references[_DEV], output)
    shared, own = split_terms(terms)
    sets[_OUTPUT] = {name: with_terms(nbest, own) for name, nbest in sets[_OUTPUT].items()}
    scored = isinstance(references.get(_DEV, [()])[0], Judged)
    usual = "human" if scored else likely_metric(first)
    made = as_metrics(usual if metric is None else metric, output)[0]
    scoring = Component.of(made, made.name)
    options = {"methods": method and [method], "lm": lm and os.fspath(lm), "alone": alone}
    options = {key: value for key, value in options.items() if value}
    combining = Combining(
        use=CHOOSE,
        features=[replace(each, name=each.label) for each in as_features(features)],
        weights=Path(weights) if isinstance(weights, str | os.PathLike) else weights,
        tune=Tuning(_DEV, scoring, seed=seed) if references else None,
    ).with_options({**options, "terms": shared, "checks": checks}, Resolver(seed=seed))
    given = None if metric is None else scoring
    fitting = Fitting([combining], sets, references, Runtime(), output, given)
    return best_texts(fitting.output(_OUTPUT))


def _lists(given: Any, source: Iterable[str] | None, what: str) -> dict[str, NBest]:
    if (several := by_name(given)) is None and not isinstance(given, NBest):
        cause = f'{what} must be a dict such as {{"a": texts, "b": texts}}, or an NBest'
        raise RepassError(f"{cause}, not {described(given)}.")
    lists = {SOLE: given} if several is None else as_systems(several, what)
    texts = with_inputs(next(iter(lists.values())), None, source).source
    return {name: replace(nbest, source=texts or nbest.source) for name, nbest in lists.items()}
