"""What a run saw and decided, as the report's analyses need it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.data.references import References
from repass.data.weights import Weights
from repass.metrics.base import Metric
from repass.tuning.dev_set import DevSet

Lists = Mapping[str, Mapping[str, NBest]]  # by system, then by set; a lone system is ""


@dataclass(frozen=True)
class Tuning:
    on: str  # the dev set's name
    dev_set: DevSet
    init: Weights | None


@dataclass(frozen=True)
class Ranking:
    """One system in a pass that ranks."""

    scored: Mapping[str, NBest]  # by set: the candidates with every column, still unsorted
    weights: Weights
    columns: Mapping[str, Sequence[str]]  # for each feature that the pass added, its columns
    tuning: Tuning | None


@dataclass(frozen=True)
class PassTrace:
    kind: str  # pass, combiner, step, cut or decoder
    inputs: Lists
    outputs: Lists
    rankings: Mapping[str, Ranking]  # by system


@dataclass(frozen=True)
class SetTrace:
    """Of a set that was streamed, this is the first shard alone."""

    lists: Mapping[str, NBest]  # each system's first pass
    references: References | None
    choices: Sequence[Sequence[str] | None]  # the first pass's texts, then each later pass's
    systems: Mapping[str, Sequence[str]]  # each system's own first-pass texts
    finishing: Sequence[Callable[[NBest], NBest]]  # the text passes, as the oracle goes through
    segments: NBest  # any list of the set: metrics get its ids, source and context
    whole: bool = True
    leaders: Sequence[str] = ()  # for each of the choices, the system that it is of
    candidates: NBest | None = None  # for the oracle, if passes added any: `lists` and those too
    outputs: Sequence[Mapping[str, NBest]] = ()  # each system's list after each pass

    def timed(self, at: int) -> list[NBest]:
        """The lists in which to look up the word details of `choices[at]`, its own first."""
        states, leader = [self.lists, *self.outputs[:at]], self.leaders[at : at + 1]
        own = [states[-1][name] for name in leader if name in states[-1]]
        return own + [nbest for lists in reversed(states) for nbest in lists.values()]

    @cached_property
    def pooled(self) -> NBest:
        return as_one(self.lists)

    @property
    def oracle_list(self) -> NBest | None:
        """None where the first pass's lists are of sentences that were split from the segments."""
        whole = all(nbest.ids == self.segments.ids for nbest in self.lists.values())
        return self.candidates or (self.pooled if whole else None)


@dataclass(frozen=True)
class Trace:
    metrics: Sequence[Metric]
    sets: Mapping[str, SetTrace]
    passes: Sequence[PassTrace]  # in the order of the results' `passes`
