"""Finding the systems whose word times are on another clock than the others'."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from repass.data.anchors import anchors
from repass.data.arrays import Floats, Ids


class Timed(NamedTuple):
    """One system's words of one segment."""

    keys: Ids
    starts: Floats  # NaN where not known
    ends: Floats
    estimated: bool  # the times were worked out from those of longer pieces


def off_clock(systems: Sequence[Timed], seconds: float, share: float, fewest: int) -> list[int]:
    """The places of those that have over `share` of the phrases that they have in common with the
    model, and at least `fewest`, more than `seconds` away from where the model has them.

    The model is the longest with exact times, or the next if most disagree with that.
    """

    def differ(one: Timed, other: Timed) -> bool:
        ours, theirs = anchors(one.keys, other.keys)
        gaps = np.maximum(
            one.starts[ours] - other.ends[theirs], other.starts[theirs] - one.ends[ours]
        )
        apart = int((gaps > seconds).sum())
        return apart >= fewest and apart > share * len(gaps)

    timed = [at for at, own in enumerate(systems) if not np.isnan(own.starts).all()]
    timed.sort(key=lambda at: (systems[at].estimated, -len(systems[at].keys)))
    trials = []
    for model in timed[:2]:
        trials.append([at for at in timed if at != model and differ(systems[at], systems[model])])
        if 2 * len(trials[-1]) <= len(timed):
            break
    return min(trials, key=len, default=[])
