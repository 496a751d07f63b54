"""Warnings about absent ids, broken scores and the order of scores, for any format."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from repass.data.arrays import group_argmax
from repass.data.files import PathLike
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.data.ranking import broken_counts, totals
from repass.errors import log, some


@dataclass
class ListWarnings:
    """What the user should know of a list, summed over its parts."""

    absent: list[str] = field(default_factory=list)
    broken: Counter[str] = field(default_factory=Counter)
    outscored: int = 0
    segments: int = 0

    def add(self, listing: Listing) -> None:
        nbest = listing.nbest
        self.absent += listing.absent
        self.broken.update(dict.fromkeys(nbest.features, 0) | broken_counts(nbest))
        self.segments += len(nbest)
        if SCORE in nbest.features:
            scores = totals(nbest, {SCORE: 1.0})
            highest = np.maximum.reduceat(scores, nbest.offsets[:-1])
            firsts = group_argmax(np.isfinite(scores).astype(np.float64), nbest.offsets)
            self.outscored += int((scores[firsts] < highest).sum())

    def warn(self, path: PathLike) -> None:
        if self.absent:
            message = "%s: no hypothesis for the ids %s. Each gets an empty output line."
            log.warning(message, path, some(self.absent))
        if broken := +self.broken:
            counts = some(f"{count} in '{name}'" for name, count in broken.items())
            message = (
                "%s: broken scores (NaN, infinite or beyond 1e30): %s. Those hypotheses rank last."
            )
            log.warning(message, path, counts)
        if self.outscored:
            log.warning(
                "%s: in %d of %d segments the first hypothesis does not have the highest score. "
                "The file's order counts as the first pass. If the scores are costs, negate them"
                ", or add scores=cost to a format that has that option.",
                path,
                self.outscored,
                self.segments,
            )
