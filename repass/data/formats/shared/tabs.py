"""Lists whose lines are a text and its scores, with tabs between them and no id."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.numbers import is_number, parse_column
from repass.data.formats.shared.part import most, numbered
from repass.data.formats.shared.segments import Hypothesis
from repass.data.nbest import SCORE
from repass.errors import RepassError

_COLUMNS = (SCORE, "estimate")


def ends_in_scores(line: str) -> bool:
    """Text, then one or two numbers after tabs, the first of them not a whole one."""
    text, *scores = line.rstrip("\t ").split("\t")
    numbers = len(scores) in (1, 2) and all(map(is_number, scores))
    return numbers and not scores[0].strip().isdigit() and not is_number(text)


def score_field(line: str) -> str:
    return line.partition("\t")[2].partition("\t")[0]


def scored_lines(lines: Sequence[str], path: PathLike) -> list[Hypothesis]:
    """No CSV parser is used, as quotes and the word `null` are text."""
    numbers, filled = numbered(lines, path)
    fields = [line.rstrip("\t ").split("\t") for line in filled]
    width = 3 if most(fields, lambda row: len(row) == 3) else 2
    for row, number in zip(fields, numbers, strict=True):
        if len(row) != width:
            cause = f"{len(row)} fields between tabs, where a text and its scores make {width}."
            raise RepassError(f"{cause} Is the file cut off?", path, number)
    columns = [
        parse_column([row[at] for row in fields], path, numbers, "the score").tolist()
        for at in range(1, width)
    ]
    return [
        Hypothesis(row[0].strip(" "), dict(zip(_COLUMNS, scores, strict=False)), number)
        for row, number, *scores in zip(fields, numbers, *columns, strict=True)
    ]
