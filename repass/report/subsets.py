"""What each system is worth to a combination: the loss when it is left out, and the best subsets.

Each subset is combined again by the run's method, untuned, since tuning each would take too long.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

import numpy as np

from repass.combine import MBR, MEMT, NETWORK, SELECT
from repass.combine.base import Combiner, kind_of
from repass.combine.long_segments import cut_long_segments
from repass.combine.votes import Votes, gather_votes, system_names, votes_with_trust
from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest, reordered
from repass.data.ranking import first_choices
from repass.metrics.groups import FEWEST, Groups, describe_units
from repass.metrics.significance import Bootstrap
from repass.progress import progress
from repass.tuning.dev_set import DevSet

# The characters of input that all the subsets together may take: a number that needs a few
# seconds, or if that is more, a multiple of the set's own.
_BUDGETS = {
    SELECT: (4_000_000, 3.0),
    NETWORK: (800_000, 0.4),
    MBR: (400_000, 0.4),
    MEMT: (900_000, 0.4),
}
_LONG = 3000  # characters in a segment, on average, for it to be sampled in pieces
_FEWEST_SEGMENTS = 20  # in a sample
_ALWAYS_ALL, _MOST_FOR_ALL = 4, 6  # systems, of which every subset is tried: always; if it fits

Subset = frozenset[str]


def compare_subsets(
    method: Combiner[Any],
    pooled: NBest,
    dev_set: DevSet,
    groups: Groups | None,
    settings: Mapping[str, Any],
    *,
    given_trust: bool,
    bounded: bool,
) -> dict[str, Any] | None:
    """`settings` are the fitted pass's. None if the method cannot be run again at a fair cost."""
    trust, spoken = settings["trust"], settings["spoken"]
    systems, votes = sorted(trust), votes_with_trust(pooled, trust, True)
    if kind_of(method) not in _BUDGETS or method.defaults(votes.take(np.arange(1)), {}) is None:
        return None
    count, size = len(systems), sum(map(len, pooled.texts))
    least, multiple = _BUDGETS[kind_of(method)]
    budget = max(least, multiple * size) if bounded else np.inf
    # The work, in multiples of the set: for every subset, or else for those that are tried below.
    work = 2 ** (count - 1) - 1
    if not (every := count <= _ALWAYS_ALL or (count <= _MOST_FOR_ALL and work * size <= budget)):
        work = 2 * count - 3
    share = min(budget / max(work * size, 1), 1.0)
    cut = share < 1 and kind_of(method) != SELECT and _pieces(votes, dev_set, share)
    if cut:
        pooled, dev_set, groups = cut[0].nbest, cut[1], Groups("recording", cut[2])
    kept = _sample(pooled, count, share * size / max(sum(map(len, pooled.texts)), 1))
    if len(kept) < (_FEWEST_SEGMENTS if share < 1 else 1):
        return None
    if len(kept) < len(pooled):
        pooled, dev_set = reordered(pooled, kept.tolist()), dev_set.take(kept)
        groups = groups and groups.take(kept)
    names = np.array(system_names(pooled), object)
    counts: dict[Subset, Floats] = {}

    def combine(subsets: Sequence[Subset]) -> None:
        with progress("Combining subsets of the systems", len(subsets)) as bar:
            for subset in subsets:
                if subset not in counts:
                    counts[subset] = dev_set.counts(output_of(subset))
                bar.advance()

    def output_of(subset: Subset) -> NBest:
        own = pooled.take(np.flatnonzero([name in subset for name in names]))
        if len(subset) == 1:
            return first_choices(own)
        # Two systems cannot show which is the better, so they keep the trust that all gave them.
        kept = {name: value for name, value in trust.items() if name in subset}
        if len(subset) > 2 and not given_trust:
            kept = gather_votes(own).trust_by_name
        votes = replace(votes_with_trust(own, kept, True), spoken=spoken)
        return method.run(method.prepare(votes), None)

    def gain(subset: Subset) -> float:
        return float(dev_set.metric.gain(counts[subset].sum(axis=0)))

    everyone, sizes = Subset(systems), range(2, count - 1)
    combine([everyone, *(everyone - {s} for s in systems), *(Subset([s]) for s in systems)])
    if every:
        combine([Subset(own) for size in sizes for own in combinations(systems, size)])
    else:
        most_missed = sorted(systems, key=lambda name: gain(everyone - {name}))
        best_alone = sorted(systems, key=lambda name: -gain(Subset([name])))
        combine([Subset(order[:size]) for order in (most_missed, best_alone) for size in sizes])

    best = [max((s for s in counts if len(s) == n + 1), key=gain) for n in range(count)]
    place = {s: at for at, s in enumerate({*best, *(everyone - {s} for s in systems)})}
    test = Bootstrap(dev_set.metric, [counts[subset] for subset in place], groups)
    return {
        "metric": dev_set.metric.name,
        "segments": len(kept),
        "share": share,
        "pieces": bool(cut),
        "resampled": describe_units(groups, len(kept)),
        "every_subset": every,
        "left_out": {
            name: asdict(test.compare(place[everyone - {name}], place[everyone]))
            for name in systems
        },
        "best": [
            {
                "systems": sorted(subset),
                "score": test.interval(place[subset]).score,
                "over_all": asdict(test.compare(place[everyone], place[subset])),
            }
            for subset in best
        ],
    }


def _pieces(votes: Votes, dev_set: DevSet, share: float) -> tuple[Votes, DevSet, Ints] | None:
    """Long recordings in pieces. Cutting is slow too, so it takes just enough of them."""
    count = min(max(FEWEST, math.ceil(2 * share * len(votes))), len(votes))
    chosen = np.arange(count) * len(votes) // count
    long = sum(map(len, votes.nbest.texts)) > _LONG * len(votes.nbest.texts)
    return cut_long_segments(votes.take(chosen), dev_set.take(chosen)) if long else None


def _sample(pooled: NBest, systems: int, share: float) -> Ints:
    """That share of the segments, evenly spaced among those in which every system has a row."""
    ballots = set(zip(pooled.segment_of.tolist(), system_names(pooled), strict=True))
    complete = np.flatnonzero(np.bincount([at for at, _ in ballots]) == systems)
    size = min(int(share * len(pooled)), len(complete))
    return complete[np.arange(size) * len(complete) // max(size, 1)]
