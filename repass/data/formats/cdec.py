"""cdec: `id ||| text ||| name=value ... ||| total [||| BLEU]`. A feature that is absent is 0."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.shared import pipes
from repass.data.formats.shared.numbers import NUMBER, parse_column, with_decimal_points
from repass.data.formats.shared.part import Part, most, numbered
from repass.data.formats.shared.pipes import BAR
from repass.data.labels import parse_number
from repass.data.listing import Listing
from repass.data.ranking import BROKEN_FROM
from repass.data.sparse import Sparse
from repass.errors import RepassError, excerpt

_DENSE_FROM = 0.1  # the share of lines that must have a feature for it to be a column

Rows = Sequence[Sequence[str]]


def features_field(row: Sequence[str]) -> int | None:
    """The last field that starts with `name=value` and that a total follows."""
    for at in range(len(row) - 2, 1, -1):
        first = next(iter(row[at].split(maxsplit=1)), "")
        name, _, value = first.rpartition("=")
        if name.strip("-0123456789") and re.fullmatch(NUMBER, value):  # 0=1 is a segmentation
            return at
    return None


class Cdec(pipes.Piped):
    def recognizes(self, lines: Sequence[str]) -> bool:
        """A line may have no feature at all."""
        rows = [line.split(BAR) for line in lines if pipes.STARTS_WITH_ID.match(line)]
        rows = [row for row in rows if len(row) < 4 or row[2].strip()]
        return len(rows) * 10 > len(lines) and most(rows, lambda row: features_field(row) == 2)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        numbers, filled = numbered(lines, path)
        rows = [line.split(BAR) for line in filled]
        at = Part.of(lines).choose(
            "the field of features", next(filter(None, map(features_field, rows)), 2)
        )
        layout = ["id", *["..."] * (at - 2), "text", "name=value ...", "total"]
        pipes.check_fields(rows, f" {BAR} ".join(layout), path, numbers)
        segments = pipes.parse_ids([row[0] for row in rows], path, numbers)
        columns, sparse = _features([row[at] for row in rows], path, numbers)
        total = parse_column([row[at + 1] for row in rows], path, numbers, "the total")
        notes = ["scores: kept in the decoder's own units, so that its weights still fit"]
        field = self._text_field(rows, at, columns, path)
        if at > 2:
            notes.append(f"texts: taken from field {field + 1}")
        texts, done = pipes.plain_words([row[field].strip(" \t") for row in rows], path)
        columns = pipes.with_total(columns, total, path)
        return pipes.by_segment(
            Part.of(lines), segments, texts, columns, path, numbers, notes + done, sparse=sparse
        )

    def _text_field(
        self, rows: Rows, features: int, columns: dict[str, Floats], path: PathLike
    ) -> int:
        if features != 2:
            raise RepassError("more fields than cdec writes. Try --from joshua.", path)
        return 1


def _features(
    fields: Sequence[str], path: PathLike, numbers: Sequence[int]
) -> tuple[dict[str, Floats], Sparse | None]:
    pairs = zip(with_decimal_points(fields), numbers, strict=True)
    rows = [_values(field, path, number) for field, number in pairs]
    counts = Counter(name for row in rows for name in row)
    dense = [name for name, count in counts.items() if count >= _DENSE_FROM * len(rows)]
    columns = {name: np.array([row.pop(name, 0.0) for row in rows]) for name in dense}
    for row, number in zip(rows, numbers, strict=True):
        if not all(abs(value) < BROKEN_FROM for value in row.values()):
            raise RepassError("a sparse feature's value is not a finite number.", path, number)
    return columns, Sparse.from_rows(rows) if any(rows) else None


def _values(field: str, path: PathLike, number: int) -> dict[str, float]:
    values: dict[str, float] = {}
    for token in filter(None, field.replace("\t", " ").split(" ")):
        name, _, value = token.rpartition("=")
        try:
            if not name or name in values:
                raise ValueError(name)
            values[name] = parse_number(value)
        except ValueError:
            cause = f"{excerpt(token)} is not name=number with a name of its own."
            raise RepassError(f"{cause} Mend or remove the line.", path, number) from None
    return values
