"""ESPnet2's folders: `{k}best_recog/{text,score}`, with one such tree for each decoding job."""

import re
from collections.abc import Sequence
from pathlib import Path

from repass.data.files import PathLike, as_path, read_lines
from repass.data.formats.kaldi import split_key
from repass.data.formats.shared.numbers import NUMBER
from repass.data.formats.shared.part import numbered
from repass.data.formats.shared.segments import Hypothesis, Segment, build, repeated_id
from repass.data.listing import Listing
from repass.data.nbest import SCORE
from repass.errors import RepassError, excerpt, log, some

_RANK = re.compile(r"([0-9]{1,6})best_recog")
_VALUE = rf"(?:tensor\(\[?|np\.float[0-9]+\()?({NUMBER})"
_SCORE = re.compile(rf"{_VALUE}(?:\]?(?:,[^()]*+)?\))?")
_PART = re.compile(rf"""["'](\w++)["']: *+["']?{_VALUE}""")


class Espnet:
    """ESPnet2's folder that holds `1best_recog`, or several jobs' folders."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return False

    def recognizes_path(self, path: Path) -> bool:
        return path.is_dir() and bool(_ranks(path))

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        return self.read_path(as_path(path))

    def read_path(self, path: Path) -> Listing:
        if not self.recognizes_path(path):
            raise RepassError("no 1best_recog here. Name the folder that holds it.", path)
        segments: dict[str, Segment] = {}
        homes: dict[str, Path] = {}
        ranks = _ranks(path)
        for folder in ranks:
            for name, row in _rows(folder).items():
                if (home := homes.setdefault(name, folder.parent)) != folder.parent:
                    cause = f"'{name}' is in {home} too. Name the folder of one decoding run."
                    raise RepassError(cause, folder.parent)
                segments.setdefault(name, Segment()).hypotheses.append(row)
        notes = [
            "scores: natural logs; the total includes the CTC and LM weights",
            f"files: {len(ranks)} rank folders of {len(set(homes.values()))} jobs",
        ]
        return build(segments, path, *notes)


def _ranks(path: Path) -> list[Path]:
    """Job by job and rank by rank, with 10 after 9. A recipe puts its jobs under `logdir`."""

    def in_order(folder: Path) -> list[str]:
        return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), folder.as_posix()).split("/")

    if _RANK.fullmatch(path.name):
        return [path]
    for pattern in ("*best_recog", "*/*best_recog", "*/*/*best_recog"):
        if found := [f for f in path.glob(pattern) if _RANK.fullmatch(f.name) and f.is_dir()]:
            return sorted(found, key=in_order)
    return []


def _rows(folder: Path) -> dict[str, Hypothesis]:
    file = _file(folder, "text") or _file(folder, "token")
    if file is None:
        raise RepassError("no file 'text' or 'token', and the texts are needed.", folder)
    scores = _scores(found) if (found := _file(folder, "score")) else {}
    # Some forks name an utterance after its audio file, spaces and all. The scores show that.
    widths = sorted({name.count(" ") + 1 for name in scores}, reverse=True) or [1]
    rows: dict[str, Hypothesis] = {}
    for number, line in zip(*numbered(read_lines(file), file), strict=True):
        splits = [_split(line, width) for width in widths]
        name, text = next((split for split in splits if split[0] in scores), splits[-1])
        if name in rows:
            raise repeated_id(name, file, number)
        rows[name] = Hypothesis(text, {SCORE: scores[name]} if name in scores else {})
    if scores and not scores.keys() & rows.keys() and len(rows) == len(scores):
        message = "%s: the scores' ids (%s) are not the texts' (%s), so the scores are not used."
        log.warning(message, folder, some(scores, 1), some(rows, 1))
    elif found and (odd := sorted(scores.keys() ^ rows.keys())):
        cause = f"only one of '{file.name}' and '{found.name}' has {some(odd)}."
        raise RepassError(f"{cause} Did the job finish?", folder)
    if parts := _file(folder, "scores"):
        for name, printed in map(split_key, read_lines(parts)):
            if name in rows:
                each = {key: _number(value) for key, value in _PART.findall(printed)}
                rows[name].scores = each | rows[name].scores
    return rows


def _file(folder: Path, name: str) -> Path | None:
    files = (folder / f"{name}{suffix}" for suffix in ("", ".gz", ".xz", ".bz2"))
    return next((file for file in files if file.is_file()), None)


def _split(line: str, width: int) -> tuple[str, str]:
    words = []
    for _ in range(width):
        word, line = split_key(line)
        words.append(word)
    return " ".join(words), line


def _scores(file: Path) -> dict[str, float]:
    """Each is a printed object, such as `tensor(-284.5696, device='cuda:0')`."""
    scores = {}
    for number, line in zip(*numbered(read_lines(file), file), strict=True):
        start = line.find("tensor(")
        name, printed = (line[:start], line[start:]) if start > 0 else split_key(line)
        name = " ".join(name.split())
        found = _SCORE.fullmatch(printed.strip())
        if not found or printed.count("(") != printed.count(")") or name.count(" ") > 20:
            cause = f"{excerpt(line)} is not an id and a score such as tensor(-1.5)."
            raise RepassError(f"{cause} Is the file cut off?", file, number)
        if name in scores:
            raise repeated_id(name, file, number)
        scores[name] = _number(found[1])
    return scores


def _number(printed: str) -> float:
    return float(printed.rstrip(",").replace(",", ".").replace("−", "-"))
