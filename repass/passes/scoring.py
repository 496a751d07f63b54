"""Adding features' columns to a list. Every command and function scores through `add_features`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy as np

from repass.data.arrays import offsets_of
from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_forms
from repass.data.sparse import Sparse
from repass.errors import RepassError, some
from repass.features import apply
from repass.features.base import Feature, Needs
from repass.passes.component import Component
from repass.passes.runtime import Runtime
from repass.passes.tasks import Task, segment_keys
from repass.workers.pieces import cut_evenly

Columns = dict[str, apply.Column]

_SMALLEST, _LARGEST = 50_000, 1_000_000  # characters in a piece
# These score a segment in less time than looking it up would take, so they are kept by list.
_FAST = {"length", "rank", "ngram", "distortion", "untranslated", "sparse-words", "lexical"}


@dataclass(frozen=True)
class Scoring(Task[Columns]):
    verb, remote = "Scoring", True

    needs: Needs = Needs()  # noqa: RUF009

    @staticmethod
    def build(component: Component) -> Feature:
        return component.instance or apply.build_feature(component.plugin, **component.supplied)

    def run(self, built: Feature, nbest: NBest) -> Columns:
        return apply.score_columns(built, self.component.label, nbest)

    def join(self, parts: Sequence[Columns]) -> Columns:
        self._check_alike([{key: type(c) for key, c in part.items()} for part in parts])
        return {key: _stacked([part[key] for part in parts]) for key in parts[0]}

    def cut(self, nbest: NBest) -> list[range]:
        if self.needs.whole_list or self.piece or len(nbest) == 1:
            return super().cut(nbest)
        lengths = np.fromiter(map(len, nbest.texts), np.int64, len(nbest.texts))
        costs = np.diff(offsets_of(lengths + 1)[nbest.offsets])
        return cut_evenly(costs.tolist(), _SMALLEST, _LARGEST)

    def settings(self, nbest: NBest) -> object:
        return nbest.form, {} if self.needs.text_only else nbest.side_forms

    def keys(self, nbest: NBest) -> Iterable[str]:
        if self.unit == "row":
            return nbest.texts
        # Of ours, only `consensus` reads the scores, and it need not name their column.
        ours = self.component.built_in and self.component.use != "consensus"
        return segment_keys(nbest, everything=not ours)

    def to_records(self, result: Columns, nbest: NBest) -> Sequence[Any]:
        values = {
            key: [c[row] for row in range(len(c))] if isinstance(c, Sparse) else c.tolist()
            for key, c in result.items()
        }
        bounds = range(len(nbest.texts) + 1) if self.unit == "row" else nbest.offsets.tolist()
        return [{key: own[a:b] for key, own in values.items()} for a, b in pairwise(bounds)]

    def from_records(self, records: Sequence[Any]) -> Columns:
        self._check_alike([record.keys() for record in records])
        columns = {key: [v for record in records for v in record[key]] for key in records[0]}
        return {
            key: Sparse.from_rows(own) if isinstance(own[0], dict) else np.array(own, np.float64)
            for key, own in columns.items()
        }

    def _check_alike(self, keys: Sequence[Any]) -> None:
        for own in keys:
            if own != keys[0]:
                label = self.component.label
                cause = f"'{label}' gave {some(keys[0])} for some segments and {some(own)}"
                advice = "Give the same columns always, or set whole_list=True."
                raise RepassError(f"{cause} for others. {advice}")


def _stacked(parts: Sequence[Any]) -> apply.Column:
    return Sparse.stacked(parts) if isinstance(parts[0], Sparse) else np.concatenate(parts)


def needs_of(feature: Component, runtime: Runtime) -> Needs:
    return runtime.traits(Scoring, feature.for_set(runtime.set)).needs


def check_feature(feature: Component, nbest: NBest, runtime: Runtime) -> None:
    """Refuse a bad model or option, and a list that the feature could not score."""
    feature = feature.for_set(runtime.set)
    traits = runtime.traits(Scoring, feature)
    apply.require_inputs(traits.needs, feature.label, nbest)
    if traits.checks:
        question = partial(apply.own_check, name=feature.label, nbest=nbest)
        runtime.once("check", nbest, partial(runtime.ask, Scoring, feature, question), [feature])


def add_features(features: Sequence[Component], nbest: NBest, runtime: Runtime) -> NBest:
    """Each feature sees the list without the others' columns, so it is cached apart from them."""
    scored, added = nbest, {}
    for feature in features:
        columns = feature_columns(feature.for_set(runtime.set), nbest, runtime)
        apply.warn_of_broken(feature.label, columns)
        name = feature.name
        if feature.instance is not None and name is None:  # as for two lambdas
            name = _unused(next(iter(columns)), scored.features.keys() - nbest.features)
        known = set(scored.column_names)
        scored = apply.add_columns(scored, apply.name_columns(columns, name))
        added[feature.label] = [name for name in scored.column_names if name not in known]
    runtime.note("columns", added)
    return scored


def feature_columns(feature: Component, nbest: NBest, runtime: Runtime) -> Columns:
    """Under the feature's own keys."""
    traits = runtime.traits(Scoring, feature)
    needs = traits.needs
    apply.require_inputs(needs, feature.label, nbest)
    by_list = needs.sees_others or (feature.built_in and feature.use in _FAST)
    unit = "list" if by_list else "row" if needs.text_only else "segment"
    task = Scoring(feature, unit, None if needs.sees_others else traits.piece, needs)  # type: ignore[arg-type]
    if needs.text_only:
        distinct, copies = apply.distinct_texts(nbest)
        return {key: column.take(copies) for key, column in runtime.map(task, distinct).items()}
    # A piece could not tell by itself what the set's source and prompts look like.
    sides = side_forms(nbest, [*[SOURCE] * needs.source, *needs.context])
    if not sides.keys() <= nbest.side_forms.keys():
        nbest = replace(nbest, side_forms={**nbest.side_forms, **sides})
    return runtime.map(task, nbest)


def _unused(name: str, taken: set[str]) -> str:
    names = (f"{name}{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)


def columns_noted(notes: Mapping[tuple[str, str, str], Any]) -> dict[str, list[str]]:
    """For each feature, the columns that it added to any list."""
    found: dict[str, dict[str, None]] = {}
    for added in (each for key, own in notes.items() if key[0] == "columns" for each in own):
        for label, names in added.items():
            found.setdefault(label, {}).update(dict.fromkeys(names))
    return {label: list(names) for label, names in found.items()}
