"""Our own format: a JSON object for each segment, on one line. See docs/formats.md."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json  # several times as fast as `json`

from repass.data.alignment import Links, parse_links
from repass.data.arrays import Floats, offsets_of
from repass.data.files import PathLike
from repass.data.formats.shared.documents import (
    TOO_DEEP,
    check_surrogates,
    is_json_with,
    json_fault,
    records,
)
from repass.data.formats.shared.part import Cuts, Part, with_numbers
from repass.data.lattice.frames import Frames
from repass.data.lattice.graph import Lattice
from repass.data.lattice.records import from_record, to_record
from repass.data.leaks import is_reference_column
from repass.data.limits import too_deep
from repass.data.listing import Listing
from repass.data.nbest import NBest, Origin
from repass.data.ranking import BROKEN_FROM
from repass.data.references import (
    group,
    has_choices,
    ignored_spans,
    markup,
    parse_reference,
    parts_of,
)
from repass.data.sparse import Sparse
from repass.errors import RepassError, excerpt

VERSION = 1
_VERSION_KEY = "repass_version"  # a line without it is version 1
_LATTICE = "repass_lattice"  # not "lattice", which a file may have as a key of its own
_HYPOTHESIS_KEYS = ("text", "system", "links", "sparse")
_LIMIT = 1e300  # of a whole number that is to be a float
_CHOICES = "ref_choices"  # for each reference, its text with NIST's markup, or null
_IGNORED = "ref_ignored"  # the spans of time, as [start, end], whose words are not scored


class JsonLines:
    """repass's own JSON lines, which keep everything."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        return is_json_with(lines, "hyps")

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        return None if _is_document(lines) else Cuts(named=True)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        reader = _Reader(path, Part.of(lines).start)
        numbered = [(number, line) for number, line in with_numbers(lines) if line.strip()]
        if reader.start == 0 and _is_document(lines):
            numbered = [(node.line or 1, json.dumps(node.value)) for node in records(lines, path)]
            if not numbered:
                raise RepassError("the array is empty. Did the step that writes it fail?", path)
        for number, line in numbered:
            reader.add(line, number)
        return reader.finish()

    def write(self, listing: Listing) -> Iterable[str]:
        nbest = listing.nbest
        if clash := [name for name in nbest.features if name in _HYPOTHESIS_KEYS]:
            raise RepassError(f"a column cannot be named '{clash[0]}' in JSON lines. Rename it.")
        hypotheses = _hypotheses(nbest)
        for segment, (first, end) in enumerate(pairwise(nbest.offsets.tolist())):
            record = {"id": nbest.ids[segment], **(nbest.context[segment] if nbest.context else {})}
            if nbest.source is not None:
                record["source"] = nbest.source[segment]
            if listing.references is not None:
                references = listing.references[segment]
                record["ref"] = references[0] if len(references) == 1 else list(references)
                if has_choices(every := parts_of(references)):
                    record[_CHOICES] = [markup(p) if has_choices([p]) else None for p in every]
                if spans := ignored_spans(references):
                    record[_IGNORED] = spans
            record["hyps"] = hypotheses[first:end]
            if lattice := nbest.lattices and nbest.lattices[segment]:
                record[_LATTICE] = to_record(lattice)
            yield to_json(record, inf_nan_mode="null").decode()  # JSON has no NaN or infinity


def _is_document(lines: Sequence[str]) -> bool:
    """Whether the file is an array or an indented object, as `jq` writes them."""
    start = next(filter(None, map(str.strip, lines)), "")
    return start.startswith("[") or start == "{"


def _hypotheses(nbest: NBest) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{"text": text} for text in nbest.texts]
    for row, details in zip(rows, nbest.details or (), strict=False):
        row.update(details)
    for name, column in nbest.features.items():
        for row, value in zip(rows, column.tolist(), strict=True):
            row[name] = value
    if sparse := nbest.sparse:
        for at in np.flatnonzero(np.diff(sparse.offsets)).tolist():
            rows[at]["sparse"] = sparse[at]
    for row, links in zip(rows, nbest.links.lines() if nbest.links else (), strict=False):
        row["links"] = links
    return rows


def _is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < _LIMIT)


