"""A set's scores added up shard by shard, in memory that does not grow with the set."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.metrics.base import Metric
from repass.metrics.significance import paired_bootstrap
from repass.report.scores import count_set, scores_of
from repass.report.trace import SetTrace

_MOST_STRETCHES = 4000


def shard_counts(
    metrics: Sequence[Metric], traced: SetTrace
) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Plain sums; and by metric, the first pass's and the output's counts for each segment."""
    first, last = traced.choices[0] or [], traced.choices[-1] or []
    sums: dict[str, Any] = {
        "segments": len(first),
        "hypotheses": sum(len(nbest.texts) for nbest in traced.lists.values()),
        "changed": sum(old != new for old, new in zip(first, last, strict=False)),
        "totals": [],
    }
    counts = {}
    for at, metric in enumerate(metrics if last and traced.references else ()):
        each = count_set(metric, traced, systems=at == 0)
        counts[str(at)] = np.stack([each["0"], each[str(len(traced.choices) - 1)]], axis=1)
        sums["totals"].append({name: own.sum(axis=0).tolist() for name, own in each.items()})
    return sums, counts


class Tally:
    """The paired test resamples runs of consecutive segments, which keeps documents together."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._metrics = metrics
        self.segments = self._hypotheses = self._changed = 0
        self._totals: list[dict[str, Floats]] = [{} for _ in metrics]
        self._stretches: dict[str, Floats] = {}  # by metric: [stretch, first or last, K]
        self._length = 1  # of a stretch, in segments

    def add(self, sums: Mapping[str, Any], counts: Mapping[str, Floats]) -> None:
        places = self.segments + np.arange(sums["segments"])
        self.segments += sums["segments"]
        self._hypotheses += sums["hypotheses"]
        self._changed += sums["changed"]
        for totals, own in zip(self._totals, sums["totals"], strict=False):
            totals |= {name: totals.get(name, 0.0) + np.array(own[name]) for name in own}
        while self.segments > self._length * _MOST_STRETCHES:
            self._length *= 2
            for name, old in self._stretches.items():
                self._stretches[name] = np.concatenate([old[::2] + old[1::2], 0 * old[::2]])
        for name, own in counts.items():
            empty = np.zeros((_MOST_STRETCHES, *own.shape[1:]))
            np.add.at(self._stretches.setdefault(name, empty), places // self._length, own)

    def correct(self, record: dict[str, Any]) -> None:
        """Replace the figures of the set's first shard by those of all."""
        record |= {"segments": self.segments, "hypotheses": self._hypotheses}
        record["changed"] = record["changed"] if record["changed"] is None else self._changed
        for at, own in enumerate([record, *record.get("other_metrics", ())]):
            if str(at) in self._stretches:
                own |= self._scores(at, len(own["passes"]))

    def _scores(self, at: int, passes: int) -> dict[str, Any]:
        metric, used = self._metrics[at], -(-self.segments // self._length)
        stretches = self._stretches[str(at)][:used]
        units = "segments" if self._length == 1 else f"stretches of {self._length} segments"
        return {
            **scores_of(metric, self._totals[at], passes),
            **asdict(paired_bootstrap(metric, stretches[:, 0], stretches[:, 1])),
            "resampled": f"{used:,} {units}",
        }
