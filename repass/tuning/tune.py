"""The one tuning loop: several seeded runs of an optimiser, made into one safe result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from repass.data.arrays import Floats, Ints
from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_rows
from repass.data.references import References
from repass.data.weights import Weights
from repass.errors import RepassError, log, suggest
from repass.metrics.base import Metric
from repass.plugins.options import make, require
from repass.progress import progress
from repass.tuning.checks import warn_of_weak_dev
from repass.tuning.folds import deal_folds
from repass.tuning.numbers import Numbers
from repass.tuning.pool import Optimizer, Pool, takes_sparse
from repass.tuning.regression import Regression
from repass.tuning.shrinkage import blend, is_small, supported_share
from repass.tuning.space import Space, explain_total, make_space
from repass.workers.spread import as_start, spread
from repass.workers.threads import one_thread

Fixed = Mapping[str, float | None]  # None holds a weight at its starting value

_LONGEST_CURVE = 100


def tune(
    nbest: NBest,
    references: References,
    metric: Metric,
    optimizer: Optimizer | None,
    **settings: Any,
) -> Weights:
    """Weights for the list's features. The settings are those of `tune_numbers`."""
    numbers = Numbers.of(nbest, metric.counts(nbest, references))
    signature = metric.signature(references)
    return tune_numbers(numbers, metric, optimizer, signature=signature, **settings)


def tune_numbers(
    numbers: Numbers,
    metric: Metric,
    optimizer: Optimizer | None,
    *,
    init: Mapping[str, float] | None = None,
    fixed: Fixed | None = None,
    seed: int = 1,
    runs: int = 1,
    folds: int = 0,
    signature: str | None = None,
    warn: bool = True,
    allow_worse: bool = False,
    shrink: bool = True,
) -> Weights:
    """Weights that are never worse on this dev set than the start.

    With no optimiser, it is MERT, or regression for human scores; or MIRA for sparse features.
    The start is `init`, or else the first pass's ranking. Several `runs` use the seeds from
    `seed` on, and their weights are averaged. With `folds`, the record also has the score of
    that many tunings on the parts of the list that each left out. The record's `curves` are
    each run's dev scores after the optimiser's steps, and its `metric` is the `signature`.
    With `allow_worse`, weights that score below the start are given too, for a search to try.
    With `shrink`, a small dev set moves the weights only as far as cross-validation supports,
    and the record's `step_kept` says how far.
    """
    nbest, fixed = numbers.nbest, fixed or {}
    require(runs >= 1 and seed >= 0, "runs must be at least 1, and the seed at least 0.")
    require(folds == 0 or 2 <= folds <= len(nbest), "folds must be from 2 to the dev set's size.")
    sparse = nbest.sparse.names if nbest.sparse else ()
    dense = metric.default_optimizer or "mert"
    chosen = {} if optimizer else {"optimizer": "mira" if set(sparse) - set(fixed) else dense}
    optimizer = optimizer or make("optimizer", chosen["optimizer"])
    check_fixed(fixed, nbest.column_names)
    if not nbest.column_names:
        raise RepassError("the list has no features to weigh. Add some, as with `repass score`.")
    if warn and sparse and not takes_sparse(optimizer):
        message = "This optimiser leaves the %d sparse weights as they start; mira tunes them."
        log.warning(message, len(sparse))
    dev = numbers.cleaned()
    regressing = isinstance(optimizer, Regression)  # whose own penalty guards a small dev set
    shrink = shrink and not regressing
    start = None if init is None else dict(init)
    tuner = _Tuner(dev, metric.scorer(), optimizer, start, dict(fixed), folds, allow_worse, shrink)
    # One thread: sums then round alike on every machine, and these products are too small for more.
    with one_thread():
        if warn:
            warn_of_weak_dev(dev.nbest, fixed, 3 if regressing else 10)
        weights, record = tuner.tune(range(seed, seed + runs))
    record = {"metric": signature or metric.name, "seed": seed, **chosen, **record}
    may_lack = {*sparse, *(init.sparse if isinstance(init, Weights) else ())}
    weights = dict.fromkeys(nbest.features, 0.0) | weights
    return Weights(weights, frozenset(may_lack & weights.keys() - nbest.features.keys()), record)


def check_fixed(fixed: Collection[str], names: Sequence[str]) -> None:
    for name in fixed:
        if name not in names:
            raise RepassError(f"cannot fix '{name}': no such column. {suggest(name, names)}")


class _Task(NamedTuple):
    fold: int | None  # the one that is left out
    seed: int


class _Run(NamedTuple):
    vector: Floats
    curve: list[float]  # of gains
    kept: float = 1.0  # the share of the optimiser's step


class _Problem(NamedTuple):
    dev: Numbers
    space: Space
    fallback: dict[str, float]  # the weights to beat