def _plain_numbers(values: Sequence[Any]) -> Floats | None:
    """None unless all are numbers of an ordinary size."""
    if set(map(type, values)) <= {float, int}:
        with suppress(OverflowError):
            if np.abs(numbers := np.fromiter(values, np.float64, len(values))).max() < _LIMIT:
                return numbers
    return None


@dataclass
class _Reader:
    path: PathLike
    start: int
    line_of: dict[str, int] = field(default_factory=dict)  # by id
    records: list[dict[str, Any]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    row_lines: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    absent: dict[int, str] = field(default_factory=dict)  # by row
    lattices: list[Lattice | Frames | None] = field(default_factory=list)

    def add(self, line: str, number: int) -> None:
        record = self._parse(line, number)
        name = record.pop("id", self.start + len(self.records))
        if type(name) not in (str, int):
            raise RepassError('"id" must be a string or a whole number.', self.path, number)
        if earlier := self.line_of.get(str(name)):
            cause = f"the id '{name}' is on line {earlier} too. Keep one line for each segment."
            raise RepassError(cause, self.path, number)
        self.line_of[str(name)] = number
        rows = record.pop("hyps", None)
        objects = isinstance(rows, list) and set(map(type, rows)) <= {dict}
        texts = [row.pop("text", None) for row in rows] if objects else []
        if not objects or not set(map(type, texts)) <= {str}:
            cause = '"hyps" must be a list of objects such as {"text": "a b", "score": -1.5}.'
            raise RepassError(cause, self.path, number)
        if not rows:
            self.absent[len(self.rows)] = str(name)
            rows, texts = [{}], [""]
        try:
            self.lattices.append(from_record(own) if (own := record.pop(_LATTICE, None)) else None)
        except RepassError as error:
            cause = f'"{_LATTICE}" cannot be used: {error}. Correct it, or remove it.'
            raise RepassError(cause, self.path, number) from None
        self.records.append(record)
        self.texts += texts
        self.rows += rows
        self.row_lines += [number] * len(rows)
        self.sizes.append(len(rows))

    def _parse(self, line: str, number: int) -> dict[str, Any]:
        try:
            record = from_json(line, cache_strings="keys")
        except ValueError:
            record = self._parse_plainly(line, number)
        if not isinstance(record, dict):
            raise RepassError('each line must be an object with "hyps".', self.path, number)
        if (version := record.pop(_VERSION_KEY, 1)) != VERSION:
            cause = f"format version {version!r}, but this repass reads {VERSION}. Upgrade repass."
            raise RepassError(cause, self.path, number)
        return record

    def _parse_plainly(self, line: str, number: int) -> Any:
        """Parse with the standard library, whose error messages are more exact."""
        try:
            record = json.loads(line)
            check_surrogates(record, line)
        except (ValueError, RecursionError) as error:
            advice = "Is the file cut off? It needs one object a line."
            raise json_fault(error, self.path, number, advice) from None
        return record

    def finish(self) -> Listing:
        texts, columns = self.texts, self._only_numbers()
        keys = dict.fromkeys(columns or chain.from_iterable(self.rows))
        links = self._links() if "links" in keys else None
        sparse = self._sparse() if "sparse" in keys else None
        names = [key for key in keys if key not in _HYPOTHESIS_KEYS]
        origin = Origin.skipping(len(texts), list(self.absent)) if self.absent else None
        columns = columns or {n: own for n in names if (own := self._column(n)) is not None}
        details = []
        if keys.keys() - columns.keys() - {"links", "sparse"}:
            details = [{k: v for k, v in row.items() if k not in columns} for row in self.rows]
        references = self._references()
        self._check_depth(details)
        nbest = NBest(
            ids=list(self.line_of),
            offsets=offsets_of(self.sizes),
            texts=texts,
            features=columns,
            sparse=sparse,
            links=links,
            details=details or None,
            source=self._per_segment("source"),
            context=self.records if any(self.records) else None,
            moved=origin,
            lattices=self.lattices if any(self.lattices) else None,
        )
        return Listing(nbest, references, absent=list(self.absent.values()))

    def _references(self) -> list[Sequence[str]] | None:
        if (given := self._per_segment("ref")) is None:
            return None
        references: list[Sequence[str]] = []
        for ref, record, line in zip(given, self.records, self.line_of.values(), strict=True):
            texts = [ref] if isinstance(ref, str) else ref
            if (marked := record.pop(_CHOICES, None)) is not None:
                fits = isinstance(marked, list) and len(marked) == len(texts)
                if not fits or not all(isinstance(each, str | None) for each in marked):
                    cause = f'"{_CHOICES}" must list a text or null for each reference.'
                    raise RepassError(cause, self.path, line)
                pairs = zip(texts, marked, strict=True)
                texts = group(
                    [parse_reference(m, self.path, line) if m else (t,) for t, m in pairs]
                )
            if spans := record.pop(_IGNORED, None):
                texts = group(parts_of(texts), self._spans(spans, line))
            references.append(texts)
        return references

    def _spans(self, spans: Any, line: int) -> list[tuple[float, float]]:
        with suppress(TypeError, ValueError, OverflowError):
            return [(float(start), float(end)) for start, end in spans]
        raise RepassError(f'"{_IGNORED}" must list [start, end] pairs.', self.path, line)

    def _check_depth(self, details: Sequence[dict[str, Any]]) -> None:
        """Whatever is kept must be safe to copy and to write."""
        if too_deep([*self.records, *filter(None, details)]):
            lines = [*self.line_of.values(), *self.row_lines]
            kept = zip([*self.records, *details], lines, strict=False)
            raise RepassError(TOO_DEEP, self.path, next(n for each, n in kept if too_deep([each])))

    def _only_numbers(self) -> dict[str, Any]:
        """The usual case in one pass: every row has the same keys, and a number under each."""
        names = [*self.rows[0]] if self.rows else []
        same_size = set(map(len, self.rows)) == {len(names)}
        if len(names) < 2 or not same_size or not set(names).isdisjoint(_HYPOTHESIS_KEYS):
            return {}
        with suppress(KeyError):
            values = [*chain.from_iterable(map(itemgetter(*names), self.rows))]
            if (numbers := _plain_numbers(values)) is not None:
                return dict(zip(names, numbers.reshape(-1, len(names)).T, strict=True))
        return {}

    def _column(self, name: str) -> Any:
        """A key's values if they are numbers. Any other key is a detail."""
        values: list[Any] = list(map(dict.get, self.rows, repeat(name)))
        if (column := _plain_numbers(values)) is not None:
            return column
        if is_reference_column(name):  # never a feature, so some hypotheses may lack it
            return None
        if not any(map(_is_number, values)):
            if quoted := next((v for v in values if name == "score" and isinstance(v, str)), None):
                cause = f'"score" is the string {excerpt(quoted)}. Write numbers without quotes.'
                raise RepassError(cause, self.path, self.row_lines[values.index(quoted)])
            if not all(value is None for value in values):
                return None
        for index, (row, value) in enumerate(zip(self.rows, values, strict=True)):
            if index in self.absent:
                values[index] = 0.0
            elif name not in row:
                cause = f'a hypothesis lacks "{name}", which others have. Give each one a number.'
                raise RepassError(cause, self.path, self.row_lines[index])
            elif not (value is None or _is_number(value)):
                cause = f'"{name}" is {excerpt(str(value))} here, but a number elsewhere.'
                raise RepassError(
                    f"{cause} Write it as a number.", self.path, self.row_lines[index]
                )
        return np.array(values, np.float64)

    def _per_segment(self, key: str) -> list[Any] | None:
        values = [record.pop(key, None) for record in self.records]
        if all(value is None for value in values):
            return None
        for value, line in zip(values, self.line_of.values(), strict=True):
            several = key == "ref" and isinstance(value, list) and value
            if not all(isinstance(text, str) for text in (value if several else [value])):
                cause = f'"{key}" is missing or not text. Give it on every line, or on none.'
                raise RepassError(cause, self.path, line)
        return values

    def _links(self) -> Links:
        lines = [str(row.pop("links", "")).replace("\n", " ") for row in self.rows]
        return parse_links(lines, self.path, self.row_lines)

    def _sparse(self) -> Sparse | None:
        rows = [row.pop("sparse", {}) for row in self.rows]
        for row, line in zip(rows, self.row_lines, strict=True):
            if not isinstance(row, dict) or not all(
                _is_number(value) and abs(value) < BROKEN_FROM for value in row.values()
            ):
                raise RepassError('"sparse" must map names to finite numbers.', self.path, line)
        return Sparse.from_rows(rows) if any(rows) else None
