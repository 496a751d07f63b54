"""Joshua: as cdec, but the layout is a template, so more fields may stand before the features."""

import math
import re
from collections.abc import Sequence

import numpy as np

from repass.data.alignment import PHARAOH
from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.cdec import Cdec, Rows, features_field
from repass.data.formats.shared.part import most
from repass.data.formats.shared.pipes import BAR, STARTS_WITH_ID
from repass.errors import RepassError


class Joshua(Cdec):
    """Joshua's N-best list.

    Args:
        text: The hypothesis's field, from 1; by default, guessed.
    """

    def __init__(self, *, text: int | None = None) -> None:
        self._text = text

    def recognizes(self, lines: Sequence[str]) -> bool:
        def fits(line: str) -> object:
            row = line.split(BAR) if STARTS_WITH_ID.match(line) else []
            at = features_field(row)
            return at and (at > 2 or re.search(r" (?:lm|tm_[a-z]{1,20})_0=", f" {row[at]}"))

        return most(lines, fits)

    def _text_field(
        self, rows: Rows, features: int, columns: dict[str, Floats], path: PathLike
    ) -> int:
        if self._text is not None:
            if not 2 <= self._text <= features:
                raise RepassError(f"'text' must be a field from 2 to {features}.", path)
            return self._text - 1
        fields = list(range(1, features))
        if len(fields) > 1:
            fields = [at for at in fields if not all(_is_no_text(row[at]) for row in rows)]
        if len(fields) > 1 and "WordPenalty" in columns:
            fields = [at for at in fields if _is_counted(rows, at, columns["WordPenalty"])]
        if len(fields) != 1:
            cause = f"any of fields 2 to {features} could hold the hypothesis."
            raise RepassError(f"{cause} Say which, as in --from 'joshua,text=2'.", path)
        return fields[0]


def _is_no_text(field: str) -> bool:
    return bool(PHARAOH.fullmatch(field)) or field.lstrip().startswith("(ROOT")


def _is_counted(rows: Rows, at: int, penalty: Floats) -> bool:
    """Whether the word penalty fits: -log10(e) for each word, and for <s> and </s>."""
    words = np.array([sum(word[0] != "|" for word in row[at].split()) for row in rows])
    return bool((np.abs(penalty / math.log10(math.e) + words + 2) < 0.1).all())