@dataclass(frozen=True)
class _Tuner:
    dev: Numbers
    metric: Metric
    optimizer: Optimizer
    init: Mapping[str, float] | None
    fixed: Fixed
    folds: int
    allow_worse: bool
    shrink: bool
    _latest: dict[int | None, _Problem] = field(default_factory=dict, init=False)

    def tune(self, seeds: range) -> tuple[dict[str, float], dict[str, object]]:
        """Every run, on all of dev and without each fold, is a task for the workers."""
        tasks = [_Task(fold, seed) for fold in (None, *range(self.folds)) for seed in seeds]
        runs = spread(as_start(self.run), tasks) if tasks[1:] else map(self.run, tasks)
        own: list[_Run] = []
        totals = np.zeros(self.dev.counts.shape[1])
        with progress("Tuning", len(tasks)) as bar:
            for run, (fold, seed) in zip(runs, tasks, strict=True):
                bar.advance()
                own = [run] if seed == seeds[0] else [*own, run]
                if seed == seeds[-1] and fold is None:
                    weights, record = self._combine_runs(fold, own)
                elif seed == seeds[-1]:
                    left_out = self.dev.take(np.flatnonzero(self._fold_of() == fold))
                    totals += left_out.totals(self._combine_runs(fold, own)[0])
        if self.folds:
            record["cross_validated"] = float(self.metric.score(totals))
        return weights, record

    def run(self, task: _Task) -> _Run:
        with one_thread():
            space = self._problem(task.fold).space
            if not space.names:
                return _Run(space.start, [])
            rng = np.random.default_rng(task.seed)
            vector, curve, _ = self._optimize(space, rng)
            vector = space.pool.normalized(vector)
            if not (self.shrink and is_small(space.pool)):
                return _Run(vector, curve)

            def optimize(pool: Pool) -> Floats:
                return self._optimize(replace(space, pool=pool), rng).vector

            kept = supported_share(space.pool, self.metric, space.start, optimize)
            vector = space.pool.normalized(blend(space.start, vector, kept))
            end = [float(self.metric.gain(space.pool.totals(vector)))] if kept < 1 else []
            return _Run(vector, curve + end, kept)

    def _combine_runs(
        self, fold: int | None, runs: Sequence[_Run]
    ) -> tuple[dict[str, float], dict[str, object]]:
        dev, space, fallback = self._problem(fold)
        runs = runs if space.names else []
        # The average is steadier on new data than the luckiest run, so it comes first.
        vectors = [run.vector for run in runs]
        vectors = [np.mean(vectors, axis=0), *vectors] if runs[1:] else vectors
        tried = [fallback, *map(space.weights, vectors)]
        gains = [float(self.metric.gain(dev.totals(weights))) for weights in tried]
        best = 1 if runs and gains[1] > gains[0] else int(np.argmax(gains))
        if self.allow_worse and runs and not best and gains[1] < gains[0]:
            best = 1
        sign = 1 if self.metric.higher_is_better else -1
        own = gains[len(gains) - len(runs) :]
        curves = [_thinned(run.curve or [gain]) for run, gain in zip(runs, own, strict=True)]
        kept = float(np.mean([run.kept for run in runs] or 1))
        return tried[best], ({"step_kept": kept} if kept < 1 else {}) | {
            "start_score": sign * gains[0],
            "dev_score": sign * gains[best],
            "run_scores": [sign * gain for gain in own],
            "curves": [[round(sign * float(gain), 4) for gain in curve] for curve in curves],
        }

    def _fold_of(self) -> Ints:
        """Each row's fold."""
        return deal_folds(len(self.dev.nbest), self.folds)[self.dev.nbest.segment_of]

    def _problem(self, fold: int | None) -> _Problem:
        """A fold's tasks come together, so only the latest is kept."""
        if (problem := self._latest.get(fold)) is None:
            self._latest.clear()
            dev = self.dev
            if fold is not None:
                dev = dev.take(np.flatnonzero(self._fold_of() != fold))
            fallback, start, held = self._start(dev.nbest)
            space = make_space(dev.nbest, dev.counts, start, held)
            problem = self._latest[fold] = _Problem(dev, space, fallback)
        return problem

    def _start(self, nbest: NBest) -> tuple[dict[str, float], dict[str, float], set[str]]:
        """The weights to beat, those to search from, and the names that must not move."""
        given = {name: value for name, value in self.fixed.items() if value is not None}
        first_pass = {SCORE: 1.0} if SCORE in nbest.features else {}
        start = fallback = dict(first_pass if self.init is None else self.init)
        if self.init is None and (best_rows(nbest, start) != nbest.offsets[:-1]).any():
            fallback = {}  # the list's order is not that of its scores, and only ties keep it
        held = set(self.fixed)
        if nbest.sparse and not takes_sparse(self.optimizer):
            held.update(nbest.sparse.names)
        if SCORE not in held and (parts := explain_total(nbest)):
            total = start.get(SCORE, 0.0)
            shared = {name: start.get(name, 0.0) + total * part for name, part in parts.items()}
            own = {name: start[name] for name in self.fixed if name in start}
            start = start | shared | own | {SCORE: 0.0}
            held.add(SCORE)
        start = dict.fromkeys(self.fixed, 0.0) | start | given
        if any(fallback.get(name, 0.0) != start[name] for name in self.fixed):
            fallback = start
        return fallback, start, held

    def _optimize(self, space: Space, rng: np.random.Generator) -> _Run:
        pool = replace(space.pool, curve=[])
        vector = self.optimizer.optimize(pool, self.metric, space.start, rng)
        if space.anchored and vector[0] <= 0:
            # Fixed weights cannot change sign; the nearest to that is for them not to matter.
            pool = replace(space.without_anchor(), curve=[])
            vector = np.r_[0.0, self.optimizer.optimize(pool, self.metric, space.start[1:], rng)]
        return _Run(vector, pool.curve) if np.isfinite(vector).all() else _Run(space.start, [])


def _thinned(curve: list[float]) -> list[float]:
    """Evenly spaced points, ending with the last."""
    return curve[:: -((len(curve) - 1) // _LONGEST_CURVE + 1)][::-1]
