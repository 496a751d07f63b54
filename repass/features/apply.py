"""Running any feature on a list: meeting its needs, and checking and naming what it returns."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Floats, Ints
from repass.data.conversion import convert
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.ranking import is_broken
from repass.data.sides import SOURCE
from repass.data.sparse import Sparse
from repass.data.tokens import number_words
from repass.errors import RepassError, log, suggest
from repass.features.base import Feature, Needs, Steps, can_step, needs_of
from repass.plugins.find import guard
from repass.plugins.options import Plugin, text_argument

Column = Floats | Sparse


@dataclass(frozen=True)
class TextFunction:
    """A plain function from a text to a number, as a feature. It may also take `source`."""

    function: Callable[..., float]
    options: Mapping[str, Any]

    @property
    def needs(self) -> Needs:
        return needs_of_function(self.function)

    def score(self, nbest: NBest) -> Mapping[str, list[float]]:
        given = zip(nbest.texts, sources_for(self.needs, nbest), strict=True)
        values = [self.function(text, **source, **self.options) for text, source in given]
        return {self.function.__name__: values}


def needs_of_function(function: Callable[..., Any]) -> Needs:
    sourced = SOURCE in text_argument(function)[1:]
    return Needs(source=sourced, text_only=not sourced)


def sources_for(needs: Needs, nbest: NBest) -> Iterable[Mapping[str, str]]:
    """For each row, a function's arguments beside its text."""
    if not (needs.source and nbest.source):
        return repeat({}, len(nbest.texts))
    return [{SOURCE: nbest.source[segment]} for segment in nbest.segment_of.tolist()]


def build_feature(plugin: Plugin, **supplied: Any) -> Feature:
    if not inspect.isclass(plugin.factory):
        return TextFunction(plugin.factory, {**plugin.arguments, **supplied})
    if not (hasattr(plugin.factory, "score") or can_step(plugin.factory)):
        raise RepassError(f"{plugin.factory.__name__} needs a method `score(self, nbest)`.")
    feature: Feature = plugin.make(**supplied)
    return feature


def check_needs(feature: Feature, name: str, nbest: NBest) -> None:
    """Refuse a list that the feature could not score."""
    require_inputs(needs_of(feature), name, nbest)
    own_check(feature, name, nbest)


def require_inputs(needs: Needs, name: str, nbest: NBest) -> None:
    if needs.source and nbest.source is None:
        raise RepassError(f"'{name}' needs the source text. Give it with --source or `source`.")
    if needs.links and nbest.links is None:
        raise RepassError(f"'{name}' needs word alignments, and the list has none.")
    for key in needs.context:
        if not nbest.context or any(key not in context for context in nbest.context):
            raise RepassError(f"'{name}' needs the key '{key}' on every segment of the list.")
    for column in needs.columns:
        if column not in nbest.features:
            advice = suggest(column, nbest.features)
            raise RepassError(f"'{name}' needs the column '{column}'. {advice}")


def own_check(feature: Feature, name: str, nbest: NBest) -> None:
    if hasattr(feature, "check"):
        with guard(type(feature), f"checking '{name}'"):
            feature.check(nbest)


def score_columns(feature: Feature, name: str, nbest: NBest) -> dict[str, Column]:
    """The feature's columns, under its own keys, for the texts in the form that it needs.

    `name` is for messages.
    """
    check_needs(feature, name, nbest)
    needs = needs_of(feature)
    nbest = in_form(nbest, needs.form)
    if needs.links and nbest.links is None:
        raise RepassError(f"'{name}' needs word alignments, but also other words than they index.")
    with guard(getattr(feature, "function", type(feature)), f"scoring with '{name}'"):
        if not hasattr(feature, "score"):
            return dict(score_by_steps(cast(Steps, feature), name, nbest))
        returned = feature.score(nbest)
    return checked_columns(returned, name, len(nbest.texts))


def score_by_steps(feature: Steps, name: str, nbest: NBest) -> dict[str, Floats]:
    """The sums of each text's steps. All the texts take their first step together, and so on."""
    tokens, totals = number_words(nbest.texts), dict[str, Floats]()
    words = encoded(feature, tokens.words)[tokens.ids]
    states = checked_states(feature.start(nbest), name, len(nbest))[nbest.segment_of]

    def add(rows: Ints, scores: object) -> None:
        for key, column in checked_columns(scores, name, len(rows)).items():
            totals.setdefault(key, np.zeros(len(states)))[rows] += cast(Floats, column)

    for position in range(tokens.lengths.max()):
        rows = np.flatnonzero(tokens.lengths > position)
        given = plain(states[rows]), plain(words[tokens.offsets[rows] + position])
        scores, states[rows] = checked_step(feature.step(*given), name, len(rows))
        add(rows, scores)
    add(np.arange(len(states)), feature.end(plain(states)))
    return totals


def encoded(feature: Steps, words: Sequence[str]) -> NDArray[Any]:
    """The words as the feature's `step` takes them."""
    encode = getattr(feature, "encode", None)
    return np.asarray(encode(words)) if encode else np.fromiter(words, object, len(words))


def plain(values: NDArray[Any]) -> Any:
    """Objects go to a feature as a list, and numbers as an array."""
    return values.tolist() if values.dtype == object else values


def checked_step(returned: Any, name: str, count: int) -> tuple[object, NDArray[Any]]:
    if not (isinstance(returned, tuple) and len(returned) == 2):
        raise RepassError(f"the method `step` of '{name}' must give a pair: scores, and states.")
    return returned[0], checked_states(returned[1], name, count)


