"""Feature weights: matched to a list by name, and stored as our JSON or as Moses writes them."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from repass.data.files import PathLike, read_text, split_lines, write_lines
from repass.data.formats.shared.documents import (
    TOO_DEEP,
    check_surrogates,
    each_key_once,
    json_fault,
)
from repass.data.labels import format_label, group_names
from repass.data.limits import too_deep
from repass.data.moses_weights import is_cdec, parse_moses_weights
from repass.data.nbest import SCORE, NBest
from repass.errors import RepassError, log, some, suggest

VERSION = 1
_EXPECTED = 'expected {"weights": {"COLUMN": number, ...}}.'
_UNPRINTED = re.compile(r"UnknownWordPenalty[0-9]*")  # Moses weighs it but never prints it
_DECODERS_OWN = re.compile(r"[A-Z][A-Za-z]*[0-9]+")  # as Moses names its features


@dataclass(frozen=True)
class Weights(Mapping[str, float]):
    """A mapping from column names to numbers."""

    numbers: Mapping[str, float]
    sparse: frozenset[str] = frozenset()  # names that a list may lack
    record: Mapping[str, Any] = field(default_factory=dict)  # metric signature, dev set, seed, ...

    def __getitem__(self, name: str) -> float:
        return self.numbers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)


def read_weights(path: PathLike, nbest: NBest, added: Collection[str] = ()) -> Weights:
    """Read weights for a list. Features in `added` may be weighed or not, and may come later."""
    text = read_text(path)
    if text.lstrip().startswith("{"):
        weights, from_moses = parse_weights(text, path), False
    else:
        lines = split_lines(text)
        weights, from_moses = _decoders_weights(lines, path, nbest, added), not is_cdec(lines)
    if not weights:
        raise RepassError("no weights in this file.", path)
    for name, value in weights.items():
        if not math.isfinite(value):
            raise RepassError(f"the weight of '{name}' is {value}. Give a finite number.", path)
    return match_weights(weights, nbest, path, added, from_moses)


def _decoders_weights(
    lines: Sequence[str], path: PathLike, nbest: NBest, added: Collection[str]
) -> Weights:
    """Which names are sparse goes unsaid: for cdec any may be, for Moses those with `_`."""
    columns = [name for name in nbest.features if name != SCORE and not _belongs(name, added)]
    numbers = parse_moses_weights(lines, path, columns)
    if is_cdec(lines):
        unknown = numbers.keys() - set(nbest.column_names)
        if unused := sorted(name for name in unknown if not _belongs(name, added)):
            log.warning("%s: no hypothesis has %s.", path, some(unused))
        return Weights(numbers, frozenset(numbers.keys() - nbest.features.keys()))
    grouped = {name for names in group_names(numbers).values() if names[1:] for name in names}
    return Weights(numbers, frozenset(n for n in numbers if "_" in n and n not in grouped))


def parse_weights(text: str, path: PathLike) -> Weights:
    try:
        record = json.loads(text, object_pairs_hook=each_key_once)
        check_surrogates(record, text)
    except (ValueError, RecursionError) as error:
        raise json_fault(error, path, getattr(error, "lineno", None)) from None
    if not isinstance(record, dict):
        raise RepassError(_EXPECTED, path)
    if too_deep(record):
        raise RepassError(TOO_DEEP, path)
    version, numbers = record.pop("version", 1), record.pop("weights", None)
    if version != VERSION:
        cause = f"weights format {version!r}, but this repass reads {VERSION}. Upgrade repass."
        raise RepassError(cause, path)
    sparse = record.pop("sparse", [])
    if not isinstance(numbers, dict) or not isinstance(sparse, list):
        raise RepassError(_EXPECTED, path)
    for name, value in numbers.items():
        if type(value) not in (int, float) or abs(value) > 1e300:
            raise RepassError(f"the weight of '{name}' is {value!r}. Give a finite number.", path)
    numbers = {name: float(value) for name, value in numbers.items()}
    return Weights(numbers, frozenset(map(str, sparse)), record)


def format_weights(weights: Weights) -> str:
    stored = {"version": VERSION, "weights": dict(weights), **weights.record}
    if weights.sparse:
        stored["sparse"] = sorted(weights.sparse)
    return json.dumps(stored, ensure_ascii=False, indent=2)


def write_weights(weights: Weights, path: PathLike) -> None:
    write_lines(path, [format_weights(weights)])


def write_moses_weights(weights: Weights, path: PathLike) -> None:
    """The lines of a moses.ini's `[weight]` section."""
    if weights.get(SCORE):
        log.warning("%s: '%s' weighs the list's total, which Moses does not know.", path, SCORE)
    dense = [n for n in weights if n not in weights.sparse and (n != SCORE or weights[n])]
    groups = group_names(dense) | {name: [name] for name in sorted(weights.sparse)}
    lines = [
        " ".join([format_label(label), *(repr(weights[name]) for name in names)])
        for label, names in groups.items()
    ]
    write_lines(path, lines)


def match_weights(
    weights: Weights,
    nbest: NBest,
    path: PathLike,
    added: Collection[str] = (),
    from_moses: bool = False,
) -> Weights:
    """Refuse weights that were made for another list, naming every mismatch at once.

    A column without a weight counts for nothing, with a warning; but Moses weighs every feature
    of its own, so there it is a mismatch.
    """
    columns, known = nbest.features, set(nbest.column_names)
    numbers = {n: w for n, w in weights.items() if n in known or not _UNPRINTED.fullmatch(n)}
    given = group_names(n for n in numbers if n in columns or n not in known | weights.sparse)
    groups = group_names(n for n in columns if n != SCORE and not _belongs(n, added))
    problems, unweighted = [], []
    for label in given | groups:
        ours, theirs = groups.get(label, []), given.get(label, [])
        foreign = [name for name in theirs if name not in known and not _belongs(name, added)]
        lacking = [name for name in ours if name not in numbers]
        if ours and (foreign or (from_moses and lacking and theirs)):
            problems.append(f"'{label}' has {len(theirs)} weights, but {len(ours)} in the list.")
        elif foreign:
            advice = suggest(label, [*groups, *added])
            problems.append(f"'{label}' has a weight but is not in the list. {advice}")
        elif from_moses and lacking and _DECODERS_OWN.fullmatch(label):
            problems.append(f"'{label}' is in the list but has no weight.")
        else:
            unweighted += lacking
    if not problems and not any(name in known or _belongs(name, added) for name in numbers):
        problems.append(f"none of {some(numbers)} is in the list.")
    if problems:
        cause = "\n  ".join(["the weights do not match the list's features:", *problems])
        advice = "Use this system's own weights, and give the list the features of its dev set."
        raise RepassError(f"{cause}\n{advice}", path)
    if unweighted:
        log.warning("%s has no weight for %s; taken as 0.", path, some(unweighted))
    return replace(weights, numbers=numbers)


def _belongs(column: str, features: Collection[str]) -> bool:
    return any(column == name or column.startswith(f"{name}_") for name in features)
