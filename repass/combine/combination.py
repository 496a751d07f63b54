"""The third pass: the best of some methods of combination, or else the best system alone."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from repass.combine import SINGLE
from repass.combine.base import Combiner, Fitted, Prepared
from repass.combine.votes import Votes
from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.errors import log
from repass.messages import filtered
from repass.progress import progress
from repass.tuning.dev_set import DevSet
from repass.workers.spread import spread_each

_FOLDS = 3
_STRETCHES_A_FOLD = 4


def usual_methods(speech: bool, tuned: bool) -> list[str]:
    """Those worth trying on a dev set; or with none, one that is sound for the task."""
    if not tuned:
        return ["network" if speech else "memt"]
    return ["select", "network"] if speech else ["select", "network", "memt"]


@dataclass
class Combination:
    """`methods` are by name, the simplest first, as a tie goes to the earlier."""

    methods: Mapping[str, Combiner[Any]]
    _prepared: dict[tuple[str, int], tuple[Votes, Prepared]] = field(default_factory=dict)

    def fit(
        self,
        votes: Votes,
        dev_set: DevSet,
        folds: int = 0,
        run: Callable[[Votes, Fitted], NBest] | None = None,
    ) -> Fitted:
        """The record of its weights names the `method`, and any fixed `systems`.

        Among several methods, cross-validation decides, and the winner must beat the best
        system. A lone method must not lose to it. `run` makes the dev set's output, if not our own.
        """
        metric, choosing = dev_set.metric, len(self.methods) > 1
        singles = {
            name: dev_set.counts(single(votes, name)).sum(axis=0) for name in _singles(votes)
        }
        best = max(singles, key=lambda name: float(metric.gain(singles[name])))
        folds = min(folds or _FOLDS * choosing, len(votes))
        validated = self._cross_validate(votes, dev_set, folds) if folds > 1 else {}
        method = max(self.methods, key=lambda n: metric.gain(validated[n]) if validated else 0)
        bar = float(metric.gain(singles[best]))
        fitted, totals = None, validated.get(method)
        if totals is None or not choosing or metric.gain(totals) > bar:
            fitted = self.methods[method].fit(self._prepare(method, votes), dev_set)
            named = replace(fitted.weights, record={**fitted.weights.record, "method": method})
            output = fitted.held_out or (run or self.run)(votes, replace(fitted, weights=named))
            fitted, totals = replace(fitted, held_out=output), dev_set.counts(output).sum(axis=0)
        if fitted is None or metric.gain(totals) < bar:
            log.warning(
                "No combination beats %s on dev (%s %.2f against %.2f), so that is the output.",
                f"'{best}' alone" if best else "the list's own first choices",
                *(metric.name.upper(), metric.score(totals), metric.score(singles[best])),
            )
            fitted, method, totals = Fitted(Weights({})), SINGLE, singles[best]
        record = {
            **fitted.weights.record,
            "metric": metric.signature(dev_set.references),
            "seed": dev_set.seed,
            "start_score": float(metric.score(singles[best])),
            "dev_score": float(metric.score(totals)),
            "run_scores": [],
            "method": method,
            "best_system": best,
            "systems": list(votes.systems) if votes.fixed else None,
        }
        if validated:
            record["methods"] = {name: float(metric.score(v)) for name, v in validated.items()}
            record["cross_validated"] = record["methods"].get(method, record["dev_score"])
        return replace(fitted, weights=replace(fitted.weights, record=record))

    def run(self, votes: Votes, fitted: Fitted | None) -> NBest:
        """Without `fitted`, the first method runs with its defaults."""
        method = fitted.weights.record["method"] if fitted else next(iter(self.methods))
        if fitted and method == SINGLE:
            return single(votes, fitted.weights.record["best_system"])
        return self.methods[method].run(self._prepare(method, votes), fitted)

    def _prepare(self, method: str, votes: Votes) -> Prepared:
        key = (method, id(votes))  # the votes are kept too, so that their id stays theirs
        if key not in self._prepared:
            self._prepared[key] = votes, self.methods[method].prepare(votes)
        return self._prepared[key][1]

    def _cross_validate(self, votes: Votes, dev_set: DevSet, folds: int) -> dict[str, Floats]:
        """Each method's summed counts. The last methods, being the slowest, are begun first."""
        prepared = {name: self._prepare(name, votes) for name in self.methods}
        names, dealt = list(self.methods)[::-1], deal_folds(len(votes), folds)
        work = partial(_try_fold, self.methods, prepared, dev_set)
        results = spread_each(work, [(name, *fold) for name in names for fold in dealt])
        totals: dict[str, Floats] = {}
        metric = dev_set.metric
        with progress("Cross-validating", folds * len(names)) as bar:
            for number, counts in enumerate(results):
                name = names[number // folds]
                totals[name] = totals.get(name, 0) + counts
                bar.advance()
                if number % folds == folds - 1:
                    score = metric.score(totals[name])
                    log.info("%s: dev %s %.2f, cross-validated", name, metric.name.upper(), score)
        return {name: totals[name] for name in self.methods}


def _try_fold(
    methods: Mapping[str, Combiner[Any]],
    prepared: Mapping[str, Prepared],
    dev_set: DevSet,
    task: tuple[str, Ints, Ints],
) -> Floats:
    name, held, rest = task
    with filtered(lambda record: record.levelno < logging.WARNING):  # the fit on all of dev warns
        fitted = methods[name].fit(prepared[name].take(rest), dev_set.take(rest))
    output = methods[name].run(prepared[name].take(held), fitted)
    return np.asarray(dev_set.take(held).counts(output).sum(axis=0))


def deal_folds(segments: int, folds: int) -> list[tuple[Ints, Ints]]:
    """Each fold and the rest. Unbroken stretches keep most documents and speakers together, and
    several to a fold give it a share of every domain."""
    stretches = min(segments, folds * _STRETCHES_A_FOLD)
    fold_of = np.arange(segments) * stretches // segments % folds
    return [(np.flatnonzero(fold_of == n), np.flatnonzero(fold_of != n)) for n in range(folds)]


def _singles(votes: Votes) -> list[str | None]:
    return list(votes.systems) if votes.fixed and len(votes.systems) > 1 else [None]


def single(votes: Votes, system: str | None) -> NBest:
    """One system's list; with None, the list as it came."""
    if system is None:
        return votes.nbest
    return votes.nbest.take(np.flatnonzero(votes.system == votes.systems.index(system)))
