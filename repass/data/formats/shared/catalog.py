"""Localisation files: units with a source and a translation, which is replaced in place.

The libraries for these formats write a whole file anew, with their own quoting and wrapping. So
each format here reports where a unit's translation lies, and every other byte is copied.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from repass.data.encodings import choose_encoding, decode
from repass.data.files import (
    PathLike,
    is_stream,
    named_encoding_of,
    read_data,
)
from repass.data.formats.shared.segments import Hypothesis, Segment, build
from repass.data.listing import Listing
from repass.data.ranking import best_rows
from repass.data.streaming.cutting import Head, blocks_of
from repass.errors import RepassError, log, some

_DECLARED = re.compile(
    rb"""\A\s*<\?xml[^>]*encoding=["']([\w-]+)|Content-Type:.*charset=([\w-]+)"""
)


@dataclass(frozen=True)
class Unit:
    id: str
    source: str
    target: str  # empty if it is not translated
    line: int
    span: tuple[int, int]  # the bytes that a new translation replaces
    written: Callable[[str], str | None]  # what replaces them; None for a text that cannot


class Catalog(ABC):
    """A localisation file.

    Args:
        into: The file to copy and fill in; by default, the first input.
    """

    unencodable = "strict"  # what is done with a character that the file's encoding lacks

    def __init__(self, *, into: Path | None = None) -> None:
        self._into = into

    @abstractmethod
    def recognizes(self, lines: Sequence[str]) -> bool: ...

    @abstractmethod
    def units(self, data: bytes, path: PathLike) -> Iterable[Unit]:
        """Those to be translated, in the UTF-8 of a whole file."""

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        """An untranslated unit is absent, so its system has no vote there."""
        units = self._by_id("\n".join(lines).encode(), path)
        if not any(unit.target for unit in units.values()):
            raise RepassError("no unit has a translation. To read its sources, use --source.", path)
        segments = {
            name: Segment([Hypothesis(u.target, line=u.line)] * bool(u.target), source=u.source)
            for name, u in units.items()
        }
        return build(segments, path)

    def read_source(self, lines: Sequence[str], path: PathLike) -> Listing:
        units = self._by_id("\n".join(lines).encode(), path)
        return build({name: Segment([Hypothesis(u.source)]) for name, u in units.items()}, path)

    def original(self, first_input: PathLike | None, output: PathLike) -> PathLike:
        """The file to copy. It is checked before any work is done."""
        file, name = self._into or first_input, type(self).__name__.lower()
        readable = file is not None and not is_stream(file) and not Path(file).is_dir()
        if not (
            file and readable and self.recognizes(Head.of(blocks_of(file), file).sample or [""])
        ):
            cause = f"{name.upper()} is written as a copy of such a file, with new translations."
            raise RepassError(f"{cause} Name one, as in --to {name},into=FILE.", output)
        return file

    def filled(self, listing: Listing, original: PathLike) -> bytes:
        """The file `original` with the list's best texts, in its own encoding and line ends."""
        raw = read_data(original)
        encoding = _exact_encoding(raw, original)
        data = "".join(decode([raw], encoding, original)).encode()
        units, pieces, done, broken = self._by_id(data, original), [], 0, []
        for name, text in _texts_for(list(units), listing, original).items():
            if not text or text == (unit := units[name]).target:
                continue
            if (written := unit.written(text)) is None:
                broken.append(name)
                continue
            written = written.replace("\n", "\r\n") if b"\r\n" in data[:4096] else written
            pieces += [data[done : unit.span[0]].decode(), written]
            done = unit.span[1]
        if broken:
            message = "The new text of %s is not valid XML, so it stays as in %s."
            log.warning(message, some(broken), original)
        try:
            return "".join([*pieces, data[done:].decode()]).encode(encoding, self.unencodable)
        except UnicodeEncodeError as error:
            cause = f"its encoding, {encoding}, has no {error.object[error.start]!r}."
            raise RepassError(f"{cause} Convert it to UTF-8 first.", original) from None

    def _by_id(self, data: bytes, path: PathLike) -> dict[str, Unit]:
        """Some tools repeat an id. Its second unit is then `ID#2`."""
        seen, units = Counter[str](), {}
        for unit in self.units(data, path):
            seen[name := unit.id] += 1
            while name in units:
                name = f"{name}#{seen[unit.id]}"
            units[name] = unit
        if not units:
            raise RepassError("this file has no unit to translate. Is it the right one?", path)
        return units


def _exact_encoding(raw: bytes, path: PathLike) -> str:
    """An encoding that keeps any byte-order mark. An ASCII file has its declared one."""
    encoding = choose_encoding([raw], named_encoding_of(path))
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if raw[0] == 0xFF else "-be")
    if raw.isascii() and (found := _DECLARED.search(raw)):
        with suppress(LookupError):  # as for gettext's placeholder, CHARSET
            if "a".encode(declared := (found[1] or found[2]).decode()) == b"a":
                return declared
    return encoding


def _texts_for(names: Sequence[str], listing: Listing, original: PathLike) -> dict[str, str]:
    """By unit, in the file's order. A list without ids has a segment for each unit."""
    nbest = listing.nbest.in_words()
    texts = [nbest.texts[row] for row in best_rows(nbest, {}).tolist()]
    if not listing.keyed and len(texts) == len(names) and set(nbest.ids) != set(names):
        return dict(zip(names, texts, strict=True))
    by_id = dict(zip(nbest.ids, texts, strict=True))
    if not listing.keyed and not by_id.keys() <= set(names):
        cause = f"this has {len(names)} units, and the list {len(texts)} segments without ids."
        raise RepassError(f"{cause} Give a segment for each unit.", original)
    if lacking := sorted(by_id.keys() - set(names)):
        log.warning("%s has no unit %s, so its copy lacks them too.", original, some(lacking))
    return {name: by_id[name] for name in names if name in by_id}
