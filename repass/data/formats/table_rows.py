"""From a table's cells to a list."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import PathLike
from repass.data.formats.shared.numbers import Scale, natural_logs, parse_column, scale_note
from repass.data.formats.shared.part import OUT_OF_ORDER, OnlyWhole, Part, most
from repass.data.formats.shared.segments import Hypothesis, Segment, build
from repass.data.formats.table_cells import FOOTER, MISSING, Row
from repass.data.formats.table_columns import FEATURE, is_unscored, scale_of, shared_columns
from repass.data.listing import Listing, is_numbered
from repass.data.nbest import SCORE
from repass.data.ranking import BROKEN_FROM
from repass.data.sparse import Sparse
from repass.errors import RepassError, excerpt, log, some

_NUMBER = (
    r"[-+−]?(?:(?=[.,]?[0-9])(?:[1-9][0-9]{0,2}(?:[%s][0-9]{3})+|[0-9]*+)(?:[%s][0-9]*+)?"
    r"(?:e[-+]?[0-9]++)?|nan|inf(?:inity)?)"
)
# By decimal mark: the separators of thousands, and the mark itself.
_MARKS = {"point": (",' \xa0\u202f", "."), "comma": (".' \xa0\u202f", ",")}
_NUMBERS = {name: re.compile(_NUMBER % marks, re.IGNORECASE) for name, marks in _MARKS.items()}
_PLAIN = {name: str.maketrans(mark, ".", groups) for name, (groups, mark) in _MARKS.items()}


@dataclass
class Table:
    part: Part
    path: PathLike
    header: Sequence[str]
    rows: Sequence[Row]
    roles: dict[str, int]
    references: Sequence[int]

    def listing(self, scale: Scale | None, decimal: str | None) -> Listing:
        numeric, worded, left_out = self._other_columns()
        columns, notes, roles = {}, [], self.roles
        for name, at in numeric.items():
            own = (name == SCORE and scale) or scale_of(self.header[at])
            columns[name] = natural_logs(self._numbers(at, decimal), own, self.path).tolist()
            if own != "log" or name == SCORE:
                notes.append(scale_note(own, f"{name} (column '{self.header[at]}')"))
        ranks = self._numbers(self.roles["rank"], decimal) if "rank" in self.roles else None
        groups = self._groups(ranks)
        segments = {}
        for name, places in groups.items():
            references = [self._of_segment(places, at) for at in self.references]
            source = self._of_segment(places, roles["source"]) if "source" in roles else None
            rows = [self._hypothesis(place, columns, worded) for place in places]
            segments[name] = Segment(rows, [*filter(None, references)] or references[:1], source)
        notes += [f"{r}: column '{self.header[at]}'" for r, at in roles.items() if r != SCORE]
        if left_out:
            notes.append(f"not features, as they are times or indices: {some(left_out)}")
        listing = build(segments, self.path, *notes)
        if len(self.rows) > 1 and not any(listing.nbest.texts):
            log.warning("%s: the column '%s' is empty.", self.path, self.header[roles["text"]])
        if "sparse" not in self.roles:
            return listing
        sparse = [self._sparse(self.rows[place]) for places in groups.values() for place in places]
        return replace(listing, nbest=replace(listing.nbest, sparse=Sparse.from_rows(sparse)))

    def _other_columns(self) -> tuple[dict[str, int], dict[str, int], list[str]]:
        """The features and the details by name, and the headings of numbers that are neither."""
        numeric, worded, left_out = {}, {}, []
        for at, heading in enumerate(self.header):
            name = heading.removeprefix(FEATURE)
            if at == self.roles.get(SCORE):
                name = SCORE
            elif at in self.roles.values() or at in self.references or not heading:
                continue
            elif name == SCORE:  # the user named another column as the score
                name = "other_score"
            if name in numeric or name in worded:
                raise RepassError(f"two columns are headed '{name}'. Rename one.", self.path)
            if name == SCORE or heading.startswith(FEATURE):
                numeric[name] = at
            elif self._holds_numbers(at):
                if is_unscored(heading):
                    left_out.append(heading)
                else:
                    numeric[name] = at
            elif name not in ("text", "system", "links", "sparse"):
                worded[name] = at
        if "system" in self.roles:
            worded["system"] = self.roles["system"]
        return numeric, worded, left_out

    def _holds_numbers(self, at: int) -> bool:
        given = [cell for row in self.rows if (cell := row.cells[at]).lower() not in MISSING]
        return most(given, lambda cell: any(own.fullmatch(cell) for own in _NUMBERS.values()))

    def _numbers(self, at: int, decimal: str | None) -> Floats:
        """An empty cell is a broken score. With commas, only one decimal mark may fit all cells."""
        cells = ["nan" if row.cells[at].lower() in MISSING else row.cells[at] for row in self.rows]
        lines, where = [row.line for row in self.rows], f"under '{self.header[at]}',"
        if not decimal and (commas := [n for n, cell in enumerate(cells) if "," in cell]):
            fitting = [mark for mark, own in _NUMBERS.items() if all(map(own.fullmatch, cells))]
            if len(fitting) > 1:
                cause = f"{where} {excerpt(cells[commas[0]])} may have decimals or thousands."
                advice = "Add decimal=comma or decimal=point."
                raise RepassError(f"{cause} {advice}", self.path, lines[commas[0]])
            decimal = next(iter(fitting), None)
        if re.search("[.,]", "".join(cells)):
            self.part.choose(f"the decimal mark {where[:-1]}", decimal or "point")
        fits, plain = _NUMBERS[decimal or "point"].fullmatch, _PLAIN[decimal or "point"]
        cells = [cell.translate(plain) if fits(cell) else cell for cell in cells]
        return parse_column(cells, self.path, lines, where)

    def _groups(self, ranks: Floats | None) -> dict[str, list[int]]:
        """Each segment's rows, best first. Ids that are numbers are put in order."""
        groups: dict[str, list[int]] = {}
        for place, name in enumerate(self._ids(ranks)):
            groups.setdefault(name, []).append(place)
        if ranks is not None:
            for name, places in groups.items():
                places.sort(key=lambda place: ranks[place])
                system = self.roles.get("system")
                keys = [(ranks[p], system is None or self.rows[p].cells[system]) for p in places]
                if len(set(keys)) < len(keys) or np.isnan(ranks[places]).any():
                    cause = f"the ranks of '{name}' are not all there and different."
                    line = self.rows[places[-1]].line
                    raise RepassError(f"{cause} Is the id the right column?", self.path, line)
        if self.part.choose("the kind of ids", all(map(is_numbered, groups))):
            order, after = sorted(groups, key=int), self.part.previous_id
            if after and is_numbered(after) and int(after) > int(order[0]):
                raise OnlyWhole(OUT_OF_ORDER)
            if order != list(groups):
                log.warning("%s: the segments were put in the order of their numbers.", self.path)
            return {name: groups[name] for name in order}
        return groups

    def _ids(self, ranks: Floats | None) -> list[str]:
        if "id" in self.roles:
            ids = [row.cells[self.roles["id"]] for row in self.rows]
            if FOOTER.fullmatch(ids[-1]) and ids.count(ids[-1]) == 1:
                cause = f"the row '{ids[-1]}' is a footer, and no hypothesis. Remove it."
                raise RepassError(cause, self.path, self.rows[-1].line)
            if "" in ids:
                cause = "the id is empty. Give every row its segment's id, and remove any totals."
                raise RepassError(cause, self.path, self.rows[ids.index("")].line)
            return ids
        if ranks is not None:
            starts = ~(np.diff(ranks, prepend=np.inf) > 0)
            return [str(n) for n in self.part.start + np.cumsum(starts) - 1]
        # Each row is a segment, unless neighbours may be alternatives for one reference or source.
        shared = shared_columns(self.roles, self.references)
        keys = [[row.cells[at] for at in shared] for row in self.rows]
        repeats = sum(a == b for a, b in pairwise(keys))
        scored = SCORE in self.roles
        alternatives = repeats > (0 if scored else len(keys) / 4) if shared else scored
        if "system" in self.roles or alternatives:
            cause = "no column says which rows are one segment's. Name it, as in 'csv,id=HEADING',"
            raise RepassError(f"{cause} or add a column 'id'.", self.path)
        return self.part.positions(len(self.rows))

    def _hypothesis(
        self, place: int, columns: dict[str, list[float]], worded: dict[str, int]
    ) -> Hypothesis:
        line, cells = self.rows[place]
        return Hypothesis(
            cells[self.roles["text"]],
            {name: column[place] for name, column in columns.items()},
            line,
            {name: cells[at] for name, at in worded.items() if cells[at]},
            cells[self.roles["links"]] if "links" in self.roles else None,
        )

    def _of_segment(self, places: Sequence[int], at: int) -> str:
        """What is the same for a whole segment may stand on just one of its rows."""
        given = {self.rows[place].cells[at]: self.rows[place].line for place in places}
        given.pop("", None)
        if len(given) > 1:
            cause = f"'{self.header[at]}' differs between the rows of one segment."
            raise RepassError(
                f"{cause} Is the id the right column?", self.path, max(given.values())
            )
        return next(iter(given), "")

    def _sparse(self, row: Row) -> dict[str, float]:
        try:
            values = json.loads(row.cells[self.roles["sparse"]] or "{}")
            if all(type(v) in (int, float) and abs(v) < BROKEN_FROM for v in values.values()):
                return {name.encode().decode(): float(value) for name, value in values.items()}
        except (ValueError, AttributeError, RecursionError):
            pass
        cause = 'sparse features must be JSON that maps names to finite numbers, as in {"a_b": 1}.'
        raise RepassError(cause, self.path, row.line)
