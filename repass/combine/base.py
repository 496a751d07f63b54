"""What a method of combination is. A new one is a class with these methods, and its options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar

from numpy.typing import NDArray

from repass.combine.votes import Votes
from repass.data.arrays import Ints
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.tuning.dev_set import DevSet


class Prepared(Protocol):
    """The work on one set that no weight changes, such as alignments."""

    def take(self, segments: Ints) -> Self:
        """Some segments, in order, as cross-validation needs."""
        ...


@dataclass(frozen=True)
class Fitted:
    """All that a method learnt from a dev set, as numbers and JSON."""

    weights: Weights
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    # The dev set's output as it was scored. A model that would flatter it had not seen it.
    held_out: NBest | None = None


P = TypeVar("P", bound=Prepared)


class Combiner(Protocol[P]):
    """Weights name systems, never number them: another set may list them in another order."""

    def prepare(self, votes: Votes) -> P: ...

    def defaults(self, votes: Votes, given: Mapping[str, float]) -> Weights | None:
        """The untuned weights, with the user's on top. None if the options ask for tuning."""
        ...

    def fit(self, prepared: P, dev_set: DevSet) -> Fitted: ...

    def run(self, prepared: P, fitted: Fitted | None) -> NBest:
        """Every segment's hypotheses, best first, with their total as `score`.

        Without `fitted`, the method's defaults and the systems' `trust` stand in for tuning.
        The list keeps the inputs' ids, source and context.
        """
        ...


Methods = Mapping[str, Combiner[Any]]  # by name, the simplest first, as a tie goes to the earlier


def kind_of(method: Combiner[Any]) -> str:
    """Which method it is, such as "select", whatever name the user gave it."""
    return type(method).__name__.lower()
