"""The files that `--terms` names: one list or glossary for all segments, or one for each."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from repass.data.files import plain_suffix, read_lines
from repass.data.formats.shared.documents import json_fault
from repass.data.formats.shared.spreadsheet import unguarded
from repass.data.joining import drop_surplus_blanks
from repass.data.matching import respelt
from repass.data.nbest import NBest
from repass.errors import RepassError, excerpt, log, some
from repass.metrics.stems_synonyms import language_named
from repass.terms import TERMS, Terms, is_by_segment
from repass.terms.tbx import Concept, read_tbx

_SOURCE = re.compile(r"(?:source|src|original)(?:[ _-]?(?:term|text|phrase))?s?|terms?|phrases?")
_TARGET = re.compile(r"(?:target|tgt|trg|translation)(?:[ _-]?(?:term|text|phrase))?s?")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4}){0,2}|[a-z]{5,}")
_TITLE_ROWS = 5  # that may stand above a header


@dataclass(frozen=True)
class TermFile:
    """It has the phrases of a list, or else the concepts of a table or termbase."""

    path: Path
    phrases: Sequence[str] = ()
    concepts: Sequence[Concept] | None = None

    def terms(self, source: str | None, target: str | None) -> Terms:
        """The languages' codes choose among a table's columns, or in TBX."""
        if self.concepts is None:
            return self.phrases
        return _glossary(self.concepts, source, target, self.path)


def read_terms(path: Path, source: str | None = None, target: str | None = None) -> Terms:
    return read_term_file(path).terms(source, target)


def read_term_file(path: Path) -> TermFile:
    suffix, lines = plain_suffix(path).lower(), read_lines(path)
    first = next(filter(None, map(str.strip, lines)), "")
    if suffix == ".tbx" or re.match(r"<(?:\?xml|!DOCTYPE|martif|tbx)\b", first):
        return TermFile(path, concepts=read_tbx("\n".join(lines), path))
    if re.match(r'\[\s*("|$)|\{\s*("|$)', first):
        raise RepassError("this looks like JSON. With a line a segment, name it NAME.jsonl.", path)
    rows = _csv_rows(lines, path) if suffix == ".csv" else list(map(_tab_cells, lines))
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    used = sorted({at for row in rows for at, cell in enumerate(row) if cell})
    rows = [[row[at] for at in used if at < len(row)] for row in rows]
    table = {line: row for line, row in enumerate(rows, 1) if any(row)}
    if not any(any(row[1:]) for row in table.values()):
        return TermFile(path, list(dict.fromkeys(row[0] for row in table.values())))
    header, columns = _header(table)
    if not header:
        _check_pairs(table, path)
    concepts: list[Concept] = []
    for row in (row for line, row in table.items() if line > header):
        concepts.append({name: [c for c in row[at : at + 1] if c] for name, at in columns.items()})
        if not header and not any(row[1:]):  # a name that is to stay as it is
            concepts[-1]["target"] = row[:1]
    return TermFile(path, concepts=concepts)


def _tab_cells(line: str) -> list[str]:
    """A spreadsheet may have put quotes around each."""
    return [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in line.split("\t")]


def _csv_rows(lines: Sequence[str], path: Path) -> list[list[str]]:
    """The separator is the one that most lines have."""
    named = re.fullmatch(r"sep=(.)", lines[0]) if lines else None
    mark = named[1] if named else max("\t;,", key=lambda m: sum(m in line for line in lines))
    body = (f"{'' if named and not at else line}\n" for at, line in enumerate(lines))
    reader = csv.reader(body, delimiter=mark, skipinitialspace=True, strict=True)
    try:
        return [list(map(unguarded, row)) for row in reader]
    except csv.Error as error:
        cause = f"not valid CSV ({error}). Is a quotation mark missing?"
        raise RepassError(cause, path, reader.line_num) from None


def _header(table: Mapping[int, Sequence[str]]) -> tuple[int, dict[str, int]]:
    """Its line, or 0; and the columns by language, or as `source` and `target`."""
    for line, row in list(table.items())[:_TITLE_ROWS]:
        columns: dict[str, int] = {}
        for at, cell in enumerate(map(str.lower, row)):
            if _SOURCE.fullmatch(cell) or _TARGET.fullmatch(cell):
                columns.setdefault("source" if _SOURCE.fullmatch(cell) else "target", at)
            elif _LANGUAGE.fullmatch(cell) and cell != "id":
                with suppress(RepassError):
                    if (language := language_named(cell)).script:
                        columns.setdefault(language.code, at)
        if len(columns) > 1:
            return line, columns
        if sum(map(bool, row)) > 1:
            break
    return 0, {"source": 0, "target": 1}


def _check_pairs(table: Mapping[int, Sequence[str]], path: Path) -> None:
    for line, row in table.items():
        if any(row[2:]) or not row[0]:
            cause = "expected a source phrase and its translation. For other columns, add a header"
            raise RepassError(f"{cause} such as source, target, note; or en, de, fr.", path, line)
    if all(re.fullmatch(r"[-+\d.,]*", "".join(row[1:])) for row in table.values()):
        raise RepassError("the second column holds numbers, not translations. Remove it.", path)


def _glossary(
    concepts: Sequence[Concept], source: str | None, target: str | None, path: Path
) -> dict[str, list[str]]:
    if not concepts:
        return {}
    names = list(dict.fromkeys(name for concept in concepts for name in concept))

    def matching(role: str, code: str | None) -> list[str]:
        exact = [name for name in names if name.lower() in (role, (code or "").lower())]
        base = (code or "").partition("-")[0]
        return exact or [name for name in names if re.split("[-_]", name.lower())[0] == base]

    sources, targets = matching("source", source), matching("target", target)
    if len(names) == 2 and not targets and (not target or "source" in names):
        targets = [name for name in names if name not in (sources or names[:1])]
    if not sources and len(rest := [name for name in names if name not in targets]) == 1:
        sources = rest
    if not (sources and targets):
        found = f"from {source or 'an unknown language'} into {target or 'an unknown language'}"
        cause = f"it has terms in {some(names, 20) or 'no language'}, and the text is {found}."
        raise RepassError(f"{cause} Give --language, or keep only two languages.", path)
    glossary: dict[str, list[str]] = {}
    for concept in concepts:
        translations = [term for name in targets for term in concept.get(name, ())]
        for phrase in (term for name in sources for term in concept.get(name, ()) if translations):
            glossary[phrase] = list(dict.fromkeys([*glossary.get(phrase, ()), *translations]))
    return glossary


def with_terms(nbest: NBest, given: Path | Sequence[object] | None) -> NBest:
    """With each segment's own terms in its context, from JSON lines, a folder or a list."""
    if given is None:
        return nbest
    if not isinstance(given, Path):
        if len(given) != len(nbest):
            raise RepassError(f"there are terms for {len(given)} segments, not for {len(nbest)}.")
        each = [checked_terms(own, f"terms[{at}]") for at, own in enumerate(given)]
    elif not is_by_segment(given):
        raise RepassError("these terms are for any input. Give them to the pass as `terms`.", given)
    else:
        each = _from_folder(nbest, given) if given.is_dir() else _from_json_lines(nbest, given)
    pairs = zip(nbest.context or [{}] * len(nbest), each, strict=True)
    return replace(nbest, context=[{**own, TERMS: terms} if terms else own for own, terms in pairs])


