"""Cutting work into tasks by its content alone, so that no result depends on the workers."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil

_PIECES = 32  # enough to keep one machine's cores evenly busy


def cut_evenly(costs: Sequence[float], smallest: float, largest: float) -> list[range]:
    """Runs of items of about equal cost: 32 of them, as far as the limits on a run's cost allow."""
    ends = list(accumulate(costs))
    total = ends[-1] if ends else 0
    count = max(min(_PIECES, int(total // smallest)), ceil(total / largest), 1)
    cuts = {bisect_left(ends, total * piece / count) + 1 for piece in range(1, count)}
    bounds = [0, *sorted(cuts - {len(ends)}), len(ends)]
    return [range(start, stop) for start, stop in pairwise(bounds)]
