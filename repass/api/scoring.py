"""`repass.read` and `repass.score`: making a list, and adding features to it."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from repass.api.inputs import (
    Hypotheses,
    Scores,
    as_nbest,
    as_number,
    described,
    listed,
    warning_once,
    with_inputs,
)
from repass.api.models import Model, feature_of
from repass.data.files import PathLike
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.data.references import References
from repass.errors import RepassError, excerpt
from repass.features import apply
from repass.features.base import Feature, Needs
from repass.passes.chain import ENOUGH
from repass.passes.component import Component, Resolver
from repass.passes.runtime import Runtime
from repass.passes.scoring import add_features, check_feature
from repass.plugins.find import users_code

Scorer = str | Callable[..., float] | Feature | Model


@warning_once()
def read(
    path: PathLike,
    *,
    references: PathLike | Iterable[PathLike] = (),
    source: PathLike | None = None,
    format: str | None = None,
) -> tuple[NBest, References]:
    """A list in any format, and its references: those of the files named, its own, or else none."""
    files = [references] if isinstance(references, str | os.PathLike) else list(references)
    listing = read_listing(path, format, references=files, source=source)
    return listing.nbest, listing.references or []


@warning_once()
def score(
    hypotheses: Hypotheses,
    features: Scorer | Iterable[Scorer] | Mapping[str, Scorer] = (),
    *,
    scores: Scores | Mapping[str, Scores] | None = None,
    source: Iterable[str] | None = None,
    language: str | None = None,
) -> NBest:
    """The hypotheses as a list with a column, or several, for each feature.

    A feature is a function from a text to a number, a string as after `-f` on the command line,
    a model from `train`, or an object with `score(nbest)`. A dict gives them names. `scores`
    are the first pass's, higher being better, in the shape of `hypotheses`; or a dict of such.
    """
    nbest = with_inputs(as_nbest(hypotheses, "hypotheses"), scores, source)
    components, runtime = as_features(features), Runtime()
    for each in components:
        if each.label in nbest.column_names:
            advice = f'Start from the unscored list, or rename it: {{"new_{each.label}": feature}}.'
            raise RepassError(f"there is already a column '{each.label}'. {advice}")
        check_feature(runtime.trained(each), nbest, runtime)
    scored = add_features(components, nbest.with_language(language or nbest.language), runtime)
    if len(scored) >= ENOUGH:
        runtime.report_figures()
    return scored


def as_features(features: Any) -> list[Component]:
    return [as_feature(name, feature) for name, feature in _named(features)]


@dataclass(frozen=True)
class _Function:
    """A Python callable as a feature. It may be a lambda, a partial or a method."""

    name: str
    call: Callable[..., Any]

    @property
    def needs(self) -> Needs:
        return apply.needs_of_function(self.call)

    def score(self, nbest: NBest) -> Mapping[str, list[float]]:
        with users_code(f"scoring with '{self.name}'"):
            given = zip(nbest.texts, apply.sources_for(self.needs, nbest), strict=True)
            return {self.name: [self._value(text, source) for text, source in given]}

    def _value(self, text: str, source: Mapping[str, str]) -> float:
        if (number := as_number(value := self.call(text, **source))) is None:
            advice = "Does every path through it return one?" if value is None else ""
            cause = f"'{self.name}' must give a number, but gave {described(value)}"
            raise RepassError(f"{cause} for {excerpt(text)}. {advice}".strip())
        return number


def _named(features: Any) -> list[tuple[str | None, Any]]:
    if isinstance(features, Mapping):
        return [(str(name), feature) for name, feature in features.items()]
    if isinstance(features, str) or not isinstance(features, Iterable) or callable(features):
        return [(None, features)]
    if isinstance(features, list | tuple) and not features:
        return []
    return [(None, feature) for feature in listed(features, "features", "a list or a dict")]


def as_feature(name: str | None, given: Any) -> Component:
    if isinstance(given, str):
        component = Resolver().feature(given)
        if component.trainer:
            raise RepassError(f'this trains nothing. Use repass.train("{component.use}", text).')
        return replace(component, name=name or component.name)
    if isinstance(given, Model):
        return replace(feature_of(given), name=name)
    if inspect.isclass(given) and hasattr(given, "score"):
        raise RepassError(f"give an object of the class, as in {given.__name__}().")
    if hasattr(given, "score"):
        return Component.of(given, type(given).__name__, name)
    if callable(given):
        function = given.func if isinstance(given, partial) else given
        own = getattr(function, "__name__", type(function).__name__).strip("<>")
        own = "function" if own == "score" else own  # as a model's method may well be called
        return Component.of(_Function(name or own, given), own, name)
    advice = " Give numbers that you have already as scores=." * isinstance(given, Iterable)
    cause = "a feature is a function, a string, a trained model or an object with `score(nbest)`"
    raise RepassError(f"{cause}, not {described(given)}.{advice}")
