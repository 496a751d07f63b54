"""The N-best list: the one type that readers make, features extend and passes transform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from repass.data.alignment import Links
from repass.data.arrays import Floats, Ints, frozen, group_of, offsets_of, span_of, take_groups
from repass.data.conversion import convert
from repass.data.form import Form, detect_form
from repass.data.language import Language, detect_language
from repass.data.sparse import Sparse
from repass.errors import RepassError

if TYPE_CHECKING:
    from repass.data.lattice.frames import Frames
    from repass.data.lattice.graph import Lattice

SCORE = "score"  # the column that holds the total of the system that made the list

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Origin:
    """Where the rows stood among the `count` hypotheses of the file; -1 for one that did not."""

    rows: Ints
    count: int

    @classmethod
    def skipping(cls, rows: int, added: Sequence[int]) -> "Origin":
        """For rows in the file's order, but for some that a reader added."""
        listed = np.ones(rows, bool)
        listed[list(added)] = False
        return cls(np.where(listed, np.cumsum(listed) - 1, -1), int(listed.sum()))


@dataclass(frozen=True, eq=False, repr=False)
class NBest:
    """Hypotheses for a set of segments: immutable, columnar and ragged.

    Segment s owns rows `offsets[s]` to `offsets[s + 1]`, best first, and has at least one.
    Scores are natural logs, higher is better. References are kept apart, so that nothing
    that scores or ranks a list can see them.
    """

    ids: Sequence[str]  # for each segment
    offsets: Ints
    texts: Sequence[str]  # for each row
    features: Mapping[str, Floats] = field(default_factory=dict)
    form: Form = field(default_factory=Form)
    sparse: Sparse | None = None
    links: Links | None = None  # for each row, between the source's words and its own
    details: Sequence[Mapping[str, Any]] | None = None  # for each row, such as its system
    source: Sequence[str] | None = None  # for each segment
    context: Sequence[Mapping[str, Any]] | None = None  # for each segment, such as its speaker
    moved: Origin | None = None  # set once the rows are no longer just the file's; see `origin`
    side_forms: Mapping[str, Form] = field(default_factory=dict)  # if known; see sides.py
    # For each segment, all that the first pass found. The rows are some of its paths.
    lattices: "Sequence[Lattice | Frames | None] | None" = None

    def __post_init__(self) -> None:
        for name in ("ids", "texts", "details", "source", "context", "lattices"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, tuple(value))
        object.__setattr__(self, "offsets", frozen(self.offsets, np.int64))
        self._check_shapes()
        object.__setattr__(self, "features", MappingProxyType(self._as_columns(self.features)))

    def __reduce__(self) -> tuple[Any, ...]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return NBest, tuple((values | {"features": dict(self.features)}).values())

    def _check_shapes(self) -> None:
        segments, rows = len(self.ids), len(self.texts)
        if len(self.offsets) != segments + 1 or self.offsets[0] != 0 or self.offsets[-1] != rows:
            raise RepassError(f"the offsets do not divide {rows} rows into {segments} segments.")
        if np.count_nonzero(self.sizes < 1):
            empty = self.ids[int(np.argmin(self.sizes))]
            raise RepassError(f"segment '{empty}' has no hypothesis. Give it an empty one.")
        lengths = {"sparse": rows, "links": rows, "details": rows}
        lengths |= dict.fromkeys(("source", "context", "lattices"), segments)
        for name, length in lengths.items():
            if (value := getattr(self, name)) is not None and len(value) != length:
                raise RepassError(f"{name} has {len(value)} entries where {length} are needed.")

    def _as_columns(self, given: Mapping[str, ArrayLike]) -> dict[str, Floats]:
        rows, columns = len(self.texts), {}
        for name, values in given.items():
            columns[name] = column = frozen(values, np.float64)
            if column.shape != (rows,):
                raise RepassError(f"'{name}' has shape {column.shape}, for {rows} hypotheses.")
        return columns

    @classmethod
    def from_lists(
        cls,
        hypotheses: Sequence[Sequence[str]],
        scores: Sequence[Sequence[float]] | None = None,
        *,
        ids: Sequence[str] | None = None,
        source: Sequence[str] | None = None,
    ) -> "NBest":
        """Build from each segment's texts, best first, and optionally their first-pass scores."""
        if any(isinstance(group, str) for group in hypotheses):
            raise RepassError("give a list of hypotheses for each segment, not one string.")
        sizes = [len(group) for group in hypotheses]
        if scores is not None and [len(group) for group in scores] != sizes:
            raise RepassError("give exactly one score for each hypothesis.")
        texts = [text for group in hypotheses for text in group]
        if odd := [kind for kind in set(map(type, texts)) if not issubclass(kind, str)]:
            raise RepassError(f"a hypothesis is of type {odd[0].__name__}. Give each as a string.")
        if isinstance(source, str):
            raise RepassError("give a list with a source text for each segment, not one string.")
        features = {} if scores is None else {SCORE: _numbers([s for own in scores for s in own])}
        ids = list(map(str, range(len(sizes)) if ids is None else ids))
        if not len(set(ids)) == len(ids) == len(sizes):
            raise RepassError(f"give each of the {len(sizes)} segments an id of its own.")
        return cls(ids, offsets_of(sizes), texts, features, detect_form(texts), source=source)

    def __len__(self) -> int:
        """The number of segments."""
        return len(self.ids)

    def __repr__(self) -> str:
        sizes = f"{len(self)} segments, {len(self.texts)} hypotheses"
        return f"NBest({sizes}, features={list(self.features)})"

    @property
    def sizes(self) -> Ints:
        """How many hypotheses each segment has."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def segment_of(self) -> Ints:
        """Each row's segment."""
        return group_of(self.offsets)

    @property
    def ranks(self) -> Ints:
        """Each row's place in its segment, from 0."""
        return np.arange(len(self.texts)) - self.offsets[:-1].repeat(self.sizes)

    @cached_property
    def language(self) -> Language:
        """The language in the form; where none was set, that of the script of all these texts."""
        code = self.form.language
        return Language.of(code) if code else detect_language(self.texts)

    @property
    def origin(self) -> Origin:
        return self.moved or Origin(np.arange(len(self.texts)), len(self.texts))

    @property
    def column_names(self) -> list[str]:
        """The dense features' names, then the sparse ones'."""
        return [*self.features, *(self.sparse.names if self.sparse else ())]

    def take(self, rows: ArrayLike) -> "NBest":
        """The given rows, which must keep the segments' order. Segments left with none go."""
        chosen = np.asarray(rows, dtype=np.int64)
        owners = self.segment_of[chosen]
        if np.count_nonzero(owners[1:] < owners[:-1]):
            raise RepassError("rows must be taken segment by segment, in order.")
        sizes = np.bincount(owners)
        segments = sizes.nonzero()[0]
        return _taken(self, segments, chosen, offsets_of(sizes[segments]))

    def part(self, first: int, last: int) -> "NBest":
        """The segments from `first`, and before `last`. The arrays are shared, not copied."""
        if last - first == len(self):
            return self
        offsets, rows = span_of(self.offsets, segments := slice(first, last))
        if self.moved:
            origin = Origin(self.moved.rows[rows], self.moved.count)
        else:
            origin = Origin(np.arange(rows.start, rows.stop), len(self.texts))
        return NBest(
            ids=self.ids[segments],
            offsets=offsets,
            texts=self.texts[rows],
            features={name: column[rows] for name, column in self.features.items()},
            form=self.form,
            sparse=self.sparse and self.sparse.part(rows),
            links=self.links and self.links.part(rows),
            details=self.details and self.details[rows],
            source=self.source and self.source[segments],
            context=self.context and self.context[segments],
            moved=origin,
            side_forms=self.side_forms,
            lattices=self.lattices and self.lattices[segments],
        )

    def with_features(self, columns: Mapping[str, ArrayLike]) -> "NBest":
        """A copy with these columns added, or replacing those of the same name."""
        copy = object.__new__(NBest)  # `replace` would check every field again
        features = MappingProxyType({**self.features, **self._as_columns(columns)})
        vars(copy).update(vars(self), features=features)
        return copy

    def with_texts(self, texts: Sequence[str], form: Form | None = None) -> "NBest":
        """A copy with other texts in the same language. Links and lattices go with the old."""
        own = self.form
        if form is None:  # new texts can lose subword marks and escapes, but never gain them
            form = detect_form(texts)
            subwords = own.subwords if form.subwords else None
            form = replace(form, subwords=subwords, escaped=own.escaped and form.escaped)
        form = replace(form, language=form.language or own.language)
        return replace(self, texts=texts, form=form, links=None, lattices=None)

    def with_language(self, language: Language | str) -> "NBest":
        """A copy whose form names the language, which its parts and copies then keep."""
        return replace(self, form=replace(self.form, language=Language.of(language).code))

    def in_form(self, form: Form) -> "NBest":
        """A copy whose texts are converted to a form. Links stay if no word moved."""
        texts = convert(self.texts, self.form, form)
        if texts is self.texts:
            return self
        subwords = form.subwords if form.subwords == self.form.subwords else None
        made = replace(detect_form(texts), subwords=subwords, escaped=form.escaped)
        converted = self.with_texts(texts, made)
        pairs = zip(self.texts, texts, strict=True)
        if self.links and all(old.count(" ") == new.count(" ") for old, new in pairs):
            return replace(converted, links=self.links)
        return converted

    def in_words(self) -> "NBest":
        """A copy with any subword marks merged, as metrics and users must see the text."""
        return self.in_form(replace(self.form, subwords=None)) if self.form.subwords else self


