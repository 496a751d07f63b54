"""NIST's TRN: `words (id)`. References may have `{ um / uh / @ }` and `(optional)` words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from repass.data.files import PathLike
from repass.data.formats.shared.ids import are_ids
from repass.data.formats.shared.part import Cuts, numbered
from repass.data.formats.shared.segments import Hypothesis, Segment, add_segment, build
from repass.data.listing import Listing
from repass.data.ranking import best_texts
from repass.data.references import Choice, group, parse_markup, parse_reference, plain
from repass.errors import RepassError

_ID = re.compile(r"([^\s()]++)\)\s*+")


def split_id(line: str) -> tuple[str, str] | None:
    """The id is the last thing in parentheses."""
    text, opened, rest = line.rpartition("(")
    found = _ID.fullmatch(rest)
    return (found[1], text.strip(" \t")) if opened and found else None


class Trn:
    """NIST's TRN, with `words (id)` on each line."""

    def recognizes(self, lines: Sequence[str]) -> bool:
        """The lines end in names, or in their own numbers."""
        lines = [line for line in lines if not line.startswith(";;")]
        ids = [found[0] for found in map(split_id, lines) if found]
        counted = any({*ids} == {str(at + n) for n in range(len(lines))} for at in (0, 1))
        return (counted and ids not in ([], ["1"])) or are_ids(ids, len(lines))

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts:
        return Cuts(named=True)

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments = _segments(lines, path)
        for segment in segments.values():
            segment.hypotheses[0].text = _first_choices(segment.hypotheses[0].text)
        return build(segments, path)

    def read_references(self, lines: Sequence[str], path: PathLike) -> Listing:
        segments = _segments(lines, path)
        rows = [segment.hypotheses[0] for segment in segments.values()]
        references = [group([parse_reference(row.text, path, row.line or 0)]) for row in rows]
        return replace(build(segments, path), references=references)

    def write(self, listing: Listing) -> Iterable[str]:
        for name, text in zip(listing.nbest.ids, best_texts(listing.nbest), strict=True):
            if split_id(f"({name})") != (name, ""):
                raise RepassError(f"the id {name!r} has a space or a parenthesis, as TRN forbids.")
            if _first_choices(text) != text or text.startswith(";;"):
                raise RepassError(f"the text of '{name}' would be markup in TRN. Write 'kaldi'.")
            yield f"{text} ({name})".lstrip(" ")


def _segments(lines: Sequence[str], path: PathLike) -> dict[str, Segment]:
    segments: dict[str, Segment] = {}
    for number, line in zip(*numbered(lines, path), strict=True):
        if line.startswith(";;"):
            continue
        if (found := split_id(line)) is None:
            cause = (
                "the line does not end in an id such as (utt1). Fix it, or name the format 'text'."
            )
            raise RepassError(cause, path, number)
        add_segment(segments, found[0], Segment([Hypothesis(found[1], line=number)]), path, number)
    return segments


def _first_choices(text: str) -> str:
    """In a hypothesis, braces that are not well-formed alternatives are only text."""
    try:
        parts = parse_markup(text) if "{" in text and "/" in text else ()
    except ValueError:
        return text
    return plain(parts) if any(isinstance(part, Choice) for part in parts) else text
