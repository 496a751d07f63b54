"""What a dev set says of a corrector: use it as it is, with tuned weights, or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from repass.data.arrays import Bools, Floats
from repass.data.ranking import best_rows
from repass.data.weights import Weights
from repass.metrics.significance import paired_bootstrap
from repass.tuning.dev_set import DevSet
from repass.tuning.folds import deal_folds, split_folds
from repass.tuning.numbers import Numbers

UNUSED, UNTUNED, TUNED = "unused", "untuned", "tuned"

_FOLDS = 5
_FEWEST = 20  # segments with a choice to make; on fewer, no weights are tuned
_LEVEL = 0.1  # of a one-sided test


@dataclass(frozen=True)
class _Option:
    weights: Weights
    counts: Floats  # for each segment; cross-validated if the weights were tuned


def choose_weights(
    numbers: Numbers,
    start: Mapping[str, float],
    dev_set: DevSet,
    *,
    originals: Bools | None,
    presumed_helpful: bool,
    folds: int = 0,
) -> Weights:
    """The record's `choice` says which option won, and its `options` how each scored.

    `numbers` has only the corrector's columns, unless `originals` is given: then it has all, and
    the corrector must also beat those rows with the user's features alone.
    """
    metric, (gain, *_) = dev_set.metric, start
    first = _Option(Weights({}), numbers.counts[numbers.nbest.offsets[:-1]])
    untuned = _Option(Weights(start), numbers.counts[best_rows(numbers.nbest, start)])
    options = {UNUSED: first, UNTUNED: untuned}
    if originals is not None:
        own = [name for name in numbers.nbest.features if name.startswith(gain)]
        alone = numbers.take(np.flatnonzero(originals)).without(own)
        options[UNUSED] = _tuned(alone, None, dev_set, folds) or first
    anchored = replace(dev_set, fixed={gain: None, **dev_set.fixed})
    if tuned := _tuned(numbers, start, anchored, folds):
        options[TUNED] = tuned

    def beats(one: str, other: str, level: float = 1.0) -> bool:
        if one not in options:
            return False
        test = paired_bootstrap(metric, options[other].counts, options[one].counts)
        return test.gain > 0 and (test.p_value or 1.0) / 2 < level

    choice = UNTUNED
    if beats(UNUSED, UNTUNED, _LEVEL) if presumed_helpful else not beats(UNTUNED, UNUSED):
        choice = UNUSED
    if beats(TUNED, choice, _LEVEL) and beats(TUNED, UNTUNED) and beats(TUNED, UNUSED):
        choice = TUNED
    weights = options[choice].weights
    scores = {name: float(metric.score(own.counts.sum(axis=0))) for name, own in options.items()}
    record = {"metric": metric.signature(dev_set.references), "choice": choice, "options": scores}
    return replace(weights, record=record)


def _tuned(
    numbers: Numbers, start: Mapping[str, float] | None, dev_set: DevSet, folds: int
) -> _Option | None:
    nbest = numbers.nbest
    if np.count_nonzero(nbest.sizes > 1) < _FEWEST:
        return None

    def tune(part: Numbers) -> Weights:
        return dev_set.tune_numbers(part, start, warn=False)

    counts = np.empty((len(nbest), numbers.counts.shape[1]))
    for held, rest in split_folds(deal_folds(len(nbest), folds or _FOLDS)):
        weights = tune(numbers.take(np.flatnonzero(np.isin(nbest.segment_of, rest))))
        counts[held] = numbers.counts[best_rows(nbest, weights)[held]]
    return _Option(tune(numbers), counts)
