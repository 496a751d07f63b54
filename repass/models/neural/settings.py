"""The options that all neural trainers share, and how they are laid over defaults.

Each trainer lists them again as parameters, since those are its flags and its pipeline keys.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from repass.errors import RepassError

MOST_WORDS = 100_000  # in a vocabulary
MIN_COUNT = 2
PATIENCE = 3

_MEDIUM_TEXT, _LARGE_TEXT = 100_000, 3_000_000  # words


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Those whose defaults follow a preset, or the size of the text."""

    embedding: int
    hidden: int
    layers: int = 1
    dropout: float
    batch: int  # words
    rate: float
    epochs: int | None


Own = TypeVar("Own", bound=Settings)


def for_text(words: int, by_size: Sequence[Own]) -> Own:
    """From the defaults for a small, a medium and a large text, those for so many words."""
    return by_size[(words >= _MEDIUM_TEXT) + (words >= _LARGE_TEXT)]


def given(**options: object) -> dict[str, Any]:
    """The options that are not `None`, to replace defaults with. Numbers are checked."""
    for name, value in options.items():
        if isinstance(value, int | float) and not isinstance(value, bool):
            if name != "dropout":
                check_positive(**{name: value})
            elif not 0 <= value < 1:
                remedy = "Give a share from 0 to below 1, such as 0.2."
                raise RepassError(f"dropout is {value}. {remedy}")
    return {name: value for name, value in options.items() if value is not None}


def check_positive(**options: float) -> None:
    for name, value in options.items():
        if not 0 < value < math.inf:
            raise RepassError(f"{name} is {value}. Give a number above 0.")
