"""Lists whose lines are `id ||| text ||| ...`, the id being the segment's number from 0."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.concatenation import with_empty_segments
from repass.data.files import PathLike
from repass.data.formats.shared.numbers import parse_column
from repass.data.formats.shared.part import OUT_OF_ORDER, Cuts, OnlyWhole, Part, numbered
from repass.data.limits import ABSENT_IDS
from repass.data.listing import Listing
from repass.data.nbest import SCORE, NBest
from repass.data.sparse import Sparse
from repass.errors import RepassError, excerpt, log

BAR = "|||"
STARTS_WITH_ID = re.compile(r"\s*+[0-9]++\s*+\|\|\|")

_SPAN = re.compile(r"(?:^| )\|[0-9]+-[0-9]+\|(?= |$)")
_FACTORED = re.compile(r"[^ |]++(?:\|[^ |]++)++(?: ++[^ |]++(?:\|[^ |]++)++)*+")


class Piped:
    has_moses_escapes = True

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts(lambda one, other, _: _id_of(one) != _id_of(other))


def _id_of(line: str) -> str:
    return line.partition(BAR)[0].strip().lstrip("0")


class Fields:
    """A part's lines, cut at their bars. A message names the line of the row at fault."""

    def __init__(self, lines: Sequence[str], path: PathLike, splits: int = -1) -> None:
        self.part, self.path = Part.of(lines), path
        numbers, filled = numbered(self.part, path)
        self.numbers: Sequence[int] = numbers if filled else self.part.numbers
        self.rows = [line.split(BAR, splits) for line in filled]

    def fault(self, cause: str, row: int) -> RepassError:
        return RepassError(cause, self.path, self.numbers[row])

    def require(self, layout: str) -> None:
        """`layout` names the fields that every line needs."""
        needed = layout.count(BAR) + 1
        for at, row in enumerate(self.rows):
            if len(row) < needed:
                advice = "Is the file cut off?" if row is self.rows[-1] else "Fix or remove it."
                raise self.fault(f"{len(row)} of the {needed} fields in '{layout}'. {advice}", at)

    def column(self, field: int) -> list[str]:
        return [row[field] for row in self.rows]

    def scores(self, field: int, what: str = "the total") -> Floats:
        return parse_column(self.column(field), self.path, self.numbers, what)

    def ids(self) -> Ints:
        values, fields = {}, self.column(0)
        for field in dict.fromkeys(fields):
            digits = field.strip()
            if not (digits.isascii() and digits.isdigit() and len(digits) < 12):
                cause = f"the id {excerpt(digits)} is not a segment number, counted from 0."
                raise self.fault(cause, fields.index(field))
            values[field] = int(digits)
        return np.array([values[field] for field in fields])

    def with_total(self, columns: Mapping[str, Floats], total: Floats) -> dict[str, Floats]:
        if SCORE in columns:
            raise RepassError(f"'{SCORE}' names the total. Rename that feature.", self.path)
        return {**columns, SCORE: total}

    def flat(self, texts: list[str], columns: Mapping[str, Floats], *notes: str) -> Listing:
        """The rows as one segment, without phrase spans and factors."""
        if any(texts) and all(_SPAN.search(text) for text in texts if text):
            texts = [_SPAN.sub("", text).strip(" ") for text in texts]
            notes += ("texts: phrase spans, such as |0-1|, removed",)
        if any(texts) and all(_FACTORED.fullmatch(text) for text in texts if text):
            log.info("%s: the words have factors; only the first is kept.", self.path)
            texts = [re.sub(r"\|[^ ]*", "", text) for text in texts]
            notes += ("texts: only each word's first factor kept",)
        return Listing(NBest(["0"], offsets_of([len(texts)]), texts, columns), notes=notes)

    def by_segment(
        self, ids: Ints, rows: Listing, sparse: Sparse | None = None, links: Links | None = None
    ) -> Listing:
        """Sort the rows of `flat` by id, and give each skipped id one empty hypothesis."""
        if (segments := ids - self.part.start).min() < 0:
            raise OnlyWhole(OUT_OF_ORDER)
        blocks = segments[np.flatnonzero(np.diff(segments, prepend=-1))]
        distinct = len(set(blocks.tolist()))
        if segments.max() - distinct > ABSENT_IDS:
            cause = f"the id {ids.max()} skips over {ABSENT_IDS:,} segments. Number them from 0."
            raise self.fault(cause, int(ids.argmax()))
        if len(blocks) > distinct:
            message = "%s: some ids recur further down; their hypotheses are put together."
            log.warning(message, self.path)
        flat = replace(rows.nbest, sparse=sparse, links=links)
        if len(absent := np.flatnonzero(np.bincount(segments) == 0)):
            flat = with_empty_segments(flat, [""] * len(absent))
            flat = replace(flat, ids=["0"], offsets=offsets_of([len(flat.texts)]))
            segments = np.concatenate((segments, absent))
        if (np.diff(segments) < 0).any():
            flat = flat.take(np.argsort(segments, kind="stable"))
        names = self.part.positions(len(sizes := np.bincount(segments)))
        nbest = replace(flat, ids=names, offsets=offsets_of(sizes))
        return replace(rows, nbest=nbest, absent=[names[at] for at in absent])
