"""Scores that were computed elsewhere."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import read_lines
from repass.data.formats.shared.numbers import Scale
from repass.data.joining import drop_surplus_blanks
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.base import Needs
from repass.features.numbers import parse_columns


class Column:
    """A file with a line of numbers for each hypothesis, in the order of the list's own file.

    The numbers follow their hypotheses through any sorting and pruning since.
    """

    needs = Needs(whole_list=True)

    def __init__(self, file: Path, *, scores: Scale = "log") -> None:
        self._file = file
        self._scale = scores

    def check(self, nbest: NBest) -> None:
        self.score(nbest)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        origin = nbest.origin
        rows = origin.count
        lines = drop_surplus_blanks(read_lines(self._file), rows, self._file)
        if len(lines) != rows:
            cause = f"{len(lines)} lines, but the list has {rows} hypotheses. Give a line for each."
            raise RepassError(cause, self._file)
        columns = parse_columns(lines, self._file, "column", self._scale)
        return {key: np.append(column, 0.0)[origin.rows] for key, column in columns.items()}
