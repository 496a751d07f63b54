"""CSV and TSV tables with a row for each hypothesis."""

from collections.abc import Iterable, Sequence
from typing import Literal

from repass.data.files import PathLike
from repass.data.formats.shared.numbers import Scale
from repass.data.formats.shared.part import Cuts, Part, most
from repass.data.formats.table_cells import Row, cells_of, find_header, read_rows
from repass.data.formats.table_columns import (
    assign_roles,
    is_header,
    role_of,
    shared_columns,
    stand_in,
)
from repass.data.formats.table_rows import Table
from repass.data.formats.table_writing import table_lines
from repass.data.listing import Listing, is_numbered
from repass.errors import RepassError


class Csv:
    """A CSV table with a row for each hypothesis.

    A column is named by its heading, or by its number from 1. With a number for `text`, the table
    has no header.

    Args:
        id: The column of segment ids.
        text: The column of hypotheses.
        score: The column of total scores.
        rank: The column of ranks.
        system: The column of system names.
        ref: The column of references.
        source: The column of source texts.
        scores: What the file's scores are; by default, guessed.
        decimal: The decimal mark; by default, guessed.
        quotes: Whether quotes wrap cells; by default, guessed.
    """

    _separators = ",;|\t"

    def __init__(
        self,
        *,
        id: str | None = None,
        text: str | None = None,
        score: str | None = None,
        rank: str | None = None,
        system: str | None = None,
        ref: str | None = None,
        source: str | None = None,
        scores: Scale | None = None,
        decimal: Literal["point", "comma"] | None = None,
        quotes: bool | None = None,
    ) -> None:
        named = {"id": id, "text": text, "score": score, "rank": rank, "system": system}
        named |= {"ref": ref, "source": source}
        self._given = {role: name for role, name in named.items() if name}
        self._scale, self._decimal, self._quotes = scores, decimal, quotes
        self._headless = self._given.get("text", "").isdecimal()

    def recognizes(self, lines: Sequence[str]) -> bool:
        """A header with two known headings, under which the rows are about as wide."""
        if not (found := find_header(lines, ",;|\t", lambda cells: is_header(cells, {}))):
            return False
        at, separator = found
        width = lines[at].rstrip(f" {separator}").count(separator)
        wide = most(lines[at:], lambda line: line.count(separator) >= width)
        return (wide or at == 0) and (separator == "\t") == (self._separators[0] == "\t")

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        start, separator = self._start(lines, path)
        line = next(line for line in lines[start:] if line.strip())
        first = cells_of(line, separator, self._quotes)
        header = [f"column{at + 1}" for at in range(len(first))] if self._headless else first
        roles, references = assign_roles(header, self._given, path, start + 1)
        shared = shared_columns(roles, references)

        def between(one: str, other: str, _: int) -> bool:
            rows = [cells_of(line, separator, self._quotes) for line in (one, other)]
            if header in rows or not all(any(row) and len(row) == len(header) for row in rows):
                return False
            if "id" in roles:
                return rows[0][roles["id"]] != rows[1][roles["id"]]
            if "rank" not in roles:  # rows that may be alternatives stay in one part
                return not shared or any(rows[0][at] != rows[1][at] for at in shared)
            ranks = [row[roles["rank"]] for row in rows]
            return all(map(is_numbered, ranks)) and int(ranks[1]) <= int(ranks[0])

        return Cuts(between, header=0 if self._headless else start + 1, named="id" in roles)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._table(lines, path, "text").listing(self._scale, self._decimal)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._table(lines, path, "ref").listing(self._scale, self._decimal)

    def read_source(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self._table(lines, path, "source").listing(self._scale, self._decimal)

    def write(self, listing: Listing) -> Iterable[str]:
        return self.write_shards([listing])

    def write_shards(self, listings: Iterable[Listing]) -> Iterable[str]:
        return table_lines(listings, self._separators[0])

    def _start(self, lines: Sequence[str], path: PathLike) -> tuple[int, str]:
        """The place of the table's first line, and its separator."""
        headless = self._headless
        fits = (lambda _: True) if headless else (lambda cells: is_header(cells, self._given))
        separators = "\t" if headless and self._separators[0] == "\t" else self._separators
        if found := find_header(lines, separators, fits):
            return 0 if headless else found[0], found[1]
        lone = lines[0].strip(' "')  # the heading of a table of one column
        if role_of(lone) in ("text", "ref", "source") or self._given.get("text") in (lone, "1"):
            return 0, separators[0]
        raise RepassError(
            "no header with known headings, such as id, text and score. Add one, or name the "
            "columns, as in --from 'csv,id=utt,text=output' or 'tsv,id=1,text=2,score=3'. If this "
            "is plain text, name it NAME.txt.",
            path,
        )

    def _table(self, lines: Sequence[str], path: PathLike, role: str) -> Table:
        """`role` is what the table is read for: its hypotheses ("text"), "ref" or "source"."""
        start, separator = self._start(lines, path)
        rows = read_rows(lines, start, separator, self._quotes, path)
        if not rows:
            raise RepassError("the table has no rows. Did the step that writes it fail?", path)
        if self._headless:
            rows.insert(0, Row(0, [f"column{at}" for at in range(1, len(rows[0].cells) + 1)]))
        header = rows[0]
        roles, references = assign_roles(header.cells, self._given, path, header.line or 1)
        if role != "text":
            own = next(iter(references), None) if role == "ref" else roles.get(role)
            if (own := stand_in(header.cells, role) if own is None else own) is None:
                raise RepassError(f"no column is headed '{role}'. Give one that heading.", path)
            roles["text"] = own
        elif "text" not in roles:
            raise RepassError("no column of texts. Name it, as in 'csv,text=HEADING'.", path)
        # Joined files repeat their header. In a single column, the same word may be a text.
        again = header.cells if len(header.cells) > 1 else None
        body = [_fitted(row, header, path) for row in rows[1:] if row.cells != again]
        if not body:
            raise RepassError(
                "no hypotheses under the header. Did the step that writes it fail?", path
            )
        return Table(Part.of(lines), path, header.cells, body, roles, references)


class Tsv(Csv):
    """A tab-separated table with a row for each hypothesis."""

    _separators = "\t,;|"


def _fitted(row: Row, header: Row, path: PathLike) -> Row:
    """Empty cells at the end may come and go."""
    width = len(header.cells)
    if len(row.cells) == width and header.cells[-1]:
        return row
    needed = max((at + 1 for at, heading in enumerate(header.cells) if heading), default=0)
    if len(row.cells) < needed or any(row.cells[needed:]):
        advice = "Is the file cut off, or this a footer?"
        if len(row.cells) >= needed:
            advice = "Is a separator in a text, or a decimal comma, not quoted?"
        raise RepassError(
            f"{len(row.cells)} cells under {needed} headings. {advice}", path, row.line
        )
    return Row(row.line, [*row.cells, *[""] * width][:width])
