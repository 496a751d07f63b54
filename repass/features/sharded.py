"""Scoring a list, or a stream of shards, piece by piece on whatever workers there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from repass.data.arrays import Ints, offsets_of
from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_forms
from repass.data.sparse import Sparse
from repass.errors import RepassError, some
from repass.features.apply import (
    Column,
    add_columns,
    build_feature,
    count_broken,
    distinct_texts,
    name_columns,
    own_check,
    require_inputs,
    score_rows,
    warn_of_broken,
)
from repass.features.base import Feature, Needs, needs_of
from repass.features.rates import Figures, scoring_piece
from repass.messages import each_once
from repass.plugins.options import Plugin
from repass.workers.pieces import cut_evenly
from repass.workers.spread import Resident, spread

Columns = dict[str, Column]
Task = Callable[[Feature], Any]

_SMALLEST, _LARGEST = 50_000, 1_000_000  # characters in a piece


class Scored(NamedTuple):
    columns: Columns
    figures: Mapping[str, float]


class Checkpoint(Protocol):
    """Keeps a list's pieces, all but the last, so that a killed scoring can go on."""

    def recall(self) -> Sequence[Scored]: ...

    def add(self, piece: Scored) -> None: ...


class Sharded:
    """A feature that is built where it is used: once in each worker, or else in this process.

    `label` is for messages. `supplied` are arguments beside the plug-in's options.
    """

    def __init__(self, plugin: Plugin, label: str, **supplied: Any) -> None:
        self.label = label
        self.figures: dict[str, float] = {}  # of the last list or stream, once it has ended
        self._resident = Resident(partial(_start, plugin, supplied))

    @property
    def needs(self) -> Needs:
        """Asking builds the feature, and so finds a bad model or option."""
        return self._traits[0]

    def check(self, nbest: NBest | None = None) -> None:
        """Refuse a bad model or option, and a list that the feature could not score."""
        needs, has_check = self._traits
        if nbest is not None:
            require_inputs(needs, self.label, nbest)
            if has_check:
                self._ask(partial(own_check, name=self.label, nbest=nbest))

    def columns(self, nbest: NBest, checkpoint: Checkpoint | None = None) -> Columns:
        """A whole list's columns, under the feature's own keys."""
        ((_, columns),) = self._score([nbest], checkpoint)
        return columns

    def added_to(self, shards: Iterable[NBest], name: str | None) -> Iterator[NBest]:
        """Each shard with the feature's columns, the main one called `name`.

        If `needs.whole_list`, the one shard must be the whole list.
        """
        for shard, columns in self._score(shards):
            yield add_columns(shard, name_columns(columns, name))

    def release(self) -> None:
        """Free the model's memory. It is loaded again if need be."""
        self._resident.release()

    @cached_property
    def _traits(self) -> tuple[Needs, bool]:
        self._resident.warm()
        traits: tuple[Needs, bool] = self._ask(_traits_of)
        return traits

    def _ask(self, task: Task) -> Any:
        (answer,) = spread(self._resident, [task])
        return answer

    def _score(
        self, shards: Iterable[NBest], checkpoint: Checkpoint | None = None
    ) -> Iterator[tuple[NBest, Columns]]:
        waiting: deque[_Shard] = deque()

        def tasks() -> Iterator[Task]:
            for number, nbest in enumerate(shards):
                if number and self.needs.whole_list:
                    raise RepassError(f"'{self.label}' needs the whole list, and not its shards.")
                require_inputs(self.needs, self.label, nbest)
                scored, copies = distinct_texts(nbest) if self.needs.text_only else (nbest, None)
                spans = _spans(scored, self.needs)
                if spans[1:]:  # what no piece could tell by itself
                    read = [*[SOURCE] * self.needs.source, *self.needs.context]
                    sides = side_forms(scored, read)
                    scored = replace(scored, moved=scored.origin, side_forms=sides)
                waiting.append(_Shard(nbest, copies, len(spans)))
                for span in spans:
                    piece = scored.part(span.start, span.stop)
                    yield partial(_score_piece, name=self.label, nbest=piece)

        figures, broken, done, said = Figures(), 0, [], set[object]()
        earlier, later = checkpoint.recall() if checkpoint else (), tasks()
        deque(islice(later, len(earlier)), maxlen=0)
        results: Iterator[Scored] = chain(earlier, spread(self._resident, later))
        while True:
            with each_once(said):
                if (result := next(results, None)) is None:
                    break
            figures.add(result.figures, len(next(iter(result.columns.values()))))
            done.append(result.columns)
            if len(done) == waiting[0].pieces:
                shard, columns, done = waiting.popleft(), _joined(done, self.label), []
                if shard.copies is not None:
                    columns = {key: column.take(shard.copies) for key, column in columns.items()}
                broken += count_broken(columns)
                yield shard.nbest, columns
            elif checkpoint and len(done) > len(earlier):
                checkpoint.add(result)
        self.figures = figures.report()
        warn_of_broken(self.label, broken)


@dataclass(frozen=True)
class _Shard:
    nbest: NBest
    copies: Ints | None  # each row's place among those that are scored
    pieces: int


def _start(plugin: Plugin, supplied: Mapping[str, Any]) -> Callable[[Task], Any]:
    feature = build_feature(plugin, **supplied)
    return lambda task: task(feature)


def _traits_of(feature: Feature) -> tuple[Needs, bool]:
    return needs_of(feature), hasattr(feature, "check")


def _score_piece(feature: Feature, name: str, nbest: NBest) -> Scored:
    own_check(feature, name, nbest)
    with scoring_piece():
        columns = score_rows(feature, name, nbest)
    return Scored(columns, dict(getattr(feature, "figures", {})))


def _spans(nbest: NBest, needs: Needs) -> list[range]:
    if needs.whole_list:
        return [range(len(nbest))]
    lengths = np.fromiter(map(len, nbest.texts), np.int64, len(nbest.texts))
    costs = np.diff(offsets_of(lengths + 1)[nbest.offsets])
    return cut_evenly(costs.tolist(), _SMALLEST, _LARGEST)


def _joined(pieces: Sequence[Columns], name: str) -> Columns:
    first = pieces[0]
    for piece in pieces:
        if [(k, type(c)) for k, c in piece.items()] != [(k, type(c)) for k, c in first.items()]:
            cause = f"'{name}' gave {some(first)} for some segments and {some(piece)} for others."
            raise RepassError(f"{cause} Give the same columns always, or set whole_list=True.")
    return {key: _stacked([piece[key] for piece in pieces]) for key in first}


def _stacked(parts: Sequence[Any]) -> Column:
    return Sparse.stacked(parts) if isinstance(parts[0], Sparse) else np.concatenate(parts)
