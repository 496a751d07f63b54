"""The built-in `rescore`, which says which of a list's own hypotheses compete."""

from dataclasses import dataclass

from repass.data.filters import Merge, merge_duplicates, near_best, top, without_empty
from repass.data.nbest import NBest
from repass.plugins.options import require


@dataclass(frozen=True, kw_only=True)
class Rescore:
    """`top` keeps only each segment's first hypotheses, and `margin` only those whose score is
    that near the best, so that a pass of cheap features can prune for a pass of costly ones.

    Of a lattice, the search finds the `paths` best. docs/search.md explains `beam` and `threshold`.
    """

    top: int | None = None
    margin: float | None = None
    drop_empty: bool = False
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
        if self.merge_duplicates:
            nbest = merge_duplicates(nbest, self.merge_duplicates)
        if self.margin is not None:
            nbest = near_best(nbest, self.margin)
        return top(nbest, self.top) if self.top else nbest
