"""Marian: `id ||| text [||| alignment] [||| WordScores= ...] ||| F0= x F1= y ||| total`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from repass.data.alignment import PHARAOH, parse_links
from repass.data.files import PathLike
from repass.data.formats.moses import Moses
from repass.data.formats.moses_scores import parse_scores
from repass.data.formats.shared import pipes
from repass.data.formats.shared.part import Part, most
from repass.data.formats.shared.pipes import BAR, Fields
from repass.data.formats.shared.segments import with_fitting_links
from repass.data.listing import Listing

_NOTE = "scores: natural logs; F0 is a sum, and the total may be divided by the length"
_SOFT = re.compile(r"\s*+(?:[-+.0-9e]++(?:,[-+.0-9e]++)++\s*+)++")


class Marian(pipes.Piped):
    """Marian's N-best list."""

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
        fields = Fields(lines, path)
        fields.require("id ||| text ||| F0= x ||| total")
        ids, total, notes, links = fields.ids(), fields.scores(-1), [_NOTE], None
        spaced = [field.replace("=", "= ") for field in fields.column(-2)]
        columns, sparse = parse_scores(spaced, path, fields.numbers)
        for row in (rows := fields.rows):
            del row[-3 if len(row) > 4 and row[-3].lstrip().startswith("WordScores=") else -2 :]
        longer = [row for row in rows if len(row) > 2]
        aligned = len(longer) > 2 or any(_is_alignment(row[-1]) for row in longer)
        if aligned and len(longer) * 2 > len(rows):
            fields.require("id ||| text ||| alignment")
            given = [row.pop() for row in rows]
            if any("," in field for field in given):
                given = [_hard(field, fields, at) for at, field in enumerate(given)]
                notes.append("alignments: each word linked to the source word it attends to most")
            links = parse_links(given, path, fields.numbers)
        # Marian does not escape, so what is left over is bars in the text.
        texts = [BAR.join(row[1:]).strip(" \t") for row in rows]
        flat = fields.flat(texts, fields.with_total(columns, total), *notes)
        return with_fitting_links(fields.by_segment(ids, flat, sparse, links))


def _is_alignment(field: str) -> bool:
    return bool(PHARAOH.fullmatch(field) or _SOFT.fullmatch(field))


def _hard(field: str, fields: Fields, at: int) -> str:
    """A soft alignment has a row of probabilities for each target word."""
    try:
        rows = [list(map(float, row.split(","))) for row in field.split()]
    except ValueError:
        cause = "the soft alignment is not rows of numbers such as '0.9,0.1 0.2,0.8'."
        raise fields.fault(f"{cause} Fix or remove the line.", at) from None
    return " ".join(f"{row.index(max(row))}-{target}" for target, row in enumerate(rows))
