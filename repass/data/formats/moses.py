"""Moses lists: `id ||| text ||| features ||| total [||| segmentation] [||| alignment]`."""

from collections.abc import Iterable, Sequence

import numpy as np

from repass.data.alignment import PHARAOH, Links, parse_links, word_counts
from repass.data.arrays import Ints, group_of
from repass.data.files import PathLike
from repass.data.form import escape, has_escapes
from repass.data.formats.moses_scores import dense_names, parse_scores
from repass.data.formats.shared import pipes
from repass.data.formats.shared.part import Part
from repass.data.formats.shared.pipes import BAR, Fields
from repass.data.labels import format_label, group_names
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.data.ranking import one_line
from repass.data.sparse import Sparse
from repass.errors import RepassError, log

_LAYOUT = "id ||| text ||| features ||| total"
_LINKS = "the field of alignments"
_NOTE = "scores: kept as they are; Moses' are natural logs"


class Moses(pipes.Piped):
    """Moses' N-best list."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return any(pipes.STARTS_WITH_ID.match(line) for line in lines[:10])

    def read_large(
        self, data: bytes, sample: Sequence[str], path: PathLike, part: Part
    ) -> Listing | None:
        from repass.data.formats.moses_scan import scan  # loads numba

        rows = [line.split(BAR) for line in sample]
        if len(rows[0]) < 4 or (names := dense_names(rows[0][2])) is None:
            return None
        if (found := scan(data, rows[0][2].split(), field := _links_field(rows))) is None:
            return None
        part.choose(_LINKS, field)
        fields, (*values, total) = Fields(part, path), found.values
        columns = fields.with_total(dict(zip(names, values, strict=True)), total)
        flat = fields.flat(found.texts, columns, _NOTE)
        lengths = found.words if len(flat.notes) == 1 else word_counts(flat.nbest.texts)
        links = found.links and _checked_links(fields, found.links, lengths)
        return fields.by_segment(found.segments, flat, links=links)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        fields = Fields(lines, path)
        field = fields.part.choose(_LINKS, _links_field(fields.rows))
        extras = {4: " ||| alignment", 5: " ||| segmentation ||| alignment"}.get(field or 0, "")
        fields.require(_LAYOUT + extras)
        ids = fields.ids()
        columns, sparse = parse_scores(fields.column(2), path, fields.numbers)
        columns = fields.with_total(columns, fields.scores(3))
        flat = fields.flat([text.strip(" \t") for text in fields.column(1)], columns, _NOTE)
        links = parse_links(fields.column(field), path, fields.numbers) if field else None
        links = links and _checked_links(fields, links, word_counts(flat.nbest.texts))
        return fields.by_segment(ids, flat, sparse, links)

    def write(self, listing: Listing) -> Iterable[str]:
        nbest = listing.nbest
        if listing.keyed:
            log.warning("A Moses list numbers its segments from 0, so their ids are not kept.")
        groups = group_names(name for name in nbest.features if name != SCORE)
        labels = [format_label(label).replace("%", "%%") for label in groups]
        template = " ".join(
            label + " %r" * len(names) for label, names in zip(labels, groups.values(), strict=True)
        )
        total = nbest.features.get(SCORE, np.zeros(len(nbest.texts)))
        columns = [nbest.features[name] for names in groups.values() for name in names]
        values = np.column_stack([*columns, total]).tolist()
        links = nbest.links.lines() if nbest.links else None
        for row, segment in enumerate((nbest.segment_of + listing.start).tolist()):
            text = nbest.texts[row]
            # Unescaped text stays so, unless it could not be read back as it is.
            escaping = listing.unescaped or "|" in text or has_escapes(text)
            text = one_line(escape(text) if escaping else text)
            scores = template % tuple(values[row][:-1]) + _sparse_field(nbest.sparse, row)
            line = f"{segment} ||| {text} ||| {scores} ||| {values[row][-1]!r}"
            yield f"{line} ||| {links[row]}" if links else line


def _sparse_field(sparse: Sparse | None, row: int) -> str:
    values = sparse[row] if sparse else {}
    if plain := [name for name in values if "_" not in name]:
        raise RepassError(f"Moses needs an underscore in a sparse feature's name: '{plain[0]}'.")
    return "".join(f" {format_label(name)} {value!r}" for name, value in values.items())


def _links_field(rows: Sequence[Sequence[str]]) -> int | None:
    """The alignment is field five or six; a segmentation, which may come first, has `=`."""
    for row in rows:
        for field in range(4, min(len(row), 6)):
            if "-" in row[field] and PHARAOH.fullmatch(row[field]):
                return field
    return None


def _checked_links(fields: Fields, links: Links, lengths: Ints) -> Links:
    """The hierarchical decoder links <s> to <s> and </s> to </s>: drop those, shift the rest."""
    if not fields.part.choose("links to <s>", links.first_out_of_range(1, lengths) is not None):
        return links
    rows = group_of(links.offsets)
    opens = (links.pairs[:, 0] | links.pairs[:, 1]) == 0
    closes = links.pairs[:, 1] == lengths[rows] + 1
    if closes.any() and all(
        (np.bincount(rows[ends], minlength=len(lengths)) == 1).all() for ends in (opens, closes)
    ):
        inner = links.pairs[~(opens | closes)] - 1
        if (inner >= 0).all():
            links = Links(links.offsets - 2 * np.arange(len(lengths) + 1), inner)
    if (row := links.first_out_of_range(1, lengths)) is not None:
        cause = f"a link points past the hypothesis's {lengths[row]} words."
        raise fields.fault(f"{cause} Was the text changed after decoding?", row)
    return links
