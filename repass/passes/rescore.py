"""The built-in `rescore`, which says which of a list's own hypotheses compete."""

from dataclasses import dataclass

import numpy as np

from repass.data.filters import Merge, merge_duplicates, near_best, top, without_empty
from repass.data.nbest import NBest
from repass.data.ranking import best_rows
from repass.plugins.options import require


@dataclass(frozen=True, kw_only=True)
class Rescore:
    """Adds features to a list or lattice, and sorts it by their weighted sum.

    Pruning comes before scoring, so a pass of cheap features can prune for a pass of costly ones.

    Args:
        top: First keep this many hypotheses a segment. Lattices are then not searched.
        margin: First drop hypotheses this far below the best score.
        drop_empty: First drop empty hypotheses, where others remain.
        may_empty: Let an empty hypothesis replace words; by default, unless tuning saw no empty
            reference.
        merge_duplicates: First merge equal texts, by best or summed score.
        paths: Paths that a lattice search keeps.
        beam: The search's beam; by default 200, or 64 for CTC (16 and 32 with a neural model).
        threshold: The search drops paths this far below the best.
    """

    top: int | None = None
    margin: float | None = None
    drop_empty: bool = False
    may_empty: bool | None = None
    merge_duplicates: Merge | None = None
    paths: int = 50
    beam: int | None = None
    threshold: float = 20.0

    def __post_init__(self) -> None:
        require(self.top is None or self.top > 0, "top must be at least 1.")
        require(self.paths > 0, "paths must be at least 1.")
        require(self.beam is None or self.beam > 0, "beam must be at least 1.")
        require(self.threshold > 0, "threshold must be above 0.")
        require(self.margin is None or self.margin >= 0, "margin cannot be below 0.")

    def candidates(self, nbest: NBest) -> NBest:
        if self.drop_empty:
            nbest = without_empty(nbest)
        elif self.may_empty is False:
            nbest = _without_empty_alternatives(nbest)
        if self.merge_duplicates:
            nbest = merge_duplicates(nbest, self.merge_duplicates)
        if self.margin is not None:
            nbest = near_best(nbest, self.margin)
        return top(nbest, self.top) if self.top else nbest


def _without_empty_alternatives(nbest: NBest) -> NBest:
    """An empty first choice stays, so that no words are forced on a silent segment."""
    if all(map(str.strip, nbest.texts)):
        return nbest
    worded = np.array([bool(text.strip()) for text in nbest.texts])
    return nbest.take(np.flatnonzero(worded | ~worded[best_rows(nbest)][nbest.segment_of]))
