"""Human scores of systems' lines. They are stored with the references, so no feature sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from repass.data.files import PathLike
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM
from repass.data.references import Marked, References, ignored_spans, parts_of, turns_of
from repass.data.score_tables import Table, is_score_table, read_table
from repass.errors import RepassError, log, some

P = TypeVar("P", bound=PathLike)

_RANK = "rank"  # with a number from 1, it names a hypothesis of a list that names no systems


class Judgement(NamedTuple):
    system: str
    text: str
    score: float


@dataclass(frozen=True)
class Judged(Marked):
    """A segment's references, of which there may be none, and its judgements in each table."""

    tables: Mapping[str, Sequence[Judgement]] = field(default_factory=dict)


def texts_of(references: Sequence[str]) -> Sequence[str]:
    """Samples of a segment's language and style: its references, or else its judged texts."""
    tables = references.tables.values() if isinstance(references, Judged) else ()
    return references or [each.text for own in tables for each in own] or [""]


def has_only_scores(references: References | None) -> bool:
    return bool(references and isinstance(references[0], Judged) and not references[0])


def split_tables(files: Sequence[P]) -> tuple[list[P], list[P]]:
    """The files of references, and the tables of scores."""
    tables = list(filter(is_score_table, files))
    return [file for file in files if file not in tables], tables


def with_scores(
    listings: Mapping[str, Listing], files: Mapping[str, PathLike], tables: Sequence[PathLike]
) -> dict[str, Listing]:
    """Lists of the same segments, with the tables' scores beside their references."""
    if not tables:
        return dict(listings)
    lists = {name: listing.nbest for name, listing in listings.items()}
    texts = next((each.references for each in listings.values() if each.references), None)
    stems = {name: Path(file).name for name, file in files.items()}
    references = judged(lists, list(map(read_table, tables)), texts, stems)
    return {name: replace(each, references=references) for name, each in listings.items()}


def judged(
    lists: Mapping[str, NBest],
    tables: Sequence[Table],
    references: References | None = None,
    file_names: Mapping[str, str] | None = None,
) -> list[Judged]:
    """A table's score is for its system's first hypothesis."""
    if len({table.name for table in tables}) < len(tables):
        raise RepassError("two tables of scores have this name. Rename one.", tables[-1].path)
    segments = len(next(iter(lists.values())))
    found: list[dict[str, list[Judgement]]] = [
        {table.name: [] for table in tables} for _ in range(segments)
    ]
    for table in tables:
        table.check_lines(segments)
        texts = _scored_texts(table, lists, file_names or {})
        for (system, line), text in sorted(texts.items()):
            if (score := table.scores.get(system, {}).get(line)) is not None:
                found[line - 1][table.name].append(Judgement(system, text, score))
        if not any(own[table.name] for own in found):
            cause = f"it scores {some(table.scores, 20)}, and none of those is given."
            advice = "A score belongs to a system's line, so give their files, under those names."
            raise RepassError(f"{cause} {advice}", table.path)
        if absent := sorted(table.scores.keys() - {system for system, _ in texts}):
            log.info("%s also scores %s, whose lines are not given.", table.path, some(absent))
    return [
        Judged(parts_of(own), ignored_spans(own), turns_of(own), scores)
        for own, scores in zip(references or [()] * segments, found, strict=True)
    ]


def _scored_texts(
    table: Table, lists: Mapping[str, NBest], file_names: Mapping[str, str]
) -> dict[tuple[str, int], str]:
    """By system and line. A list goes by its name, or else its rows name their systems."""
    names = {n: n if n in table.scores else _known_as(table, file_names.get(n)) for n in lists}
    texts: dict[tuple[str, int], str] = {}
    for name in sorted(lists, key=lambda name: (name not in table.scores, names[name] is None)):
        nbest = lists[name].in_words()
        details = nbest.details or [{}] * len(nbest.texts)
        for row, (at, rank) in enumerate(zip(nbest.segment_of, nbest.ranks, strict=True)):
            by_rank = f"{_RANK}{rank + 1}" if len(lists) == 1 else ""
            system = names[name] or str(details[row].get(SYSTEM, by_rank))
            texts.setdefault((system, int(at) + 1), nbest.texts[row])
    return texts


def _known_as(table: Table, file_name: str | None) -> str | None:
    """The longest of the table's names that the file has between dots, as in dev.NAME.txt."""
    return max((s for s in table.scores if f".{s}." in f".{file_name}."), key=len, default=None)
