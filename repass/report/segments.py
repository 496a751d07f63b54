"""The segments that the page lists, within a budget of bytes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from repass.data.arrays import Bools, Floats, Ints
from repass.report.paths import without_paths

MOST_SEGMENTS = 20_000
_LONGEST_CONTEXT = 300

Row = dict[str, Any]


def by_interest(changed: Bools, effects: Floats | None) -> Ints:
    """Changed or flagged segments first, and of those the greatest gains and losses, in turn."""
    sizes = np.zeros(len(changed)) if effects is None else effects
    turn = np.full(len(changed), len(changed))
    for sign in (1, -1):
        own = np.flatnonzero(sign * sizes > 0)
        turn[own[np.argsort(-sign * sizes[own], kind="stable")]] = np.arange(len(own))
    return np.lexsort((turn, ~changed))


def within(budget: int, order: Ints, row: Callable[[int], Row]) -> list[Row]:
    """The rows that fit, back in the set's own order."""
    return sorted(_fitting(budget, order[:MOST_SEGMENTS], row), key=lambda each: each["at"])


def _fitting(budget: int, order: Ints, row: Callable[[int], Row]) -> Iterator[Row]:
    misses = 0
    for at in order.tolist():
        made = row(at)
        size = len(embedded(made).encode()) + 1
        if size <= budget:
            budget -= size
            yield made
        elif (misses := misses + 1) > 10:  # one huge segment does not keep out the rest
            return


def embedded(value: object) -> str:
    """As JSON that cannot end, or open anything in, the element that holds it."""
    text = to_json(value, inf_nan_mode="null").decode()  # a browser reads no NaN
    return text.replace("<", "\\u003c")


def brief_context(context: dict[str, Any]) -> dict[str, str]:
    plain = {k: v for k, v in context.items() if isinstance(v, str | int | float) and v != ""}
    return {key: _cut(without_paths(str(value))) for key, value in plain.items()}


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CONTEXT else text[:_LONGEST_CONTEXT] + "…"
