"""Lists whose lines are `id ||| text ||| ...`, the id being the segment's number from 0."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from repass.data.alignment import Links
from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.concatenation import with_empty_segments
from repass.data.files import PathLike
from repass.data.formats.shared.part import OUT_OF_ORDER, Cuts, OnlyWhole, Part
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


def check_fields(
    rows: Sequence[Sequence[str]], layout: str, path: PathLike, numbers: Sequence[int]
) -> None:
    """`layout` names the fields that every line needs."""
    needed = layout.count(BAR) + 1
    for row, number in zip(rows, numbers, strict=True):
        if len(row) < needed:
            advice = "Is the file cut off?" if number == numbers[-1] else "Mend or remove the line."
            cause = f"{len(row)} of the {needed} fields in '{layout}'. {advice}"
            raise RepassError(cause, path, number)


def parse_ids(fields: Sequence[str], path: PathLike, numbers: Sequence[int]) -> Ints:
    values = {}
    for field in dict.fromkeys(fields):
        digits = field.strip()
        if not (digits.isascii() and digits.isdigit() and len(digits) < 12):
            cause = f"the id {excerpt(digits)} is not a segment number, counted from 0."
            raise RepassError(cause, path, numbers[fields.index(field)])
        values[field] = int(digits)
    return np.array([values[field] for field in fields])


def plain_words(texts: list[str], path: PathLike) -> tuple[list[str], list[str]]:
    """The texts without phrase spans and factors, and a note on each that was there."""
    notes = []
    if any(texts) and all(_SPAN.search(text) for text in texts if text):
        texts = [_SPAN.sub("", text).strip(" ") for text in texts]
        notes.append("texts: phrase spans, such as |0-1|, removed")
    if any(texts) and all(_FACTORED.fullmatch(text) for text in texts if text):
        log.info("%s: the words have factors; only the first is kept.", path)
        texts = [re.sub(r"\|[^ ]*", "", text) for text in texts]
        notes.append("texts: only each word's first factor kept")
    return texts, notes


def with_total(columns: Mapping[str, Floats], total: Floats, path: PathLike) -> dict[str, Floats]:
    if SCORE in columns:
        raise RepassError(f"'{SCORE}' names the total. Rename that feature.", path)
    return {**columns, SCORE: total}


def by_segment(
    part: Part,
    segments: Ints,
    texts: Sequence[str],
    columns: Mapping[str, Floats],
    path: PathLike,
    numbers: Sequence[int],
    notes: Sequence[str],
    *,
    sparse: Sparse | None = None,
    links: Links | None = None,
) -> Listing:
    """Sort the rows by id, and give each skipped id one empty hypothesis."""
    start = part.start
    if (segments := segments - start).min() < 0:
        raise OnlyWhole(OUT_OF_ORDER)
    blocks = segments[np.flatnonzero(np.diff(segments, prepend=-1))]
    distinct = len(set(blocks.tolist()))
    if segments.max() - distinct > ABSENT_IDS:
        cause = f"the id {start + segments.max()} skips over {ABSENT_IDS:,} segments."
        raise RepassError(f"{cause} Number them from 0.", path, numbers[int(segments.argmax())])
    if len(blocks) > distinct:
        log.warning("%s: some ids recur further down; their hypotheses are put together.", path)
    flat = NBest(["0"], offsets_of([len(texts)]), texts, columns, sparse=sparse, links=links)
    absent = np.flatnonzero(np.bincount(segments) == 0)
    if len(absent):
        flat = with_empty_segments(flat, [""] * len(absent))
        flat = replace(flat, ids=["0"], offsets=offsets_of([len(flat.texts)]))
        segments = np.concatenate((segments, absent))
    if (np.diff(segments) < 0).any():
        flat = flat.take(np.argsort(segments, kind="stable"))
    sizes = np.bincount(segments)
    ids = part.positions(len(sizes))
    nbest = replace(flat, ids=ids, offsets=offsets_of(sizes))
    return Listing(nbest, None, [ids[at] for at in absent], notes=notes)
