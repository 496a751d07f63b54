"""`repass.read` and `repass.score`: making a list, and adding features to it."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from repass.data.files import PathLike
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.data.references import References
from repass.errors import RepassError, excerpt
from repass.features import apply
from repass.features.base import Feature, Needs
from repass.notebook.inputs import (
    Hypotheses,
    Scores,
    as_nbest,
    as_number,
    described,
    listed,
    warning_once,
    with_inputs,
)
from repass.notebook.models import Model, feature_of
from repass.pipeline.parts import plan_feature
from repass.plugins.find import users_code
from repass.plugins.spec import parse_spec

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
) -> NBest:
    """The hypotheses as a list with a column, or several, for each feature.

    A feature is a function from a text to a number, a string as after `-f` on the command line,
    a model from `train`, or an object with `score(nbest)`. A dict gives them names. `scores`
    are the first pass's, higher being better, in the shape of `hypotheses`; or a dict of such.
    """
    nbest = scored = with_inputs(as_nbest(hypotheses, "hypotheses"), scores, source)
    built = [_built(name, feature) for name, feature in _named(features)]
    for each in built:
        apply.check_needs(each.feature, each.label, nbest)
    for each in built:
        columns = apply.score_columns(each.feature, each.label, nbest)
        name = each.name or _free(next(iter(columns)), scored.features.keys() - nbest.features)
        if name in scored.column_names:
            advice = f'Start from the unscored list, or rename it: {{"new_{name}": feature}}.'
            raise RepassError(f"there is already a column '{name}'. {advice}")
        scored = apply.add_columns(scored, apply.name_columns(columns, name))
    return scored


@dataclass(frozen=True)
class _Built:
    name: str | None  # None lets the feature name its own column
    label: str
    feature: Feature


@dataclass(frozen=True)
class _Function:
    """Unlike a plug-in's, this may be a lambda, a partial or a method."""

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


def _built(name: str | None, given: Any) -> _Built:
    if isinstance(given, str):
        plan = plan_feature(parse_spec("feature", given))
        if plan.trainer:
            raise RepassError(f'`score` trains nothing. Use repass.train("{plan.use}", text).')
        return _Built(name or plan.name, name or plan.label, apply.build_feature(plan.plugin))
    if isinstance(given, Model):
        kind, feature = feature_of(given)
        return _Built(name, name or kind, feature)
    if inspect.isclass(given) and hasattr(given, "score"):
        raise RepassError(f"give an object of the class, as in {given.__name__}().")
    if hasattr(given, "score"):
        return _Built(name, name or type(given).__name__, given)
    if callable(given):
        function = given.func if isinstance(given, partial) else given
        own = getattr(function, "__name__", type(function).__name__).strip("<>")
        own = "function" if own == "score" else own  # as a model's method may well be called
        return _Built(name, name or own, _Function(name or own, given))
    advice = " Give numbers that you have already as scores=." * isinstance(given, Iterable)
    cause = "a feature is a function, a string, a trained model or an object with `score(nbest)`"
    raise RepassError(f"{cause}, not {described(given)}.{advice}")


def _free(name: str, taken: set[str]) -> str:
    """Two lambdas in one call are `lambda` and `lambda2`."""
    names = (f"{name}{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)
