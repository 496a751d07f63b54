"""Choosing on a dev set among the untuned default, the tuned methods and the single systems."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from repass.combine import SELECT, SINGLE
from repass.combine.apply import single_system
from repass.combine.base import Fitted, Methods, Prepared, kind_of
from repass.combine.long_segments import count_words, cut_long_segments
from repass.combine.votes import Votes
from repass.data.arrays import Floats, Ints
from repass.data.nbest import NBest
from repass.data.weights import Weights
from repass.errors import RepassError, log
from repass.messages import filtered
from repass.metrics.base import Metric
from repass.metrics.groups import Groups
from repass.metrics.significance import paired_bootstrap
from repass.progress import progress
from repass.tuning.dev_set import DevSet
from repass.tuning.folds import deal_folds, deal_scored_folds, split_folds
from repass.workers.spread import spread_each

_FOLDS = 3
_FEWEST = 10  # segments; fewer are no evidence against the default
_MANY = 50  # segments; a default that only repeats one system on so many adds nothing to it
_LARGE = 5000  # reference words; on so many, the best score wins with no test of significance
_LEVEL = 0.05  # the chance of leaving the default by luck, shared among its rivals
# Pieces of one recording share speakers and words, so their cross-validation flatters tuning.
_MARGIN = 0.1  # of the score, which a gain on so few recordings must exceed
# With human scores the default is the best system, whose own luck on dev is a margin already.
_JUDGED_FOLDS, _JUDGED_LEVEL = 10, 0.2


class _Candidate(NamedTuple):
    method: str
    tuned: bool = False
    system: str | None = None  # for the method SINGLE


def choose(
    methods: Methods,
    dev: NBest,
    votes: Votes,
    dev_set: DevSet,
    method: str,
    untuned: Weights | None,
    *,
    folds: int,
    alone: bool,
    named: bool,
) -> Fitted:
    """Fit the best candidate. Its weights' record names the `method`, and says if it is `tuned`.

    The default is `method`: with the weights `untuned` if there are any, and else tuned. With
    SINGLE it is the best system. On a small dev set, only a significant gain displaces it.
    """
    metric, recordings, margin = dev_set.metric, None, 0.0
    systems = list(votes.systems) if votes.fixed and len(votes.systems) > 1 else [None]
    # Choosing among pieces says nothing of choosing among whole recordings.
    splicing = {name: each for name, each in methods.items() if kind_of(each) != SELECT}
    if judged := metric.looks_up:
        if splicing:
            raise RepassError("nobody scored new sentences, so only `select` is tuned to a table.")
        method, untuned, folds = SINGLE, None, folds or _JUDGED_FOLDS
        # By its own scores: one that often fails a check would win by its stand-ins' lines.
        best = [name for name in metric.ranked_systems(dev_set.references) if name in systems][:1]
        systems = [*best] or systems
    cuttable = splicing and method in (*splicing, SINGLE) and systems[0]
    if cuttable and (cut := cut_long_segments(votes, dev_set)):
        votes, dev_set, methods, recordings = cut[0], cut[1], splicing, Groups("recording", cut[2])
        margin = _MARGIN if recordings.count < _FOLDS and untuned is not None else 0.0
    words = sum(count_words(own[0]) for own in dev_set.references if own)
    large = words >= _LARGE and len(votes) >= _FEWEST and not (margin or judged)
    prepared = {name: each.prepare(votes) for name, each in methods.items()}

    singles = {
        _Candidate(SINGLE, system=system): dev_set.counts(single_system(votes, dev, system))
        for system in systems
    }
    best_single = _best(metric, singles)
    default = best_single if method == SINGLE else _Candidate(method, tuned=untuned is None)
    combined: dict[_Candidate, Floats] = {}
    fits: dict[_Candidate, Fitted] = {}

    def fit(candidate: _Candidate) -> Floats:
        """Fit on all of dev, and count the output."""
        own, inputs = methods[candidate.method], prepared[candidate.method]
        fitted = own.fit(inputs, dev_set) if candidate.tuned else Fitted(untuned or Weights({}))
        output = fitted.held_out or own.run(inputs, fitted)
        reusable = not recordings and (fitted.held_out or not alone)
        fits[candidate] = replace(fitted, held_out=output if reusable else None)
        return dev_set.counts(output)

    validated: dict[str, Floats] = {}
    tried = len(methods) > 1 or not (named or recordings)
    if len(votes) >= (2 if folds else _FEWEST) and (folds or tried or not large):
        fold_of = deal_folds(len(votes), folds or _FOLDS, recordings)
        if judged and (scored := metric.scored_rows(singles[best_single])).sum() > 1:
            fold_of = deal_scored_folds(scored, folds)
        dealt = split_folds(fold_of)
        validated = _cross_validate(methods, prepared, dev_set, dealt)
        combined = {_Candidate(name, tuned=True): counts for name, counts in validated.items()}
    elif large:
        only = _Candidate(next(iter(methods)), tuned=True)
        combined[only] = fit(only)
    if default != best_single and default not in combined:
        combined[default] = fit(default)

    # In a tie, a method that the user named beats a single system, and one that we tried does not.
    counts = singles | combined if tried else combined | singles
    winner = _best(metric, counts)
    repeats = len(votes) >= _MANY and np.array_equal(counts[winner], counts[default])
    if not (large or repeats or _is_beaten(metric, default, counts, margin)):
        winner = default
        if default == best_single and not judged and len(set(votes.trust.tolist())) == 1:
            _check_systems_differ(metric, singles)
    final = fit(winner) if validated and winner.tuned else counts[winner]

    def score(own: Floats) -> float:
        return float(metric.score(own.sum(axis=0)))

    if winner.method == SINGLE:
        _warn_of_single(metric, winner, singles[winner], combined)
    elif not winner.tuned:
        log.info("Nothing clearly beats untuned %s on this dev set, so that is used.", method)
    fitted = fits.get(winner, Fitted(Weights({})))
    record = {
        **fitted.weights.record,
        "metric": metric.signature(dev_set.references),
        "seed": dev_set.seed,
        "start_score": score(singles[best_single]),
        "dev_score": score(final),
        "run_scores": [],
        "method": winner.method,
        "tuned": winner.tuned,
        "best_system": best_single.system,
    }
    if untuned is not None:
        record["untuned_score"] = score(counts[default])
    if validated:
        record["methods"] = {name: score(own) for name, own in validated.items()}
        record["cross_validated"] = score(counts[winner])
    return replace(fitted, weights=replace(fitted.weights, record=record))


def _gain(metric: Metric, counts: Floats) -> float:
    return float(metric.gain(counts.sum(axis=0)))


def _best(metric: Metric, counts: Mapping[_Candidate, Floats]) -> _Candidate:
    return max(counts, key=lambda candidate: _gain(metric, counts[candidate]))


def _is_beaten(
    metric: Metric, default: _Candidate, counts: Mapping[_Candidate, Floats], margin: float
) -> bool:
    """Whether a rival beats the default by the relative `margin`, significantly (one-sided)."""
    own = counts[default]
    if metric.scored_rows(own).sum() < _FEWEST:
        return False
    bar = _gain(metric, own) + margin * abs(_gain(metric, own))
    better = [other for other in counts.values() if _gain(metric, other) > bar]
    p_values = (paired_bootstrap(metric, own, other, samples=4000).p_value for other in better)
    level = _JUDGED_LEVEL if metric.looks_up else _LEVEL / (len(counts) - 1)
    return any(p is not None and p / 2 < level for p in p_values)


def _check_systems_differ(metric: Metric, singles: Mapping[_Candidate, Floats]) -> None:
    if len({_gain(metric, counts) for counts in singles.values()}) == 1:
        raise RepassError(
            "the two systems score the same on this small dev set, so nothing tells which to "
            "believe. Give a larger dev set, --weights, or a third system."
        )


def _warn_of_single(
    metric: Metric,
    winner: _Candidate,
    counts: Floats,
    combined: Mapping[_Candidate, Floats],
) -> None:
    who = f"'{winner.system}' alone" if winner.system else "the list's own first choices"
    if not combined:
        log.warning("The dev set is too small to tune on. The output is %s, its best system.", who)
        return
    rival = combined[_best(metric, combined)]
    verb = "clearly beats" if _gain(metric, rival) > _gain(metric, counts) else "beats"
    scores = (metric.score(own.sum(axis=0)) for own in (rival, counts))
    message = "No combination %s %s on dev (%s %.2f against %.2f), so that is the output."
    log.warning(message, verb, who, metric.name.upper(), *scores)


def _cross_validate(
    methods: Methods,
    prepared: Mapping[str, Prepared],
    dev_set: DevSet,
    dealt: Sequence[tuple[Ints, Ints]],
) -> dict[str, Floats]:
    """Each method's counts for each segment. The last methods, being the slowest, start first."""
    tasks = [(name, *fold) for name in reversed(list(methods)) for fold in dealt]
    results = spread_each(partial(_try_fold, methods, prepared, dev_set), tasks)
    parts: dict[str, list[Floats]] = {name: [] for name in methods}
    with progress("Cross-validating", len(tasks)) as bar:
        for (name, _, _), counts in zip(tasks, results, strict=True):
            parts[name].append(counts)
            bar.advance()
            if len(parts[name]) == len(dealt):
                score = dev_set.metric.score(np.concatenate(parts[name]).sum(axis=0))
                log.info(
                    "%s: dev %s %.2f, cross-validated", name, dev_set.metric.name.upper(), score
                )
    order = np.argsort(np.concatenate([held for held, _ in dealt]))
    return {name: np.concatenate(own)[order] for name, own in parts.items()}


def _try_fold(
    methods: Methods,
    prepared: Mapping[str, Prepared],
    dev_set: DevSet,
    task: tuple[str, Ints, Ints],
) -> Floats:
    name, held, rest = task
    with filtered(lambda record: record.levelno < logging.WARNING):  # the fit on all of dev warns
        fitted = methods[name].fit(prepared[name].take(rest), dev_set.take(rest))
    return dev_set.take(held).counts(methods[name].run(prepared[name].take(held), fitted))
