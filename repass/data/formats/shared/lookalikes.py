"""Files that no format recognises, but that it would be a misreading to take for plain text."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.ids import are_ids, count_up
from repass.data.formats.shared.part import most
from repass.errors import RepassError

TABLE = "a table"

_ENDS = 300  # characters
_FRACTION = r"(?:\d*+\.\d++(?:e[-+]?\d++)?)"
_NEGATIVE = rf"(?:-{_FRACTION}|-\d++,\d++|nan|-inf)"
_SCORE = rf'"?(?:{_NEGATIVE}|-\d++|\d++,\d++|\(?{_FRACTION}[-)]?|inf)"?'
_BREAK = r"""(?:["\s]*+[,;|]["\s]*+)"""

_PREAMBLE = 10  # lines of a title or a log that may stand above a file's own
_MARKED_UP = re.compile(r'\s*+[][{}<("]|.*\|.*\|')
# By the first line.
_OPENINGS = {
    "JSON of an unknown layout": r'\s*+(?:\[\s*+)?\{\s*+(?:".*)?|\s*+\[\s*+|\s*+\[\[?".*[],]',
    "XML or SGML": r"\s*+<(\?xml|!DOCTYPE|dataset|mteval|xliff|tmx|\w{3}set|doc|seg|tt xmlns)\b.*",
    "a web page": r"\s*+<html\b[^<>]*+>\s*+(?:<head\b.*)?",
    "an RTF document": r"\{\\rtf\d.*",
    "SubStation subtitles": r"\[Script Info\]\s*+",
    "YouTube's SBV subtitles": r"[\d:]{7,8}\.\d{3},[\d:]{7,8}\.\d{3}\s*+",
    "a Praat TextGrid": r'File type = "ooTextFile.*',
    "an HTK label file": r"#!MLF!#\s*+",
    "Rev's .nlp": r"token\|speaker\|.*",
    "a PLF lattice": r"\(\(\('.*",
    "a Git LFS pointer": r"version https://git-lfs\..*",
    "a Python traceback": r"Traceback \(most recent call last\):\s*+",
    "a language model": r"\\data\\\s*+",
}
# By most of the lines.
_LINES = [
    ("JSON with other lines around it", r'\s*+(?:[][{}],?|\{?"[^"]*+"\s*+: ?["[{0-9-].*)\s*+'),
    ("empty JSON", r"\s*+(?:\{\s*+\}|\[\s*+\])\s*+"),
    ("printed Python values", r"""\[?\{'\w++': .*|(?:\S++\s++)?(?:\w++=)?\['.*['"]\]|b'.*'"""),
    ("LRC lyrics", r"\[\d\d:\d\d\.\d{2,3}\].*"),
    ("Sphinx's hypotheses with scores", r".*\(\S++ -\d{3,}+\) *+"),
    ("fairseq output", r"[STHDP]-\d++\t.*"),
    ("an N-best list of an unknown layout", r".*\|\|\|.*|.*\| \| \|.*"),
    (TABLE, rf"(?:.*\t *+)?{_SCORE} *+\t.*|.*\t *+{_SCORE}\s*+"),
    (TABLE, rf'"?{_NEGATIVE}{_BREAK}.*|.*[,;|]["\s]*+{_NEGATIVE}[-"\s,;.\d]*+'),
    (TABLE, rf'"?[-\w.]++{_BREAK}(?=.*[^\W\d]).*[,;|]["\s]*+{_FRACTION}["\s,;]*+'),
    ("a confusion network", r"(?:\S++ ++(?:[01]\.\d++|1)(?: ++|$))*?\S++ ++[01]\.\d++ *+"),
    ("CTM or STM", r"\S++\s++\S++\s++(?:\S++\s++)?\d++\.\d++\s++\d++\.\d++\s.*"),
]
_WEIGHT = r"[-+.\deInfity]++(?:,[-+.\deInfity]++(?:,[\d_]*+)?)?"
_ARC = re.compile(rf"(\d++)\s++(\d++)\s++\S++(?:\s++\S++)?(?:\s++{_WEIGHT})?")
_FINAL = re.compile(rf"\d++(?:\s++{_WEIGHT})?")
# An arc with the same word as input and output, or with words and a weight that has decimals.
_SURE_ARC = re.compile(
    r"\d++\s++\d++\s++(?:([^\s\d]\S*+)\s++\1(?:\s++[-.\d]++)?|(?:[^\s\d]\S*+\s++){1,2}-?\d\.\d++)"
)
_KEYED = re.compile(r"([-\w./]++)(?:(:)\s|[,;|](?=[^\s\d]))", re.ASCII)
_KALDI_ARC = re.compile(r"(?:\S++\s++){3}(?:\S++\s++[^\s,]++,[^\s,]++|[^\s,]++,[^\s,]++,[\d_]*+)")
NUMPY = b"\x93NUMPY"
_GIVE_TEXT = "Give an N-best list or text (docs/formats.md)."
_BINARY = {  # by how it starts: what it is, and what to do
    NUMPY: ("a NumPy array", "A CTC model's output can only be given as a list."),
    rb"\xd6\xfd\xb2~": ("a binary lattice", "Write it as text: fstprint FILE > lattice.txt"),
    rb"\S+ \xd6\xfd\xb2~": (
        "a binary lattice archive",
        "Write it as text: lattice-copy 'ark:gunzip -cf FILE|' ark,t:lattices.txt",
    ),
    rb"(?:\S+ )?\0B[A-Z\x04]": ("a binary Kaldi archive", _GIVE_TEXT),
    rb"%PDF-\d": ("a PDF document", _GIVE_TEXT),
    rb"PK\x03\x04": ("a zip archive, such as a spreadsheet", _GIVE_TEXT),
}
_COMMENT = ("#", "//", "```", "<!--")
_HEADING = r'"?((utt|seg|sent)[a-z]*[_ ]?)?(id|hyp\w*|text|score|rank|ref(erence)?|utt|winner)"?'


def refuse_binary(start: bytes, path: PathLike) -> None:
    """If a file that starts with these bytes is of a known kind that is no text."""
    for magic, (kind, advice) in _BINARY.items():
        if re.match(magic, start[:300]):
            advice = advice.replace("FILE", shlex.quote(str(path)).replace("'", '"'))
            raise RepassError(f"this is {kind}, which repass cannot read. {advice}", path)


def is_transducer(lines: Sequence[str]) -> bool:
    """Arcs that lead on from one another, final states, and in an archive each lattice's id.

    Spoken digits can look like that, so bare numbers must show every sign. Arcs with words, weights
    or tabs may lack one, or have damaged lines among them, so that the reader can name the fault.
    """
    lines = [line[: 2 * _ENDS].strip() for line in lines]
    if not (arcs := [found for found in map(_ARC.fullmatch, lines) if found]):
        return False
    finals = [line.split()[0] for line in filter(_FINAL.fullmatch, lines)]
    ids = sum(len(line.split()) == 1 and not line.isdigit() for line in lines)
    fitting = (len(arcs) + len(finals) + ids) / len(lines)
    if any(_KALDI_ARC.fullmatch(arc[0]) for arc in arcs):
        return fitting >= 0.5
    if fitting >= 0.5 and most(arcs, lambda arc: _SURE_ARC.fullmatch(arc[0])):
        return True
    reached = {"0", arcs[0][1], *(arc[2] for arc in arcs if arc[1] != arc[2])}
    if sum(arc[1] in reached for arc in arcs) < 0.8 * len(arcs):
        return False
    opens, closes = any(arc[1] == "0" for arc in arcs), not reached.isdisjoint(finals)
    if opens and (closes or len(arcs) > 100) and fitting >= 0.9:
        return True
    telling = len(arcs) > 1 and not all(arc[0].replace(" ", "").isdigit() for arc in arcs)
    return telling and (opens or closes) and fitting >= 0.7 and all(a[1] != a[2] for a in arcs)


def other_structure(lines: Sequence[str]) -> str | None:
    """What the lines look like, if that is not plain text."""
    lines = [_clipped(line) for line in lines]
    if name := _opening(lines):
        return name
    if any(re.match(r"\[?[0-9:]{5,9}(?:[.,][0-9]++)? --> [0-9]", line) for line in lines[:20]):
        return "subtitles with other lines above them, or with unusual times"
    for name, pattern in _LINES:
        if most(lines, re.compile(pattern, re.IGNORECASE).fullmatch):
            return name
    if len(lines) < 2:
        return None
    tabs, count = Counter(line.strip().count("\t") for line in lines).most_common(1)[0]
    if (tabs > 1 and 2 * count > len(lines)) or any(_has_header(lines, mark) for mark in ",;\t"):
        return TABLE
    return _keyed_lines(lines)


def _opening(lines: Sequence[str]) -> str | None:
    """Below a title or a log, an opening counts only if it starts the greater part of the file."""
    first = next((at for at, line in enumerate(lines) if not line.startswith(_COMMENT)), 0)
    for at, line in enumerate(lines[: first + _PREAMBLE]):
        name = next((n for n, own in _OPENINGS.items() if re.fullmatch(own, line, re.I)), None)
        if name and at <= first:
            return f"{name}, under a comment" if at else name
        greater = name and len("".join(lines[at:])) > len("".join(lines[:at]))
        if greater and most(lines[at:], _MARKED_UP.match):
            return f"{name}, under other lines"
    return None


def _keyed_lines(lines: Sequence[str]) -> str | None:
    """Lines whose ids end in a mark, where Kaldi text has a space."""
    found = [*filter(None, map(_KEYED.match, lines))]
    keys = [*dict.fromkeys(own[1] for own in found)]
    if len(keys) < 2 or 2 * len(found) <= len(lines):
        return None
    if found[0][2]:  # "1: " numbers a list, and "spk1: " comes again with each turn
        once = len(keys) == len(found) and not keys[0].isdecimal()
        return "ids with a colon after each" if once and are_ids(keys, len(keys)) else None
    numbered = all(map(str.isdecimal, keys)) and count_up(keys)
    return TABLE if numbered or are_ids(keys, len(keys)) else None


def _clipped(line: str) -> str:
    """Only the ends of a long line, so that a pattern takes little time on any input."""
    return line if len(line) <= 2 * _ENDS else f"{line[:_ENDS]} {line[-_ENDS:]}"


def _has_header(lines: Sequence[str], separator: str) -> bool:
    cells = [cell.strip() for cell in lines[0].split(separator)]
    named = any(re.fullmatch(_HEADING, cell, re.IGNORECASE) for cell in cells)
    short = len(cells) > 1 and all(re.fullmatch(r'"?\w*(?: \w+)?"?', cell) for cell in cells)
    return named and short and most(lines[1:], lambda line: separator in line)


def refusal(structure: str | None) -> str:
    advice = "Convert it to JSON lines (docs/formats.md)"
    if structure == TABLE:
        advice = "Name its columns, as in --from 'csv,id=utt,text=output' or 'tsv,id=1,text=2'"
    return (
        f"this looks like {structure}, which repass cannot read as it is. {advice} or, if it is "
        "plain text, name the format 'text'."
    )
