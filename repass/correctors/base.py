"""What a corrector is. docs/correction.md shows how to write one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from repass.data.nbest import NBest
from repass.data.pieces import PART_OF

__all__ = ["PART_OF", "Corrector", "Proposal"]


@dataclass(frozen=True)
class Proposal:
    """One more hypothesis for a segment, or a bonus for one that it has.

    `gain` is the log odds that `text` is better than the segment's first hypothesis. With no dev
    set, the proposal with the highest gain wins if that is above 0.
    """

    text: str
    gain: float
    rank: int = 0  # of the hypothesis that it was made from, whose scores and times it inherits
    scores: Mapping[str, float] = field(default_factory=dict)  # more evidence, for tuning to weigh


class Corrector(Protocol):
    """It may also have `needs`, `piece`, `check` and `figures`, as a feature may.

    With a dev set, it is used only if it improves that. One with `presumed_helpful = True` is used
    unless it clearly harms it: a dev set need not have the names that a list is meant to mend.
    """

    def propose(self, nbest: NBest) -> Sequence[Iterable[Proposal]]:
        """The proposals for each segment. Long transcripts arrive cut into sentences."""
        ...
