"""A task is one component's work on segments. The runtime decides where, and what to reuse."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import offsets_of
from repass.data.concatenation import concatenated
from repass.data.lattice.records import from_record, to_record
from repass.data.nbest import NBest
from repass.data.sparse import Sparse
from repass.features.base import Needs, needs_of
from repass.passes.component import Component

R = TypeVar("R")


@dataclass(frozen=True)
class Traits:
    """What a component says of itself once it is built."""

    needs: Needs
    piece: int | None  # the segments that it wants in one call
    checks: bool  # it has a method `check`


def traits_of(built: Any) -> Traits:
    return Traits(needs_of(built), getattr(built, "piece", None), hasattr(built, "check"))


@dataclass(frozen=True)
class Task(Generic[R]):
    """`unit` is what a result belongs to: a row, a segment, or the list as a whole.

    It is None for work that is quicker to do again than to look up.
    """

    verb: ClassVar[str] = "Running"  # for messages, as in "Scoring"
    announced: ClassVar[bool] = True  # a run says when it starts on it
    remote: ClassVar[bool] = False  # it may go to the workers

    component: Component
    unit: Literal["row", "segment", "list"] | None = None
    piece: int | None = None  # the most segments in one call
    others: Sequence[Component] = field(default=(), kw_only=True)  # that it uses besides its own

    @staticmethod
    def build(component: Component) -> Any:
        return component.make()

    def run(self, built: Any, nbest: NBest) -> R:
        raise NotImplementedError

    def join(self, parts: Sequence[R]) -> R:
        """The results of consecutive pieces, as one."""
        raise NotImplementedError

    def cut(self, nbest: NBest) -> list[range]:
        """The segments of each call."""
        size = self.piece or len(nbest)
        return [range(at, min(at + size, len(nbest))) for at in range(0, len(nbest), size)]

    def settings(self, nbest: NBest) -> object:
        """What all results depend on, besides the component."""
        return nbest.form

    def files(self) -> Sequence[Path] | None:
        """All the files that the component reads, if it says so itself."""
        return None

    def keys(self, nbest: NBest) -> Iterable[str]:
        """For each unit, a text that holds all of the list that its result depends on."""
        raise NotImplementedError

    def to_records(self, result: R, nbest: NBest) -> Sequence[Any]:
        """For each unit, its part of the result, as JSON can hold it."""
        raise NotImplementedError

    def from_records(self, records: Sequence[Any]) -> R:
        raise NotImplementedError


@dataclass(frozen=True)
class ListTask(Task[NBest]):
    """A task that gives a new list of the same segments."""

    def join(self, parts: Sequence[NBest]) -> NBest:
        """A column that only some pieces have is 0 in the others."""
        names = dict.fromkeys(name for part in parts for name in part.features)
        return concatenated([_with_columns(part, names) for part in parts])

    def keys(self, nbest: NBest) -> Iterable[str]:
        return segment_keys(nbest, everything=True)

    def to_records(self, result: NBest, nbest: NBest) -> Sequence[Any]:
        return _segment_records(result)

    def from_records(self, records: Sequence[Any]) -> NBest:
        return _from_segment_records(records)


def _with_columns(nbest: NBest, names: Iterable[str]) -> NBest:
    zeros = np.zeros(len(nbest.texts))
    features = {name: nbest.features.get(name, zeros) for name in names}
    return nbest if features.keys() == nbest.features.keys() else replace(nbest, features=features)


def segment_keys(nbest: NBest, everything: bool) -> Iterable[str]:
    """Each segment's texts, source, context and links; with `everything`, its id and scores too."""
    if not everything:
        nbest = replace(nbest, ids=[""] * len(nbest), features={}, sparse=None, details=None)
        nbest = replace(nbest, lattices=None)
    return (json.dumps(record, default=str) for record in _segment_records(nbest))


def _segment_records(nbest: NBest) -> list[dict[str, Any]]:
    rows = range(len(nbest.texts))
    by_row: dict[str, Sequence[Any]] = {"texts": nbest.texts, "details": nbest.details or ()}
    by_row["sparse"] = [nbest.sparse[row] for row in rows] if nbest.sparse else ()
    if links := nbest.links:
        by_row["links"] = [links.pairs[a:b].tolist() for a, b in pairwise(links.offsets.tolist())]
    columns = {name: column.tolist() for name, column in nbest.features.items()}
    by_segment: dict[str, Any] = {"id": nbest.ids, "source": nbest.source, "context": nbest.context}
    by_segment["lattice"] = [own and to_record(own) for own in nbest.lattices or ()]
    return [
        {key: values[at] for key, values in by_segment.items() if values}
        | {key: values[start:end] for key, values in by_row.items() if values}
        | {"features": {name: column[start:end] for name, column in columns.items()}}
        for at, (start, end) in enumerate(pairwise(nbest.offsets.tolist()))
    ]


def _from_segment_records(records: Sequence[dict[str, Any]]) -> NBest:
    def by_row(key: str, blank: Any) -> list[Any] | None:
        if not any(key in record for record in records):
            return None
        return [row for r in records for row in r.get(key) or [blank] * len(r["texts"])]

    def by_segment(key: str, blank: Any) -> list[Any] | None:
        return [r.get(key, blank) for r in records] if any(key in r for r in records) else None

    def column(name: str) -> Any:
        return [v for r in records for v in r["features"].get(name) or [0.0] * len(r["texts"])]

    links, sparse = by_row("links", []), by_row("sparse", {})
    pairs = np.array([pair for row in links or () for pair in row], np.int32).reshape(-1, 2)
    return NBest(
        ids=[record["id"] for record in records],
        offsets=offsets_of([len(record["texts"]) for record in records]),
        texts=by_row("texts", "") or (),
        features={n: column(n) for n in dict.fromkeys(n for r in records for n in r["features"])},
        sparse=None if sparse is None else Sparse.from_rows(sparse),
        links=None if links is None else Links(offsets_of(list(map(len, links))), pairs),
        details=by_row("details", {}),
        source=by_segment("source", ""),
        context=by_segment("context", {}),
        lattices=[own and from_record(own) for own in by_segment("lattice", None) or ()] or None,
    )