def terms_of_recording(path: Path, name: str) -> Terms:
    """From a file for any input, or from a folder that may have NAME.txt."""
    if not path.is_dir():
        return read_terms(path)
    if name in (found := respelt(_files_by_name(path), [name])):
        return read_terms(found[name])
    log.warning("%s has no terms for %s.", path, name)
    return ()


def _files_by_name(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in folder.iterdir() if file.suffix.lower() == ".txt"}


def _from_folder(nbest: NBest, folder: Path) -> list[Terms]:
    contexts = zip(nbest.context or [{}] * len(nbest), nbest.ids, strict=True)
    files = _files_by_name(folder)
    names = [name if name in files else str(own.get("recording", name)) for own, name in contexts]
    found = respelt(files, distinct := list(dict.fromkeys(names)))
    if (lacking := [name for name in distinct if name not in found]) == distinct:
        raise RepassError(
            f"no file is named after a recording, as {names[0]}.txt would be.", folder
        )
    if lacking:
        log.warning("%s has no terms for %s.", folder, some(lacking))
    lists = {name: read_terms(found[name]) for name in distinct if name in found}
    return [lists.get(name, ()) for name in names]


def _from_json_lines(nbest: NBest, path: Path) -> list[Terms]:
    lines, each = drop_surplus_blanks(read_lines(path), len(nbest), path), []
    if len(lines) != len(nbest):
        cause = f"{len(lines)} lines, but there are {len(nbest)} segments."
        raise RepassError(f"{cause} Give each a line, with [] if it has no terms.", path)
    for number, line in enumerate(lines, 1):
        try:
            terms = json.loads(line.strip() or "[]")
        except (ValueError, RecursionError) as error:
            raise json_fault(error, path, number, "It needs a list or an object a line.") from None
        if isinstance(terms, dict) and terms.keys() == {"id", TERMS}:
            if str(terms["id"]) != (name := nbest.ids[number - 1]):
                cause = f"the id '{terms['id']}' stands where the segment '{name}' does."
                raise RepassError(f"{cause} Keep the segments' order.", path, number)
            terms = terms[TERMS]
        each.append(checked_terms(terms, path, number))
    return each


def checked_terms(terms: object, where: Path | str, line: int | None = None) -> Terms:
    """Terms from JSON or Python. None stands for no terms."""

    def phrases(values: object) -> bool:
        return isinstance(values, list | tuple) and all(isinstance(own, str) for own in values)

    if terms is None:
        return ()
    values: Iterable[object] = terms.values() if isinstance(terms, Mapping) else [None]
    if not phrases(terms) and not all(isinstance(own, str) or phrases(own) for own in values):
        cause = f'terms must be as in ["Bonn"] or {{"file": "Datei"}}, not {excerpt(str(terms))}.'
        raise RepassError(cause, where, line)
    return terms  # type: ignore[return-value]
