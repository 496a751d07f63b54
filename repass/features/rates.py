"""A feature's figures, such as its OOV rate, added up over the pieces of a list."""

from collections.abc import Mapping
from functools import partial
from typing import Any


class Rate(float):
    """A share that keeps its counts, so that it is added up before it is reported.

    `report(count, total)` logs it, and gives the plain number.
    """

    count: float
    total: float
    report: "partial[float]"

    def __new__(cls, count: float, total: float, report: "partial[float]") -> "Rate":
        rate = super().__new__(cls, count / total if total else 0.0)
        rate.count, rate.total, rate.report = count, total, report
        return rate

    def __reduce__(self) -> tuple[Any, ...]:
        return Rate, (self.count, self.total, self.report)


class Figures:
    """Running totals. A plain figure is averaged over the rows that were scored."""

    def __init__(self) -> None:
        self._values: dict[str, float] = {}
        self._rows: dict[str, float] = {}

    def add(self, figures: Mapping[str, float], rows: float, share: float = 1.0) -> None:
        """`share` is the part of those rows that counts."""
        for name, value in figures.items():
            old = self._values.get(name)
            self._rows[name] = self._rows.get(name, 0) + rows * share
            if isinstance(value, Rate):
                count, total = (old.count, old.total) if isinstance(old, Rate) else (0, 0)
                value = Rate(count + value.count * share, total + value.total * share, value.report)
            elif old is not None:
                value = old + (value - old) * rows * share / self._rows[name]
            self._values[name] = value

    def totals(self) -> dict[str, float]:
        return dict(self._values)

    def report(self) -> dict[str, float]:
        return {
            name: v.report(round(v.count), round(v.total)) if isinstance(v, Rate) else v
            for name, v in self._values.items()
        }
