"""Files that no format recognises, but that it would be a misreading to take for plain text."""

import re
from collections.abc import Sequence

from repass.data.formats.shared.part import most

TABLE = "a table"

_ENDS = 300  # characters
_FRACTION = r"(?:\d*+\.\d++(?:e[-+]?\d++)?)"
_NEGATIVE = rf"(?:-{_FRACTION}|-\d++,\d++|nan|-inf)"
_SCORE = rf'"?(?:{_NEGATIVE}|-\d++|\d++,\d++|\(?{_FRACTION}[-)]?|inf)"?'
_BREAK = r"""(?:["\s]*+[,;|]["\s]*+)"""

# By how the first line starts, or the next after a comment.
_OPENINGS = {
    "JSON of an unknown layout": r'\s*+(?:\[\s*+)?\{\s*+(?:".*)?|\s*+\[\s*+|\s*+\[\[?".*[],]',
    "XML or SGML": r"\s*+<(?:\?xml|!DOCTYPE|dataset|mteval|(?:src|ref|tst)set|doc|seg)\b.*",
    "a language model": r"\\data\\\s*+",
}
# By most of the lines.
_LINES = [
    ("JSON with other lines around it", r'\s*+(?:[][{}],?|\{?"[^"]*+"\s*+: ?["[{0-9-].*)\s*+'),
    ("fairseq output", r"[STHDP]-\d++\t.*"),
    ("an N-best list of an unknown layout", r".*\|\|\|.*|.*\| \| \|.*"),
    (TABLE, rf"(?:.*\t *+)?{_SCORE} *+\t.*|.*\t *+{_SCORE}\s*+"),
    (TABLE, rf'"?{_NEGATIVE}{_BREAK}.*|.*[,;|]["\s]*+{_NEGATIVE}[-"\s,;.\d]*+'),
    (TABLE, rf'"?[-\w.]++{_BREAK}(?=.*[^\W\d]).*[,;|]["\s]*+{_FRACTION}["\s,;]*+'),
    ("CTM or STM", r"\S++\s++\S++\s++(?:\S++\s++)?\d++\.\d++\s++\d++\.\d++\s.*"),
]
_COMMENT = ("#", "//", "```", "<!--")
_HEADING = r'"?(?:(?:utt|seg|sent)[a-z]*[_ ]?)?(?:id|hyp\w*|text|score|rank|ref|reference|utt)"?'


def other_structure(lines: Sequence[str]) -> str | None:
    """What the lines look like, if that is not plain text."""
    lines = [_clipped(line) for line in lines]
    first = next((line for line in lines if not line.startswith(_COMMENT)), "")
    for name, pattern in _OPENINGS.items():
        if re.fullmatch(pattern, first, re.IGNORECASE):
            return name if first is lines[0] else f"{name}, under a comment"
    if any(re.match(r"\[?[0-9:]{5,9}[.,][0-9]{3} --> ", line) for line in lines[:4]):
        return "subtitles"
    for name, pattern in _LINES:
        if most(lines, re.compile(pattern, re.IGNORECASE).fullmatch):
            return name
    return TABLE if any(_has_header(lines, separator) for separator in ",;\t") else None


def _clipped(line: str) -> str:
    """Only the ends of a long line, so that a pattern takes little time on any input."""
    return line if len(line) <= 2 * _ENDS else f"{line[:_ENDS]} {line[-_ENDS:]}"


def _has_header(lines: Sequence[str], separator: str) -> bool:
    cells = [cell.strip() for cell in lines[0].split(separator)]
    named = any(re.fullmatch(_HEADING, cell, re.IGNORECASE) for cell in cells)
    short = len(cells) > 1 and all(re.fullmatch(r'"?\w*(?: \w+)?"?', cell) for cell in cells)
    return named and short and len(lines) > 1 and most(lines[1:], lambda line: separator in line)


def refusal(structure: str | None) -> str:
    advice = "Convert it to JSON lines (docs/formats.md)"
    if structure == TABLE:
        advice = "Name its columns, as in --from 'csv,id=utt,text=output' or 'tsv,id=1,text=2'"
    return (
        f"this looks like {structure}, which repass cannot read as it is. {advice} or, if it is "
        "plain text, name the format 'text'."
    )
