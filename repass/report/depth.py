"""The oracle by depth: how far down the lists the better hypotheses lie."""

from collections.abc import Iterator

import numpy as np

from repass.data.arrays import Floats, Ints, group_of, offsets_of
from repass.data.references import References
from repass.metrics.base import Metric
from repass.metrics.oracle import oracle_rows
from repass.report.trace import SetTrace

_DEPTHS = [step * 10**power for power in range(6) for step in (1, 2, 5)]


def oracles_by_depth(
    metric: Metric, counts: Floats, offsets: Ints, ranks: Ints
) -> Iterator[tuple[int, Ints]]:
    """For depths 1, 2, 5, 10... and the greatest, the oracle's rows among those ranked so high."""
    longest, owners = int(ranks.max()) + 1, group_of(offsets)
    for depth in [*(depth for depth in _DEPTHS if depth < longest), longest]:
        rows = np.flatnonzero(ranks < depth)
        yield depth, rows[oracle_rows(metric, counts[rows], offsets_of(np.bincount(owners[rows])))]


def oracle_by_depth(metric: Metric, given: SetTrace, references: References) -> dict[str, float]:
    """With every system's list cut to the depth, and the choices put through the text passes."""
    pooled, lists = given.pooled, list(given.lists.values())
    order = np.argsort(np.concatenate([nbest.segment_of for nbest in lists]), kind="stable")
    ranks = np.concatenate([nbest.ranks for nbest in lists])[order]
    counts, scores = metric.counts(pooled, references), {}
    for depth, rows in oracles_by_depth(metric, counts, pooled.offsets, ranks):
        chosen = counts[rows]
        if given.finishing:
            oracle = pooled.take(rows)
            for rewrite in given.finishing:
                oracle = rewrite(oracle)
            chosen = metric.counts(oracle, references)
        scores[str(depth)] = float(metric.score(chosen.sum(axis=0)))
    return scores
