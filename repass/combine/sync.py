"""Finding the systems whose word times are shifted against the other systems'."""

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


def out_of_sync(systems: Sequence[Timed], seconds: float, share: float, fewest: int) -> list[int]:
    """The indices of the systems that are out of sync with a baseline system.

    A system is out of sync if more than `share` of the phrases that both have, and at least
    `fewest`, are over `seconds` apart. The baseline is the longest transcript with exact times, or
    the second longest if most systems disagree with the longest.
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
