"""Scores as files print them, and turning them into natural logs where higher is better."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.labels import parse_number
from repass.errors import RepassError, excerpt

Scale = Literal["log", "log2", "log10", "cost", "probability"]

TO_NATURAL_LOG = {"log": 1.0, "log2": math.log(2), "log10": math.log(10), "cost": -1.0}
NUMBER = (
    r"[-+−]?+(?:(?:[0-9]++[.,]?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+|(?ai:nan|inf(?:inity)?))"
)
_PLAIN = "Write it as in -1.5, or see if the line is cut off."
_BLANKS = " \t"  # any other kind of space is the fault, and must be shown
_NUMBER = re.compile(NUMBER)
_LEAST_PROBABILITY = 1e-10  # stands in for 0, whose log would be a broken score
_WHAT_WAS_DONE: dict[Scale, str] = {
    "log": "kept as natural logs",
    "log2": "base 2 logs, turned into natural logs",
    "log10": "base 10 logs, turned into natural logs",
    "cost": "costs, negated so that higher is better",
    "probability": "from 0 to 1, turned into natural logs",
}


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def natural_logs(values: Sequence[float] | Floats, scale: Scale, path: PathLike) -> Floats:
    numbers = np.asarray(values, np.float64)
    if scale == "probability":
        if ((numbers < 0) | (numbers > 1.01)).any():
            cause = "probabilities must be from 0 to 1. Say what the scores are, as in scores=log."
            raise RepassError(cause, path)
        return np.asarray(np.log(np.clip(numbers, _LEAST_PROBABILITY, 1)))
    with np.errstate(over="ignore"):
        return numbers * TO_NATURAL_LOG[scale] + 0.0  # which makes -0 plain 0


def scale_note(scale: Scale, what: str = "scores") -> str:
    return f"{what}: {_WHAT_WAS_DONE[scale]}"


def has_decimal_commas(text: str) -> bool:
    """Whether no number has a point, and some comma cannot separate thousands."""
    sure = r"[0-9],(?:[0-9]{1,2}+|[0-9]{4,}+)(?![0-9,])|(?<![0-9])0,[0-9]|[0-9]{4},[0-9]"
    return "," in text and not re.search(r"[0-9]\.[0-9]", text) and bool(re.search(sure, text))


def with_decimal_points(texts: Sequence[str]) -> Sequence[str]:
    """Fields of numbers and labels, with any decimal commas turned into points."""
    if not has_decimal_commas("\n".join(texts)):
        return texts
    number = r"(?<![^\s=])([-+−]?[0-9]++),([0-9]++(?:[eE][-+]?[0-9]++)?)(?!\S)"
    return [re.sub(number, r"\1.\2", text) for text in texts]


def parse_column(texts: Sequence[str], path: PathLike, lines: Sequence[int], what: str) -> Floats:
    """One number from each text. `lines` and `what` are for the message."""
    joined = "\n".join(texts)
    if joined.isascii() and "_" not in joined:
        with suppress(ValueError):
            return np.array(list(map(float, texts)), np.float64)
    values = []
    for text, line in zip(with_decimal_points(texts), lines, strict=True):
        try:
            values.append(parse_number(text.replace("−", "-")))
        except ValueError:
            advice = "Use a decimal point throughout." if "," in text else _PLAIN
            cause = f"{what} {excerpt(text.strip(_BLANKS))} is not a number. {advice}"
            raise RepassError(cause, path, line) from None
    return np.array(values, np.float64)
