"""Whether a gain is more than luck in the segments: the paired bootstrap (Koehn, 2004).

The intervals agree with sacrebleu's `--paired-bs`, and the p-values with its `--paired-ar`. The
p-values of `--paired-bs` are smaller. `python -m benchmarks.significance` counts false positives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from repass.data.arrays import Floats, Ints
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.groups import Groups

_MOST_UNITS = 20_000  # above this, the bootstrap resamples this many random blocks
_DRAWS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Interval:
    """A score and its 95% interval, which is None where there is nothing to resample."""

    score: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    """In points of the metric. Positive is better, also for an error rate."""

    gain: float
    low: float | None = None  # the 95% interval of the gain; None for a single segment
    high: float | None = None
    p_value: float | None = None  # two-sided


class Bootstrap:
    """Several outputs, each as counts of shape [segments, K], scored on the same resamples.

    Whole `groups` are drawn if there are enough of them, and else segments. Plain percentiles
    are too narrow for few units, so the resamples are widened as Student's t is to the normal,
    but never past the metric's bounds.
    """

    def __init__(
        self,
        metric: Metric,
        outputs: Sequence[Floats],
        groups: Groups | None = None,
        *,
        samples: int = 1000,
        seed: int = 1,
    ) -> None:
        shapes = list(dict.fromkeys(counts.shape for counts in outputs))
        if len(shapes) != 1 or len(shapes[0]) != 2 or shapes[0][0] == 0:
            raise RepassError(
                "a paired test needs the counts of the same segments from every output, "
                f"not shapes {' and '.join(map(str, shapes))}."
            )
        segments = shapes[0][0]
        if groups and len(groups.labels) != segments:
            raise RepassError(f"{len(groups.labels)} labels cannot group {segments} segments.")
        if samples < 1 or seed < 0:
            raise RepassError("a bootstrap needs 1 or more samples, and a seed of 0 or more.")
        rng = np.random.default_rng(seed)
        labels = _units(groups, segments, rng)
        scored = np.any([metric.scored_rows(counts) for counts in outputs], axis=0)
        if scored.any() and not scored.all():
            labels = np.unique(labels[scored], return_inverse=True)[1]
            outputs = [counts[scored] for counts in outputs]
        columns = [np.bincount(labels, column) for counts in outputs for column in counts.T]
        sums = np.column_stack(columns).astype(np.float64)
        self._units, totals = len(sums), _resampled(sums, samples, rng)
        self._sign = 1.0 if metric.higher_is_better else -1.0
        self._scores = metric.score(sums.sum(axis=0).reshape(len(outputs), -1))
        resampled = metric.score(totals.reshape(samples, len(outputs), -1))
        widened = self._scores + (resampled - self._scores) * _spread(np.bincount(labels))
        # A metric that states no bounds is kept between scores that it has really given.
        given = np.r_[resampled.ravel(), self._scores]
        self._resampled = np.clip(widened, *(metric.scorer().bounds or (given.min(), given.max())))

    def interval(self, output: int) -> Interval:
        score = float(self._scores[output])
        if self._units < 2:
            return Interval(score)
        return Interval(score, *np.percentile(self._resampled[:, output], [2.5, 97.5]).tolist())

    def compare(self, before: int, after: int) -> Comparison:
        """The p-value is twice the share of resamples on the rarer side of zero.

        Ties count, and one is added, so it is never 0. Nor is it below the chance that all the
        units agree by luck, which is one half for two of them.
        """
        gain, gains = (self._gain(s, before, after) for s in (self._scores, self._resampled))
        if self._units < 2:
            return Comparison(float(gain))
        low, high = np.percentile(gains, [2.5, 97.5]).tolist()
        rarer = int(min((gains <= 0).sum(), (gains >= 0).sum()))
        p_value = max(2 * (rarer + 1) / (len(gains) + 1), 0.5 ** (self._units - 1))
        return Comparison(float(gain), low, high, min(1.0, p_value))

    def _gain(self, scores: Floats, before: int, after: int) -> Floats:
        """Rounding errors become the ties that they are."""
        difference = self._sign * (scores[..., after] - scores[..., before])
        return np.where(abs(difference) < 1e-10, 0.0, difference)


def paired_bootstrap(
    metric: Metric,
    before: Floats,
    after: Floats,
    groups: Groups | None = None,
    *,
    samples: int = 1000,
    seed: int = 1,
) -> Comparison:
    return Bootstrap(metric, [before, after], groups, samples=samples, seed=seed).compare(0, 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them stays at the level asked."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in corrected]


def _units(groups: Groups | None, segments: int, rng: np.random.Generator) -> Ints:
    """For each segment, the unit that it is drawn with."""
    labels = groups.labels if groups and groups.enough else np.arange(segments)
    count = int(labels.max()) + 1
    return labels if count <= _MOST_UNITS else (rng.permutation(count) % _MOST_UNITS)[labels]


def _resampled(sums: Floats, samples: int, rng: np.random.Generator) -> Floats:
    """Shape [units, K] to [samples, K]: each row is the total of as many units, drawn anew."""
    units, totals = len(sums), np.empty((samples, sums.shape[1]))
    step = max(1, _DRAWS_AT_ONCE // units)
    for start in range(0, samples, step):
        block = totals[start : start + step]
        drawn = rng.integers(units, size=(len(block), units))
        drawn += units * np.arange(len(block))[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        block[:] = times.astype(np.float64) @ sums
    return totals


def _spread(sizes: Ints) -> float:
    """Units of unequal size count as fewer (Kish's effective number)."""
    count = max(2.0, float(sizes.sum()) ** 2 / float(np.square(sizes, dtype=np.float64).sum()))
    if count > 200:  # the factor is within 1% of 1, which is not worth loading SciPy for
        return 1.0
    from scipy.special import stdtrit

    wider = float(stdtrit(count - 1, 0.975)) / NormalDist().inv_cdf(0.975)
    return wider * float(np.sqrt(count / (count - 1)))