def reordered(nbest: NBest, segments: Sequence[int]) -> NBest:
    """Whole segments, by their positions, in any order."""
    chosen = np.array(segments, np.int64)
    return _taken(nbest, chosen, *take_groups(nbest.offsets, chosen))


def _taken(nbest: NBest, segments: Ints, rows: Ints, offsets: Ints) -> NBest:
    origin = nbest.origin
    return NBest(
        ids=_pick(nbest.ids, segments),
        offsets=offsets,
        texts=_pick(nbest.texts, rows),
        features={name: column[rows] for name, column in nbest.features.items()},
        form=nbest.form,
        sparse=nbest.sparse and nbest.sparse.take(rows),
        links=nbest.links and nbest.links.take(rows),
        details=nbest.details and _pick(nbest.details, rows),
        source=nbest.source and _pick(nbest.source, segments),
        context=nbest.context and _pick(nbest.context, segments),
        moved=Origin(origin.rows[rows], origin.count),
        side_forms=nbest.side_forms,
        lattices=nbest.lattices and _pick(nbest.lattices, segments),
    )


def _numbers(scores: Sequence[float]) -> Floats:
    try:
        return np.array(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise RepassError(f"give each score as a number ({error}).") from None


def _pick(items: Sequence[T], positions: Ints) -> list[T]:
    return [items[position] for position in positions.tolist()]
