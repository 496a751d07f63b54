"""Tuning weights that steer a search: run it, pool what it finds, optimise, and run it again."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_rows
from repass.data.weights import Weights
from repass.errors import RepassError
from repass.messages import each_warning_once
from repass.plugins.options import require
from repass.progress import progress
from repass.tuning.dev_set import DevSet
from repass.tuning.numbers import Numbers

Search = Callable[[Mapping[str, float]], NBest]


def tune_search(
    search: Search,
    start: Mapping[str, float],
    dev_set: DevSet,
    rounds: int = 8,
    allow_worse: bool = False,
    *,
    weigh_score: bool = False,
    folds: int = 0,
    explore: Mapping[str, float] | None = None,
) -> Weights:
    """The weights whose own run of the search scored best, which may be those of the start.

    `search` lists the dev set's hypotheses, best first, with a column for each weight; its
    `score` is its own total and is not used, unless `weigh_score` says that it is an earlier
    pass's. It runs once, and again after each of at most `rounds` optimisations, until it finds
    nothing new. The record's `run_scores` are those of the later runs. With `folds`, the record
    also has the cross-validated score on all that was found. A run with the weights `explore`
    joins the pool first, since what the start finds may show nothing of a feature's use.

    It also stops when the optimiser cannot beat the last weights on the pool, unless it may
    `allow_worse`. MIRA, PRO and expected risk do not maximise the pool's score, and what they
    propose then often does better in the search, or at least finds what the pool lacked.
    """
    require(rounds >= 0, "rounds cannot be below 0.")
    weights = Weights(dict(start) | {n: w for n, w in dev_set.fixed.items() if w is not None})
    pool = _Pool(dev_set, weigh_score)
    tried: list[tuple[Weights, Floats]] = []
    with progress("Searching and tuning", rounds + 1) as bar, each_warning_once():
        if explore and rounds:
            pool.add(search(explore))
        while True:
            totals, grew = pool.add(search(weights))
            tried.append((weights, totals))
            bar.note(f"{dev_set.metric.name} {float(dev_set.metric.score(totals)):.2f}")
            bar.advance()
            if (not grew and tried[1:]) or len(tried) > rounds:
                break
            tuned = pool.tune(weights, allow_worse)
            if all(tuned[name] == weights.get(name, 0.0) for name in tuned):
                break
            weights = tuned
    best, totals = max(tried, key=lambda run: float(dev_set.metric.gain(run[1])))
    scores = [float(dev_set.metric.score(run[1])) for run in tried]
    record: dict[str, object] = {
        "metric": dev_set.metric.signature(dev_set.references),
        "seed": dev_set.seed,
        "start_score": scores[0],
        "dev_score": float(dev_set.metric.score(totals)),
        "run_scores": scores[1:],
        "curves": [[round(score, 4) for score in scores[1:]]] if scores[1:] else [],
    }
    if folds:
        record["cross_validated"] = pool.tune(tried[0][0], False, folds).record["cross_validated"]
    return Weights(dict.fromkeys(pool.columns, 0.0) | dict(best), best.sparse, record)


class _Pool:
    """Each distinct pair of text and feature values so far. A text is counted only once."""

    def __init__(self, dev_set: DevSet, weigh_score: bool) -> None:
        self._dev_set, self._weigh_score = dev_set, weigh_score
        self._parts: list[tuple[Ints, Numbers]] = []  # each run's new rows, and their segments
        self._seen: set[tuple[int, bytes]] = set()
        self._places: dict[tuple[int, str], int] = {}
        self._counts: list[Floats] = []
        self.columns: list[str] = []

    def add(self, nbest: NBest) -> tuple[Floats, bool]:
        """The summed counts of the list's own choices, and whether any row was new."""
        if len(nbest) != len(self._dev_set.references):
            sizes = f"{len(nbest)} segments, but there are references for"
            raise RepassError(f"the search gave {sizes} {len(self._dev_set.references)}.")
        columns = [name for name in nbest.features if name != SCORE or self._weigh_score]
        if self._parts and set(columns) != set(self.columns):
            raise RepassError("the search gave other features than in its first run.")
        self.columns = self.columns or columns
        places = self._count(nbest)
        # In single precision, since sums in another order differ in their last bits.
        values = np.array([nbest.features[name] for name in self.columns], np.float32).T
        values = values.reshape(len(places), -1)
        new = []
        keys = zip(places.tolist(), map(np.ndarray.tobytes, values), strict=True)
        for row, key in enumerate(keys):
            if key not in self._seen:
                self._seen.add(key)
                new.append(row)
        counts = np.concatenate(self._counts)[places]
        if new:
            kept = {name: nbest.features[name] for name in self.columns}
            numbers = Numbers.from_arrays(nbest.offsets, kept, counts, nbest.sparse)
            self._parts.append((nbest.segment_of[new], numbers.take(np.array(new))))
        return counts[best_rows(nbest)].sum(axis=0), bool(new)

    def _count(self, nbest: NBest) -> Ints:
        known = len(self._places)
        pairs = zip(nbest.segment_of.tolist(), nbest.texts, strict=True)
        places = np.array([self._places.setdefault(pair, len(self._places)) for pair in pairs])
        distinct, first = np.unique(places, return_index=True)
        if len(rows := first[distinct >= known]):
            dev_set = self._dev_set.take(np.unique(nbest.segment_of[rows]))
            self._counts.append(dev_set.metric.counts(nbest.take(rows), dev_set.references))
        return places

    def tune(self, start: Weights, allow_worse: bool, folds: int = 0) -> Weights:
        segments = np.concatenate([part[0] for part in self._parts])
        joined = Numbers.join(part[1] for part in self._parts)
        pooled = joined.take(np.argsort(segments, kind="stable"), offsets_of(np.bincount(segments)))
        dev_set = replace(self._dev_set, fixed=dict.fromkeys(self._dev_set.fixed))
        return dev_set.tune_numbers(pooled, start, folds, allow_worse=allow_worse)
