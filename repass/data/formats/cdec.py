"""cdec: `id ||| text ||| name=value ... ||| total [||| BLEU]`. A feature that is absent is 0."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.shared import pipes
from repass.data.formats.shared.numbers import NUMBER, with_decimal_points
from repass.data.formats.shared.part import most
from repass.data.formats.shared.pipes import BAR, Fields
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
    """cdec's N-best list."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        """A line may have no feature at all."""
        rows = [line.split(BAR) for line in lines if pipes.STARTS_WITH_ID.match(line)]
        rows = [row for row in rows if len(row) < 4 or row[2].strip()]
        return len(rows) * 10 > len(lines) and most(rows, lambda row: features_field(row) == 2)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        fields = Fields(lines, path)
        at = next(filter(None, map(features_field, fields.rows)), 2)
        layout = ["id", *["..."] * (at - 2), "text", "name=value ...", "total"]
        fields.require(f" {BAR} ".join(layout))
        ids, (columns, sparse) = fields.ids(), _features(fields, at)
        notes = ["scores: kept in the decoder's own units, so that its weights still fit"]
        field = self._text_field(fields.rows, at, columns, path)
        if at > 2:
            notes.append(f"texts: taken from field {field + 1}")
        texts = [text.strip(" \t") for text in fields.column(field)]
        flat = fields.flat(texts, fields.with_total(columns, fields.scores(at + 1)), *notes)
        return fields.by_segment(ids, flat, sparse)

    def _text_field(
        self, rows: Rows, features: int, columns: dict[str, Floats], path: PathLike
    ) -> int:
        if features != 2:
            raise RepassError("more fields than cdec writes. Try --from joshua.", path)
        return 1


def _features(fields: Fields, field: int) -> tuple[dict[str, Floats], Sparse | None]:
    texts = with_decimal_points(fields.column(field))
    rows = [_values(text, fields, at) for at, text in enumerate(texts)]
    counts = Counter(name for row in rows for name in row)
    dense = [name for name, count in counts.items() if count >= _DENSE_FROM * len(rows)]
    columns = {name: np.array([row.pop(name, 0.0) for row in rows]) for name in dense}
    for at, row in enumerate(rows):
        if not all(abs(value) < BROKEN_FROM for value in row.values()):
            raise fields.fault("a sparse feature's value is not a finite number.", at)
    return columns, Sparse.from_rows(rows) if any(rows) else None


def _values(field: str, fields: Fields, at: int) -> dict[str, float]:
    values: dict[str, float] = {}
    for token in filter(None, field.replace("\t", " ").split(" ")):
        name, _, value = token.rpartition("=")
        try:
            if not name or name in values:
                raise ValueError(name)
            values[name] = parse_number(value)
        except ValueError:
            cause = f"{excerpt(token)} is not name=number with a name of its own."
            raise fields.fault(f"{cause} Fix or remove the line.", at) from None
    return values
