"""Cutting a table into cells, whatever its separator, title and way of quoting."""

import csv
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from repass.data.files import PathLike
from repass.data.formats.shared.part import Part
from repass.data.formats.shared.spreadsheet import unguarded
from repass.errors import RepassError, log

MISSING = {"", "na", "n/a", "#n/a", "null", "none"}  # in lower case, as a number's cell
FOOTER = re.compile(r"(?i)(?:grand |sub)?totals?:?|sum|average|mean")
_RULE = re.compile(r"\|?(?: *+:?-{3,}+:? *+\|?)++")  # under the header of a Markdown table
_TITLE_LINES = 30
_CR = "\ud800"  # in no decoded text; the csv module would take a lone CR for a line end
_QUOTED = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')


class Row(NamedTuple):
    line: int
    cells: list[str]


def find_header(
    lines: Sequence[str], separators: str, fits: Callable[[list[str]], bool]
) -> tuple[int, str] | None:
    """Its place and its separator: of several, the one that gives the most cells."""
    for at, line in enumerate(lines[:_TITLE_LINES]):
        for separator in sorted(separators, key=line.count, reverse=True):
            cells = line[:20_000].split(separator)
            if len(cells) > 1 and fits([cell.strip().strip('"') for cell in cells]):
                return at, separator
    return None


def read_rows(
    lines: Sequence[str], start: int, separator: str, quotes: bool | None, path: PathLike
) -> list[Row]:
    """From the header on, without empty rows or the spaces around a cell.

    In a table of one column, an empty row is an empty text, unless only blank lines follow.
    """
    part = Part.of(lines)
    numbers, lines = part.numbers[start:], lines[start:]
    if separator == "|" and lines[1:] and _RULE.fullmatch(lines[1].strip()):
        lines = [lines[0], "", *lines[2:]]
    if quotes is None:
        quotes = separator != "\t" or _is_quoted(lines, path)
    if any('"' in line for line in lines):
        part.choose("quotes", quotes)
    if quotes:
        rows = _parsed(lines, numbers, separator, path)
    else:
        rows = [Row(n, line.split(separator)) for n, line in zip(numbers, lines, strict=True)]
    for _, cells in rows:
        cells[:] = [unguarded(c.strip(" ")) if "'" in c else c.strip(" ") for c in cells]
    if max(len(row.cells) for row in rows) == 1:
        end = max((n for n, line in zip(numbers, lines, strict=True) if line.strip()), default=0)
        return [Row(n, cells or [""]) for n, cells in rows if n <= end or not part.last]
    return [row for row in rows if any(map(str.strip, row.cells))]


def cells_of(line: str, separator: str, quotes: bool | None) -> list[str]:
    """Of a line on its own; none if its quotes do not pair up, as a cell may go on."""
    try:
        quoting = csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
        dialect: Any = {"delimiter": separator, "quoting": quoting, "skipinitialspace": True}
        return [cell.strip(" ") for cell in next(csv.reader([line], strict=True, **dialect))]
    except csv.Error:
        return []


def _parsed(
    lines: Sequence[str], numbers: Sequence[int], separator: str, path: PathLike
) -> list[Row]:
    longest = csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines)) + len(lines)))
    text = "\n".join(lines).replace("\r", _CR)
    # The csv module allows spaces before a quoted cell, but not after it.
    text = re.sub(rf'(?<![^{separator}\n])( *+"(?:[^"]++|"")*+") *+', r"\1", text)
    ended = (f"{line}\n" for line in text.split("\n"))
    reader = csv.reader(ended, delimiter=separator, strict=True, skipinitialspace=True)
    rows, at = [], 0
    try:
        for cells in reader:
            rows.append(Row(numbers[at], [cell.replace(_CR, "\r") for cell in cells]))
            at = reader.line_num
    except csv.Error:
        cause = "a quoted cell does not end where its quotes do. Is the file cut off?"
        advice = "If quotes are text, add quotes=false."
        raise RepassError(f"{cause} {advice}", path, numbers[at]) from None
    finally:
        csv.field_size_limit(longest)
    if spanning := next((row for row in rows if any("\n" in cell for cell in row.cells)), None):
        message = "%s:%d: a quoted cell runs over a line end. If quotes are text, add quotes=false."
        log.warning(message, path, spanning.line)
    return rows


def _is_quoted(lines: Sequence[str], path: PathLike) -> bool:
    """Scripts write a text's quotes as they are; spreadsheets wrap the cell and double them."""
    text = "\n".join(lines)
    if '"' in _QUOTED.sub("", text) or not (cells := _QUOTED.findall(text)):
        return False
    if '"' in lines[0] or any('"' in cell for cell in cells):
        return True
    if any("\t" in cell or "\n" in cell for cell in cells):
        return len({line.count("\t") for line in lines if line.strip()}) > 1
    # Excel also wraps a cell for a comma, and some tools wrap every text.
    if all("," in cell or ";" in cell for cell in cells) or len(cells) >= len(lines) - 1:
        cause = f"the quotes around a cell, as around {cells[0][:60]!r}, may be text or not."
        raise RepassError(f"{cause} Say which: 'tsv,quotes=false' keeps them, true not.", path)
    return False
