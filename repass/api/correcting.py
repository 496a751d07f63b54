"""`repass.correct`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from repass.api.evaluating import MetricLike, as_metrics
from repass.api.inputs import (
    Scores,
    Texts,
    as_nbest,
    as_references,
    described,
    warning_once,
    with_inputs,
)
from repass.correctors.base import Corrector
from repass.data.files import PathLike
from repass.data.language import Language
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.errors import RepassError
from repass.metrics.inputs import reference_language
from repass.passes.base import Tuning
from repass.passes.component import Component, Resolver
from repass.passes.correcting import Correcting
from repass.passes.fitting import Fitting
from repass.passes.runtime import SOLE, Runtime
from repass.plugins.spec import parse_spec
from repass.report.forms import likely_metric
from repass.terms import TERMS, Terms, has_terms, split_terms
from repass.terms.files import checked_terms, with_terms
from repass.terms.phrases import listed

_OUTPUT, _DEV = "hypotheses", "dev"  # the sets, named as their arguments are


@warning_once()
def correct(
    hypotheses: Texts | NBest,
    correctors: str | Corrector | Iterable[str | Corrector] = (),
    *,
    terms: PathLike | Terms = (),
    scores: Scores | None = None,
    source: Iterable[str] | None = None,
    dev: Texts | NBest | None = None,
    dev_references: Texts | None = None,
    dev_source: Iterable[str] | None = None,
    metric: MetricLike | None = None,
    language: str | None = None,
    seed: int = 1,
) -> list[str]:
    """The corrected text of each segment, which is given as a string or a list of hypotheses.

    `correctors` run in turn. Each is written as after --corrector, or is an object with `propose`.
    `terms` are corrected last: a file as for --terms, a list of phrases, or a list of phrases for
    each segment. With a `dev` set and `dev_references`, each corrector is tried on that first.
    """
    if (dev is None) != (dev_references is None):
        raise RepassError("tuning needs both dev= and dev_references=. Give both, or neither.")
    lists = {_OUTPUT: with_inputs(as_nbest(hypotheses, _OUTPUT, flat=True), scores, source)}
    output, references, tuning = Language.of(language) if language else None, {}, None
    if dev is not None:
        lists = {_DEV: with_inputs(as_nbest(dev, _DEV, flat=True), None, dev_source), **lists}
        references[_DEV] = as_references(dev_references, len(lists[_DEV]), _DEV)
        output = reference_language(references[_DEV], output)
        made = as_metrics(likely_metric(lists[_DEV]) if metric is None else metric, output)[0]
        tuning = Tuning(_DEV, Component.of(made, made.name), seed=seed)
    given = list(correctors) if isinstance(correctors, list | tuple) else [correctors]
    passes = [_pass(each, {}, seed) for each in given]
    shared, own = split_terms(terms)
    lists[_OUTPUT] = with_terms(lists[_OUTPUT], own)
    options = {"terms": str(shared)} if isinstance(shared, Path) else {}
    if shared and not isinstance(shared, Path):
        lists = {name: _with_shared(nbest, shared) for name, nbest in lists.items()}
    if options or has_terms(lists[_OUTPUT]):
        passes.append(_pass("correct-terms", options, seed))
    sets = {name: {SOLE: nbest} for name, nbest in lists.items()}
    if not passes:
        return best_texts(lists[_OUTPUT])
    passes = [replace(each, tune=tuning) for each in passes]
    return best_texts(Fitting(passes, sets, references, Runtime(), output).output(_OUTPUT))


def _pass(given: object, options: Mapping[str, Any], seed: int) -> Correcting:
    if hasattr(given, "propose"):
        use = type(given).__name__
        return Correcting(use=use, components=[Component.of(given, use)])
    if not isinstance(given, str):
        cause = f"a corrector is a string or an object with `propose`, not {described(given)}."
        raise RepassError(f"{cause} Give a list of names as terms=.")
    spec = parse_spec("corrector", given)
    return Correcting(use=spec.use).with_options({**spec.options, **options}, Resolver(seed=seed))


def _with_shared(nbest: NBest, terms: Terms) -> NBest:
    """The corrector's option names a file, so terms in memory are added to each segment's own."""
    phrases = listed(checked_terms(terms, "terms"))
    given = (checked_terms(own.get(TERMS), "terms") for own in nbest.context or [{}] * len(nbest))
    return with_terms(nbest, [[*listed(own), *phrases] if own else phrases for own in given])
