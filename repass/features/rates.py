"""A feature's figures, such as its OOV rate, put together from those of a list's pieces."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Report = Callable[[int, int], float]  # logs a count among a total, and gives the rate

_in_piece: ContextVar[bool] = ContextVar("in_piece", default=False)


class Rate(float):
    """A share that keeps its counts, so that it is added up before it is reported."""

    count: int
    total: int
    report: Report | None  # None for a stored piece, which a fresh one always follows

    def __new__(cls, count: int, total: int, report: Report | None) -> "Rate":
        rate = super().__new__(cls, count / total if total else 0.0)
        rate.count, rate.total, rate.report = count, total, report
        return rate

    def __reduce__(self) -> tuple[Any, ...]:
        return Rate, (self.count, self.total, self.report)


def in_piece() -> bool:
    """Whether only a piece of a list is being scored, so that a rate must wait as a `Rate`."""
    return _in_piece.get()


@contextmanager
def scoring_piece() -> Iterator[None]:
    token = _in_piece.set(True)
    try:
        yield
    finally:
        _in_piece.reset(token)


class Figures:
    """Running totals. A plain figure is averaged over the rows that were scored."""

    def __init__(self) -> None:
        self._values: dict[str, float] = {}
        self._rows: dict[str, int] = {}

    def add(self, figures: Mapping[str, float], rows: int) -> None:
        for name, value in figures.items():
            old = self._values.get(name)
            self._rows[name] = self._rows.get(name, 0) + rows
            if isinstance(old, Rate) and isinstance(value, Rate):
                value = Rate(old.count + value.count, old.total + value.total, value.report)
            elif old is not None:
                value = old + (value - old) * rows / self._rows[name]
            self._values[name] = value

    def report(self) -> dict[str, float]:
        return {name: _reported(value) for name, value in self._values.items()}


def _reported(value: float) -> float:
    if isinstance(value, Rate):
        return value.report(value.count, value.total) if value.report else float(value)
    return value
