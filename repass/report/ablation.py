"""What each feature earns on the dev set: when it is added alone, and when it is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from heapq import nlargest
from typing import Any

import numpy as np

from repass.data.nbest import SCORE, NBest
from repass.data.ranking import best_rows
from repass.metrics.groups import describe_units, groups_of
from repass.metrics.significance import Bootstrap
from repass.progress import progress
from repass.report.influence import column_groups, usual_spread, weighted
from repass.report.retuning import FOLDS, QuickRisk, QuickSparseRisk, Retuner, sample
from repass.report.trace import Ranking, Tuning
from repass.tuning.folds import deal_folds
from repass.tuning.pool import takes_sparse
from repass.tuning.space import explain_total
from repass.workers.spread import spread_each

MOST_FEATURES = 24
_FEWEST_SEGMENTS = 2 * FOLDS
_ROWS = 400_000  # to fit on, shared among all the sets of features that are tried
_LEAST_ROWS, _MOST_ROWS = 20_000, 40_000  # for each of them

LeftOut = frozenset[str]  # a set of features, known by the columns that it lacks


def ablate(ranking: Ranking, tuning: Tuning) -> dict[str, Any] | None:
    """Of the features that the pass added; or if it added none, of the list's own.

    Gains are positive where the feature helps. None if there is too little to go on.
    """
    nbest, dev_set = ranking.scored[tuning.on], tuning.dev_set
    if len(nbest) < _FEWEST_SEGMENTS or nbest.sizes.max() < 2:
        return None
    features = {name: frozenset(own) for name, own in _features(ranking, nbest).items()}
    if not features:
        return None
    dev, init = dev_set.numbers(nbest).cleaned(), tuning.init and dict(tuning.init)
    has_baseline = bool(ranking.columns) or SCORE in nbest.features
    if not ranking.columns and (parts := explain_total(dev.nbest)):
        # A total that is the sum of the other columns would bring back the one left out.
        dev, has_baseline = dev.without([SCORE]), False
        init = init if init and not init.get(SCORE) else parts
    everything: LeftOut = frozenset().union(*features.values())
    added = {name: everything - own for name, own in features.items()} if has_baseline else {}
    trials = list(dict.fromkeys([LeftOut(), *features.values(), *added.values()]))
    trials += [everything] * (has_baseline and everything not in trials)

    groups = groups_of(nbest)
    rows = min(max(_ROWS // len(trials), _LEAST_ROWS), _MOST_ROWS)
    sampled = sample(dev.nbest, rows, np.random.default_rng(dev_set.seed))
    fold_of = deal_folds(len(nbest), FOLDS, groups)
    if len(np.unique(fold_of[dev.nbest.segment_of[sampled]])) < 2:
        sampled = np.ones_like(sampled)
    sparse = dev_set.optimizer is None or takes_sparse(dev_set.optimizer)
    optimizer = QuickSparseRisk() if sparse else QuickRisk()
    fixed = {name: w for name, w in dev_set.fixed.items() if name in dev.nbest.column_names}
    retuner = Retuner(dev, dev_set.metric.scorer(), optimizer, init, fixed, fold_of, sampled)
    outputs = [dev.counts[best_rows(dev.nbest)]]
    with progress("Retuning without each feature", len(trials)) as bar:
        for counts in spread_each(retuner, trials):
            outputs.append(counts)
            bar.advance()

    test = Bootstrap(dev_set.metric, outputs, groups)
    place = {absent: at for at, absent in enumerate(trials, 1)}

    def gain(before: LeftOut, after: LeftOut) -> dict[str, float]:
        return asdict(test.compare(place[before], place[after]))

    return {
        "on": tuning.on,
        "metric": dev_set.metric.name,
        "folds": len(np.unique(fold_of)),
        "resampled": describe_units(groups, len(nbest)),
        "rows_fitted": int(sampled.sum()),
        "rows": len(sampled),
        "start": test.interval(0).score,
        "without_any": test.interval(place[everything]).score if has_baseline else None,
        "with_all": test.interval(place[LeftOut()]).score,
        "together": asdict(test.compare(0, place[LeftOut()])),
        "features": {
            name: {
                "added": gain(everything, added[name]) if has_baseline else None,
                "left_out": gain(own, LeftOut()),
            }
            for name, own in features.items()
        },
    }


def _features(ranking: Ranking, nbest: NBest) -> dict[str, Sequence[str]]:
    """If there are too many, those with the most influence on the tuned ranking."""
    found: Mapping[str, Sequence[str]] = ranking.columns or {
        name: own for name, own in column_groups(nbest, {}).items() if name != SCORE
    }

    def influence(name: str) -> float:
        return usual_spread(weighted(nbest, ranking.weights, found[name]), nbest)

    kept = set(found if len(found) <= MOST_FEATURES else nlargest(MOST_FEATURES, found, influence))
    return {name: own for name, own in found.items() if name in kept}
