"""Scores that were computed elsewhere."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import matching, read_lines
from repass.data.formats.shared.numbers import Scale, natural_logs
from repass.data.joining import drop_surplus_blanks
from repass.data.nbest import NBest
from repass.data.pooling import ABSENT, SYSTEM
from repass.data.score_tables import Table, is_score_table, read_table
from repass.errors import RepassError, log, some
from repass.features.base import Needs
from repass.features.numbers import parse_columns


class Column:
    """Scores that you computed, from a file.

    Lines of numbers follow their hypotheses through any sorting and pruning of the list. A pattern
    for several tables gives a column for each.

    Args:
        file: A line for each hypothesis, or a table of scores.
        scores: What the numbers are.
    """

    needs = Needs(whole_list=True)

    def __init__(self, file: Path, *, scores: Scale = "log") -> None:
        self._file = file
        self._scale = scores

    def check(self, nbest: NBest) -> None:
        self.score(nbest)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        files = matching(self._file)
        if files == [self._file]:
            if not is_score_table(self._file):
                return self._of_lines(nbest)
            return {"column": self._of_table(read_table(self._file), nbest)}
        if not files:
            log.warning("No table of scores matches %s, so that feature is all zeros.", self._file)
        columns = {table.name: self._of_table(table, nbest) for table in map(read_table, files)}
        if len(columns) < len(files):
            raise RepassError("two of these tables have the same name. Rename one.", self._file)
        return {"": _mean_share_beaten([*columns.values()], nbest), **columns}

    def _of_table(self, table: Table, nbest: NBest) -> Floats:
        """A system's score is for its first hypothesis. One with no score gets its line's worst."""
        table.check_lines(len(nbest))
        if not nbest.details or any(SYSTEM not in own for own in nbest.details):
            cause = "a table of scores needs hypotheses that name their systems, as in `combine`."
            raise RepassError(f"{cause} For one list, give a line for each hypothesis.", table.path)
        rows = [
            (str(own[SYSTEM]), at + 1)
            for own, at in zip(nbest.details, nbest.segment_of.tolist(), strict=True)
        ]
        firsts = {row: at for at, row in reversed(list(enumerate(rows)))}
        values = np.full(len(rows), np.nan)
        for (system, line), at in firsts.items():
            values[at] = table.scores.get(system, {}).get(line, np.nan)
        if np.isnan(values).all():
            cause = f"it scores {some(table.scores)}, but the systems are"
            raise RepassError(f"{cause} {some(sorted({s for s, _ in rows}))}.", table.path)
        unscored = np.flatnonzero(np.isnan(values)).tolist()
        if lacking := [rows[at][0] for at in unscored if ABSENT not in nbest.details[at]]:
            message = "%s has no score for %d hypotheses (of %s). Each gets its line's worst."
            log.warning(message, table.path, len(lacking), some(sorted(set(lacking))))
        values = natural_logs(values, self._scale, table.path)
        worst = np.nan_to_num(np.fmin.reduceat(values, nbest.offsets[:-1]))
        return np.where(np.isnan(values), worst[nbest.segment_of], values)

    def _of_lines(self, nbest: NBest) -> Mapping[str, Floats]:
        origin = nbest.origin
        rows = origin.count
        lines = drop_surplus_blanks(read_lines(self._file), rows, self._file)
        if len(lines) != rows:
            cause = f"{len(lines)} lines, but the list has {rows} hypotheses. Give a line for each."
            raise RepassError(cause, self._file)
        columns = parse_columns(lines, self._file, "column", self._scale)
        return {key: np.append(column, 0.0)[origin.rows] for key, column in columns.items()}


def _mean_share_beaten(columns: Sequence[Floats], nbest: NBest) -> Floats:
    """The share of its segment that a row beats, less that which beats it. No scale matters."""
    shares = np.zeros(len(nbest.texts))
    for column in columns:
        for start, end in pairwise(nbest.offsets.tolist()):
            own = column[start:end]
            shares[start:end] += np.sign(own[:, None] - own).mean(axis=1) / len(columns)
    return shares
