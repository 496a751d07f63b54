"""Finding the parts of a Kaldi N-best list. Users choose the names; these are the recipes'."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from repass.data.encodings import choose_encoding
from repass.data.files import COMPRESSED, open_bytes
from repass.data.formats.kaldi import split_key, split_rank
from repass.errors import RepassError

_WORDS = ("words_text", "text", "words", "trans", "transcriptions", "tra")  # the best first
_COSTS = {
    "ac": r"acwt|(?:ac|am|acoustic)(?:[._-]?costs?)?",
    "lm": r"lmwt(?:\.withlm)?|(?:lm|graph)[._-]?costs?",
}
_ENDINGS = re.compile(rf"(?:\.(?:txt|ark))?{COMPRESSED}$")


@dataclass
class Archives:
    words: Path | None = None
    costs: dict[str, Path] = field(default_factory=dict)  # by column
    table: Path | None = None


def jobs(folder: Path) -> list[Path]:
    """The folder itself if it holds costs, or else its `archives.1`, `archives.2`, ... that do."""
    if find_archives(folder).costs:
        return [folder]
    inner = sorted(folder.glob("archives*"), key=lambda job: (len(job.name), job.name))
    return [job for job in inner if job.is_dir() and find_archives(job).costs]


def find_archives(place: Path) -> Archives:
    """`place` is a folder, or the file of words, whose costs must then start with its first key."""
    folder, key = (place, None) if place.is_dir() else (place.parent, _first_key(place))
    found = Archives(None if place.is_dir() else place)
    if not place.is_dir() and (key is None or _column(place)):
        return found
    for file in sorted(folder.iterdir()):
        column = _column(file)
        if column and key is None and file.is_file() and not file.stat().st_size:
            raise RepassError("the file is empty. Did the step that writes it fail?", file)
        if column and (first := _first_key(file)) and key in (None, first):
            if (other := found.costs.setdefault(column, file)) != file:
                cause = f"both {other.name} and {file.name} could be the '{column}' costs."
                raise RepassError(f"{cause} Move one away.", folder)
        elif file.name.startswith("words.txt") and file.is_file() and not _first_key(file):
            found.table = file
    if found.words is None:
        named = {_stem(f): f for f in folder.iterdir() if _stem(f) in _WORDS and _first_key(f)}
        found.words = next((named[name] for name in _WORDS if name in named), None)
    return found


def _stem(file: Path) -> str:
    return _ENDINGS.sub("", file.name.lower())


def _column(file: Path) -> str | None:
    stem = _stem(file)
    if column := next((c for c, names in _COSTS.items() if re.fullmatch(names, stem)), None):
        return column
    # Such as lmwt.nolm, lmwt.lmonly and lmwt.rnn.
    return found[1] if (found := re.fullmatch(r"lmwt\.(?!score$)([a-z]+)", stem)) else None


def _first_key(file: Path) -> str | None:
    """The file's first key, if it ends in a rank. A pipe, which reads once, is skipped."""
    if not file.is_file():
        return None
    with open_bytes(file) as stream:
        start = stream.read(1000)
    text = start.decode(choose_encoding([start], None), "replace").lstrip("\ufeff").lstrip()
    key = split_key(text.partition("\n")[0].rstrip("\r"))[0]
    return key if split_rank(key) else None
