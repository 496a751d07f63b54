"""A list as a table, safe to open in a spreadsheet."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from repass.data.formats.shared.spreadsheet import guarded
from repass.data.formats.table_columns import FEATURE, is_unscored, role_of, scale_of
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import log, some


def table_lines(listings: Iterable[Listing], separator: str) -> Iterator[str]:
    """The shards are gone over twice, first to find the columns that any of them needs."""

    def cell(text: str) -> str:
        needs_quotes = separator in text or re.search(r'["\n]', text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    needs = _Needs()
    for listing in listings:
        needs.add(listing)
    if lost := sorted((needs.details | needs.context) - {"system"}):
        log.warning("A table does not keep %s. JSON lines do.", some(lost))
    for number, listing in enumerate(listings):
        columns = _columns(listing, needs)
        if number == 0:
            yield separator.join(cell(guarded(heading)) for heading in columns)
        for row in zip(*columns.values(), strict=True):
            yield separator.join(map(cell, row))


@dataclass
class _Needs:
    details: set[str] = field(default_factory=set)
    context: set[str] = field(default_factory=set)
    features: dict[str, None] = field(default_factory=dict)
    references: int = 0
    sparse: bool = False
    links: bool = False

    def add(self, listing: Listing) -> None:
        nbest = listing.nbest
        self.details.update(*nbest.details or ())
        self.context.update(*nbest.context or ())
        self.features |= dict.fromkeys(nbest.features)
        self.references = max(self.references, *map(len, listing.references or [()]))
        self.sparse |= bool(nbest.sparse)
        self.links |= bool(nbest.links)


def _columns(listing: Listing, needs: _Needs) -> dict[str, Iterable[str]]:
    nbest = listing.nbest
    owners = nbest.segment_of.tolist()

    def spread(texts: Sequence[str]) -> Iterable[str]:
        return (texts[segment] for segment in owners)

    ids = [
        name if re.fullmatch(r"0|[1-9][0-9]{0,9}", name) else guarded(name) for name in nbest.ids
    ]
    columns = {"id": spread(ids), "text": map(guarded, nbest.texts)}
    if "system" in needs.details:
        details = nbest.details or [{}] * len(owners)
        columns["system"] = (guarded(str(row.get("system", ""))) for row in details)
    for name in needs.features:
        column = nbest.features.get(name, np.zeros(len(owners)))  # as for absent segments
        columns[_heading(name)] = map(repr, column.tolist())
    if needs.sparse:
        rows = (nbest.sparse[row] if nbest.sparse else {} for row in range(len(owners)))
        columns["sparse"] = (json.dumps(row, ensure_ascii=False) for row in rows)
    if needs.links:
        columns["links"] = map(guarded, nbest.links.lines() if nbest.links else [""] * len(owners))
    if nbest.source is not None:
        columns["source"] = spread([guarded(text) for text in nbest.source])
    for at in range(needs.references):
        texts = [guarded(own[at]) if at < len(own) else "" for own in listing.references or ()]
        columns[f"ref{at + 1}" if at else "ref"] = spread(texts)
    return columns


def _heading(name: str) -> str:
    special = role_of(name) or is_unscored(name) or scale_of(name) != "log"
    return f"{FEATURE}{name}" if name != SCORE and (special or name.startswith(FEATURE)) else name
