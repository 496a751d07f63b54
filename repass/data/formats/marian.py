"""Marian: `id ||| text [||| alignment] [||| WordScores= ...] ||| F0= x F1= y ||| total`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from repass.data.alignment import PHARAOH, parse_links
from repass.data.files import PathLike
from repass.data.formats.moses import Moses
from repass.data.formats.moses_scores import parse_scores
from repass.data.formats.shared import pipes
from repass.data.formats.shared.numbers import parse_column
from repass.data.formats.shared.part import Part, most, numbered
from repass.data.formats.shared.pipes import BAR
from repass.data.formats.shared.segments import with_fitting_links
from repass.data.listing import Listing
from repass.errors import RepassError

_NOTE = "scores: natural logs; F0 is a sum, and the total may be divided by the length"
_SOFT = re.compile(r"\s*+(?:[-+.0-9e]++(?:,[-+.0-9e]++)++\s*+)++")


class Marian(pipes.Piped):
    def recognizes(self, lines: Sequence[str]) -> bool:
        def fits(line: str) -> object:
            fields = line.rsplit(BAR, 2)
            scored = len(fields) == 3 and BAR in fields[0] and fields[1].lstrip().startswith("F0=")
            return scored and pipes.STARTS_WITH_ID.match(line)

        return most(lines, fits)

    def read_large(
        self, data: bytes, sample: Sequence[str], path: PathLike, part: Part
    ) -> Listing | None:
        """Without its optional fields, the layout is Moses'."""
        plain = all(line.count(BAR) == 3 for line in sample)
        listing = Moses().read_large(data, sample, path, part) if plain else None
        return listing and replace(listing, notes=[_NOTE, *listing.notes[1:]])

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        """Optional fields come before the features, so fields are counted from the right."""
        numbers, filled = numbered(lines, path)
        rows = [line.split(BAR) for line in filled]
        pipes.check_fields(rows, "id ||| text ||| F0= x ||| total", path, numbers)
        segments = pipes.parse_ids([row[0] for row in rows], path, numbers)
        total = parse_column([row.pop() for row in rows], path, numbers, "the total")
        spaced = [row.pop().replace("=", "= ") for row in rows]
        columns, sparse = parse_scores(spaced, path, numbers)
        notes = [_NOTE]
        for row in rows:
            if len(row) > 2 and row[-1].lstrip().startswith("WordScores="):
                row.pop()
        links = None
        longer = [row for row in rows if len(row) > 2]
        if len(longer) * 2 > len(rows) and (
            len(longer) > 2 or any(_is_alignment(r[-1]) for r in longer)
        ):
            pipes.check_fields(rows, "id ||| text ||| alignment", path, numbers)
            fields = [row.pop() for row in rows]
            if any("," in field for field in fields):
                fields = [_hard(f, path, n) for f, n in zip(fields, numbers, strict=True)]
                notes.append("alignments: each word linked to the source word it attends to most")
            links = parse_links(fields, path, numbers)
        # Marian does not escape, so what is left over is bars in the text.
        texts, done = pipes.plain_words([BAR.join(row[1:]).strip(" \t") for row in rows], path)
        columns = pipes.with_total(columns, total, path)
        listing = pipes.by_segment(
            Part.of(lines),
            segments,
            texts,
            columns,
            path,
            numbers,
            notes + done,
            sparse=sparse,
            links=links,
        )
        return with_fitting_links(listing)


def _is_alignment(field: str) -> bool:
    return bool(PHARAOH.fullmatch(field) or _SOFT.fullmatch(field))


def _hard(field: str, path: PathLike, number: int) -> str:
    """A soft alignment has a row of probabilities for each target word."""
    try:
        rows = [list(map(float, row.split(","))) for row in field.split()]
    except ValueError:
        cause = "the soft alignment is not rows of numbers such as '0.9,0.1 0.2,0.8'."
        raise RepassError(f"{cause} Mend or remove the line.", path, number) from None
    return " ".join(f"{row.index(max(row))}-{target}" for target, row in enumerate(rows))
