"""Lines of numbers from outside, one for each hypothesis, as columns of natural logs."""

from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.shared.numbers import TO_NATURAL_LOG, Scale
from repass.data.labels import parse_number
from repass.errors import RepassError, excerpt


def parse_columns(
    lines: Sequence[str], path: PathLike, name: str, scale: Scale
) -> dict[str, Floats]:
    """The first number of a line is the column `name`; any others are `2`, `3`, ..."""
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        try:
            rows.append([parse_number(token) for token in line.split()])
        except ValueError:
            cause = (
                f"{excerpt(line)} is not a line of numbers such as '-4.25', with no id or header."
            )
            raise RepassError(cause, path, number) from None
        if not rows[-1] or len(rows[-1]) != len(rows[0]):
            cause = f"{len(rows[-1])} numbers, where every line needs {len(rows[0]) or 'some'}."
            raise RepassError(cause, path, number)
        if scale == "probability" and min(rows[-1]) < 0:
            raise RepassError("a probability cannot be negative. Are these logs?", path, number)
    with np.errstate(divide="ignore"):
        table = np.array(rows).T
        table = np.log(table) if scale == "probability" else table * TO_NATURAL_LOG[scale]
    return {str(at + 1) if at else name: column for at, column in enumerate(table)}
