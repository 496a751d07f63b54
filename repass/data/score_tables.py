"""Reading a table of system, line and score, or of pairwise preferences."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from unicodedata import normalize

from repass.data.files import COMPRESSED, PathLike, read_lines
from repass.data.formats.shared.numbers import is_number, parse_column
from repass.data.formats.table_cells import FOOTER, MISSING, Row, cells_of, find_header, read_rows
from repass.data.streaming.cutting import Head, blocks_of
from repass.errors import RepassError, excerpt, some

_SEPARATORS = "\t;,"
_SCORES = ("system", "line", "score")
_PREFERENCES = ("system", "line", "other", "winner")
_UNSCORED = {*MISSING, "nan"}
_TIE = "tie"
_LINE = re.compile(r"([0-9]{1,15})(?:[.,]0+)?")


@dataclass(frozen=True)
class Table:
    """Each system's scores by line, from 1. A line that was scored several times has the mean."""

    path: PathLike
    scores: Mapping[str, Mapping[int, float]]

    @property
    def name(self) -> str:
        return re.sub(rf"(\.(tsv|csv|txt))?{COMPRESSED}$", "", Path(self.path).name)

    def check_lines(self, segments: int) -> None:
        if (
            last := max((line for own in self.scores.values() for line in own), default=0)
        ) > segments:
            cause = f"it scores line {last}, but there are {segments} segments."
            raise RepassError(f"{cause} Is it of the same set?", self.path)


def is_score_table(path: PathLike) -> bool:
    """Judged by its first lines. A pipe never is one, since looking would use it up."""
    if str(path) == "-" or not Path(path).is_file():
        return False
    return _layout(Head.of(blocks_of(path), path).lines) is not None


def read_table(path: PathLike) -> Table:
    lines = read_lines(path)
    if (layout := _layout(lines[:200])) is None:
        advice = "Give it three columns, and the header: system, line, score."
        raise RepassError(f"this is no table of scores. {advice}", path)
    start, separator = layout
    rows = read_rows(lines, start, separator, True, path)
    header = [cell.lower() for cell in rows[0].cells]
    wanted = _columns(header)
    if not wanted and not any(map(is_number, header)):
        cause = f"the header must have {some(_SCORES)}; or for preferences, {some(_PREFERENCES)}."
        raise RepassError(cause, path, rows[0].line)
    header, rows = (header, rows[1:]) if wanted else ([*_SCORES], rows)
    places = [header.index(name) for name in wanted or _SCORES]
    for row in rows:
        if len(row.cells) <= max(places) or any(row.cells[len(header) :]):
            cause = f"{len(row.cells)} cells, where each row needs {len(header)}: {some(header)}."
            raise RepassError(cause, path, row.line)
    rows = [Row(row.line, [row.cells[at].strip() for at in places]) for row in rows]
    rows = [row for row in rows if row.cells[-1].lower() not in _UNSCORED]
    if wanted == _PREFERENCES:
        rows = [each for row in rows for each in _as_scores(row, path)]
    _check_names(rows, path)
    values = parse_column([r.cells[2] for r in rows], path, [r.line for r in rows], "the score")
    given: dict[str, dict[int, list[float]]] = {}
    for (place, (system, line, _)), value in zip(rows, values.tolist(), strict=True):
        if not (number := _LINE.fullmatch(line)) or int(number[1]) < 1:
            cause = f"the line is {excerpt(line)}. Give its number, counting from 1."
            raise RepassError(cause, path, place)
        if not system or not math.isfinite(value):
            raise RepassError("each row needs a system's name and a finite score.", path, place)
        given.setdefault(system, {}).setdefault(int(number[1]), []).append(value)
    if not given:
        raise RepassError("this table holds no scores.", path)
    return Table(path, {s: {n: fmean(v) for n, v in own.items()} for s, own in given.items()})


def _check_names(rows: Sequence[Row], path: PathLike) -> None:
    """A row of totals, or a second spelling of a name, would count as another system."""
    names, spellings = [row.cells[0] for row in rows], dict[str, str]()
    if rows and FOOTER.fullmatch(names[-1]) and names.count(names[-1]) == 1:
        raise RepassError(f"the row '{names[-1]}' is a footer. Remove it.", path, rows[-1].line)
    for name in dict.fromkeys(names):
        if (other := spellings.setdefault(normalize("NFKC", name).casefold(), name)) != name:
            cause = f"'{name}' and '{other}' seem to be one system. Write its name in one way."
            raise RepassError(cause, path, rows[names.index(name)].line)


def _columns(header: Sequence[str]) -> tuple[str, ...] | None:
    headings = {cell.lower() for cell in header}
    return next((own for own in (_PREFERENCES, _SCORES) if headings >= set(own)), None)


def _layout(lines: Sequence[str]) -> tuple[int, str] | None:
    """The first row's place, and the separator.

    With no header, most rows must be a name and two numbers, and a name must recur: the ids of
    Kaldi text never do, whatever its words.
    """
    if found := find_header(lines, _SEPARATORS, lambda cells: _columns(cells) is not None):
        return found
    filled = [line for line in lines if line.strip(f" {_SEPARATORS}")][:200]
    for separator in _SEPARATORS:
        rows = (cells_of(line, separator, True) for line in filled if separator in line)
        names = [cells[0] for cells in rows if _is_score_row(cells)]
        if 2 * len(names) > len(filled) and len(set(names)) < len(names):
            return 0, separator
    return None


def _is_score_row(cells: Sequence[str]) -> bool:
    if len(cells) < 3 or is_number(cells[0]) or not _LINE.fullmatch(cells[1]):
        return False
    return is_number(cells[2]) or cells[2].lower() in _UNSCORED


def _as_scores(row: Row, path: PathLike) -> list[Row]:
    """A win scores 100, a tie 50 and a loss 0, so a mean is a share of wins."""
    system, line, other, winner = row.cells
    if system == other or (winner not in (system, other) and winner.lower() != _TIE):
        cause = f"the winner is {excerpt(winner)}. Give one of two different systems, or '{_TIE}'."
        raise RepassError(cause, path, row.line)
    points = {system: ("100", "0"), other: ("0", "100")}.get(winner, ("50", "50"))
    return [Row(row.line, [system, line, points[0]]), Row(row.line, [other, line, points[1]])]
