"""Warnings about a dev set that tuning cannot make good use of."""

from collections.abc import Collection, Mapping

import numpy as np

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.errors import log, some
from repass.tuning.pool import centered, typical_spread


def warn_of_weak_dev(nbest: NBest, fixed: Collection[str], segments_a_weight: int) -> None:
    """The list must have no broken values."""
    choices = int((nbest.sizes > 1).sum())
    if not choices:
        log.warning(
            "Every dev segment has one hypothesis, so tuning has nothing to choose from. "
            "Ask the first pass for N-best lists, or combine several systems."
        )
        return
    constant, shapes = [], {}
    for name, column in nbest.features.items():
        if name in fixed:
            continue
        if typical_spread(column, nbest.offsets):
            shape = centered(column, nbest.offsets)
            shapes[name] = shape / np.linalg.norm(shape)
        elif not _counts_unknown_words(name):
            constant.append(name)
    if constant:
        log.warning(
            "Constant within every dev segment, and so of no use in ranking: %s. Drop such "
            "features, or check that they are given the hypothesis and not only its source.",
            some(constant),
        )
    for first, *copies in _twins(shapes):
        twins = [first, *copies]
        if not (all(map(_counts_unknown_words, twins)) or all(map(_is_origin, twins))):
            log.warning(
                "'%s' and %s are identical but for scale; one of them would do. Drop the rest, "
                "or check that they were given different models.",
                first,
                some(f"'{name}'" for name in copies),
            )
    if choices < segments_a_weight * len(shapes):
        log.warning(
            "%d dev segments%s are few for %d weights, so tuning can gain little. Add dev data "
            "(%d segments a weight at least), or fix or drop features.",
            choices,
            " with a choice" if choices < len(nbest) else "",
            len(shapes),
            segments_a_weight,
        )


def _counts_unknown_words(name: str) -> bool:
    """Whether this is an OOV column, which may rightly be constant or a duplicate."""
    return name.endswith("_oov")


def _is_origin(name: str) -> bool:
    """Whether this is a system indicator. Those of two systems are always complementary."""
    return name.startswith("from_")


def _twins(shapes: Mapping[str, Floats]) -> list[list[str]]:
    """The groups of two or more collinear columns. Each column must have norm one."""
    names = list(shapes)
    if not names:
        return []
    matrix = np.array(list(shapes.values()))
    first_alike = (np.abs(matrix @ matrix.T) > 1 - 1e-9).argmax(axis=1)
    sets: dict[int, list[str]] = {}
    for name, first in zip(names, first_alike.tolist(), strict=True):
        sets.setdefault(first, []).append(name)
    return [twins for twins in sets.values() if len(twins) > 1]
