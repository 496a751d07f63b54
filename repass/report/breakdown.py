"""Where the gain lies: by length, and by whatever the segments' context says of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from os.path import commonprefix
from typing import Any

import numpy as np

from repass.data.arrays import Bools, Floats, Ints
from repass.data.nbest import NBest
from repass.metrics.base import Metric
from repass.metrics.groups import Groups, groups_of
from repass.metrics.significance import Bootstrap

LENGTH = "length in words"
_BINS = 6
_MOST_KEYS, _MOST_VALUES = 8, 100
_LEAST_MEAN = 5  # segments for each value of a key
_FEWEST_TESTED = 10
_SAMPLES = 400
_BY_ID = "id prefix"
_MISSING = "(none)"

Parts = dict[str, Bools]


def divisions(nbest: NBest, lengths: Ints) -> dict[str, Parts]:
    """The ways to divide the set that are worth showing, each as its parts' masks."""
    found = {LENGTH: _ranges(lengths.astype(np.float64))}
    found |= dict(islice(_by_context(nbest), _MOST_KEYS))
    return {name: parts for name, parts in found.items() if len(parts) > 1}


def _by_context(nbest: NBest) -> Iterator[tuple[str, Parts]]:
    context = nbest.context or ()
    columns: dict[str, Sequence[Any]] = {
        key: [each.get(key) for each in context]
        for key in dict.fromkeys(key for each in context for key in each)
    }
    if (groups := groups_of(nbest)) and groups.name == _BY_ID:
        columns.setdefault(_BY_ID, _prefixes(nbest.ids, groups))
    seen = set()
    for key, values in columns.items():
        parts = _parts(values)
        partition = frozenset(mask.tobytes() for mask in parts.values())
        if len(parts) > 1 and partition not in seen:
            seen.add(partition)
            yield key, parts


def _prefixes(ids: Sequence[str], groups: Groups) -> list[str]:
    """Each group is named by what its ids begin with, up to the mark before their numbers."""
    members: list[list[str]] = [[] for _ in range(groups.count)]
    for name, label in zip(ids, groups.labels.tolist(), strict=True):
        members[label].append(name)
    names = [re.sub(r"[-_]\d*$", "", commonprefix(own)) for own in members]  # noqa: RUF071
    return [names[label] for label in groups.labels.tolist()]


def _parts(values: Sequence[Any]) -> Parts:
    if any(isinstance(value, dict | list | tuple) for value in values):
        return {}
    names = [_MISSING if value in (None, "") else str(value) for value in values]
    numbers = {name: at for at, name in enumerate(sorted(set(names)))}
    if len(numbers) > 2 * _BINS and all(map(_is_number, values)):
        return _ranges(np.array(values, np.float64))
    if len(numbers) > min(_MOST_VALUES, len(values) / _LEAST_MEAN):
        return {}
    labels = np.array([numbers[name] for name in names])
    return {name: labels == at for name, at in numbers.items()}


def _is_number(value: object) -> bool:
    return type(value) in (int, float) and isinstance(value, int | float) and abs(value) < 1e15


def _ranges(values: Floats) -> Parts:
    """Bins of about equal size, each named by its least and greatest value."""
    bins = max(1, min(_BINS, len(values) // _FEWEST_TESTED))
    tops = np.unique(np.quantile(values, np.arange(1, bins + 1) / bins, method="lower"))
    labels, parts = np.searchsorted(tops, values), {}
    for at, top in enumerate(tops.tolist()):
        least = values[labels == at].min()
        parts[f"{top:.15g}" if least == top else f"{least:.15g} to {top:.15g}"] = labels == at
    return parts


def part_figures(
    mask: Bools,
    changed: Bools,
    scored: tuple[Metric, Floats, Floats] | None,
    groups: Groups | None,
) -> dict[str, Any]:
    """A part of few segments has a gain, but no interval."""
    figures: dict[str, Any] = {"segments": int(mask.sum()), "changed": int(changed[mask].sum())}
    if scored is None:
        return figures
    metric, first, final = scored
    tested = figures["segments"] >= _FEWEST_TESTED
    outputs, own = [first[mask], final[mask]], groups and groups.take(mask)
    test = Bootstrap(metric, outputs, own, samples=_SAMPLES if tested else 1)
    gain = asdict(test.compare(0, 1))
    figures |= {"first_pass": test.interval(0).score, "final": test.interval(1).score}
    return figures | (gain if tested else {"gain": gain["gain"]})