def checked_states(states: Any, name: str, count: int) -> NDArray[Any]:
    if not isinstance(states, Sized) or len(states) != count:
        raise RepassError(f"'{name}' must give a list of {count} states here, one for each given.")
    if isinstance(states, np.ndarray) and states.dtype.kind == "i" and states.ndim == 1:
        return states.astype(np.int64, copy=False)
    return np.fromiter(cast(Iterable[Any], states), object, count)


def in_form(nbest: NBest, wanted: Form | None) -> NBest:
    """The result's form follows from the two forms alone, so no batch is judged by itself.

    A model of one case gets that case, also if the list should have it already.
    """
    had = nbest.form
    if wanted is None and not had.subwords:
        return nbest
    wanted = wanted or replace(had, case=None, subwords=None)
    single_case = wanted.case in ("lower", "upper") and wanted.case == had.case
    if single_case and not _is_in_case("\n".join(nbest.texts), wanted.case):
        nbest = replace(nbest, form=replace(had, case="mixed"))
    if (converted := nbest.in_form(wanted)) is nbest:
        return nbest
    lowered = wanted.case == "mixed" and had.case in ("lower", "upper")
    form = replace(
        converted.form,
        case="lower" if lowered else wanted.case or had.case,
        punctuation=(had.punctuation in ("split", "attached") and wanted.punctuation)
        or had.punctuation,
        subwords=had.subwords if had.subwords == wanted.subwords else None,
        escaped=wanted.escaped,
    )
    return replace(converted, form=form)


def texts_in_form(texts: Sequence[str], had: Form, wanted: Form | None) -> Sequence[str]:
    """As `in_form`, for texts that are not a list's."""
    if wanted is None:
        return texts
    unsure = wanted.case == had.case and not _is_in_case("\n".join(texts), wanted.case)
    return convert(texts, replace(had, case="mixed") if unsure else had, wanted)


def _is_in_case(text: str, case: str | None) -> bool:
    return text == (text.lower() if case == "lower" else text.upper())


def warn_of_broken(name: str, columns: Mapping[str, Column]) -> None:
    dense = [column for column in columns.values() if not isinstance(column, Sparse)]
    if broken := sum(np.count_nonzero(is_broken(column)) for column in dense):
        log.warning("'%s' gave %d broken scores; those hypotheses rank last.", name, broken)


def name_columns(columns: Mapping[str, Column], name: str | None) -> dict[str, Column]:
    """The first column is `name`, or keeps its key if there is none; the rest are NAME_key."""
    first = next(iter(columns))
    main = name or first
    return {main if key == first else f"{main}_{key}": column for key, column in columns.items()}


def check_new(name: str, columns: Collection[str]) -> None:
    if name in columns:
        cause = f"there is already a column '{name}'."
        raise RepassError(f"{cause} Give the feature another name, as in new_{name}=...")


def add_columns(nbest: NBest, columns: Mapping[str, Column]) -> NBest:
    """The names within a `Sparse` are put after its own, as NAME_own."""
    dense, sparse, taken = {}, nbest.sparse, set(nbest.column_names)
    for name, column in columns.items():
        if isinstance(column, Sparse):
            names = tuple(f"{name}_{own}" for own in column.names)
            named = replace(column, names=names)
            sparse = named if sparse is None else sparse.beside(named)
        else:
            names, dense[name] = (name,), column
        for new in names:
            check_new(new, taken)
            taken.add(new)
    return (nbest if sparse is nbest.sparse else replace(nbest, sparse=sparse)).with_features(dense)


def distinct_texts(nbest: NBest) -> tuple[NBest, Ints]:
    """The list cut to each text's first row, and for each original row its place in that."""
    places: dict[str, int] = {}
    copies = np.array([places.setdefault(text, len(places)) for text in nbest.texts])
    bare = replace(nbest, features={}, sparse=None, links=None)
    if len(places) == len(copies):
        return bare, copies
    return bare.take(np.flatnonzero(np.diff(np.maximum.accumulate(copies), prepend=-1))), copies


def checked_columns(returned: object, name: str, rows: int) -> dict[str, Column]:
    columns = returned if isinstance(returned, Mapping) else {name: returned}
    checked: dict[str, Column] = {}
    for key, values in columns.items():
        if isinstance(values, Sparse):
            checked[str(key)] = _checked_sparse(values, name, rows)
            continue
        try:
            column = np.asarray(values)
        except ValueError:
            column = np.asarray(None)
        if column.dtype.kind not in "biuf" or column.shape != (rows,):
            found = f"shape {column.shape}" if column.dtype.kind in "biuf" else "other than numbers"
            raise RepassError(f"'{name}' must give {rows} numbers, one a text, but gave {found}.")
        checked[str(key)] = column.astype(np.float64)
    if not checked:
        raise RepassError(f"'{name}' gave no column.")
    return checked


def _checked_sparse(sparse: Sparse, name: str, rows: int) -> Sparse:
    """The optimisers' kernels follow these indices unchecked."""
    if len(sparse) != rows:
        cause = f"'{name}' must give {rows} sparse rows, one a text, but gave {len(sparse)}."
        raise RepassError(cause)
    if not (
        sparse.offsets[0] == 0
        and (np.diff(sparse.offsets) >= 0).all()
        and (sparse.offsets[-1],) == sparse.columns.shape == sparse.values.shape
        and ((sparse.columns >= 0) & (sparse.columns < len(sparse.names))).all()
    ):
        cause = f"'{name}' gave sparse features whose arrays do not fit together."
        raise RepassError(f"{cause} Build them with Sparse.from_rows.")
    if not np.isfinite(sparse.values).all():
        raise RepassError(f"'{name}' gave a sparse value that is not a finite number.")
    return replace(sparse, names=tuple(map(str, sparse.names)))
