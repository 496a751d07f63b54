"""Choosing a file's format: the one that the user names, or the first that recognises it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from repass.data.files import PathLike, as_path, split_lines
from repass.data.listing import Listing
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import installed
from repass.plugins.options import make
from repass.plugins.spec import parse_spec, resolve_spec

PLAIN = ("kaldi", "text")  # these take almost anything, so they are tried last

_JUDGED = 100_000  # characters of a line
# What a file must have to be worth asking these formats about. It spares their imports.
_SIGNS = {
    r"\A\s*+[\[{]": (
        *("jsonl", "sockeye", "mlm-scoring", "espnet1", "hyporadise"),
        *("aws", "google", "azure", "whisper"),
    ),
    r"\A\s*+<": ("xml", "sgml"),
    r"\|\|\|": ("marian", "joshua", "cdec", "nematus", "ctranslate2", "moses"),
    r"\t|fairseq_cli": ("fairseq", "opennmt"),
    r"\t|audio_filepath": ("nemo",),
    r"[0-9.,]\s++[-+.0-9]|;;|\*\s++\*": ("stm", "ctm"),
    r"\A\s*+\S*-[0-9]": ("kaldi-nbest",),
    r"(?!)": ("espnet",),  # only ever a folder
}


@dataclass(frozen=True)
class Reader:
    name: str
    format: Any

    def read(self, text: str, path: PathLike) -> Listing:
        listing: Listing = self.format.read(split_lines(text), path)
        return replace(listing, format=self.name)


def named(spec: str, locate: Callable[[str], Path] = Path) -> Reader:
    """From `NAME[,option=value]...`."""
    parsed = parse_spec("format", spec)
    return Reader(parsed.use, resolve_spec("format", parsed, locate).make())


def by_content(sample: Sequence[str]) -> Reader | None:
    if not sample:
        return _reader("text")
    return next((reader for reader in _readers(sample) if reader.format.recognizes(sample)), None)


def by_path(path: PathLike, sample: Sequence[str] = ()) -> Reader | None:
    """For a folder, or a file that has companions."""
    able = (reader for reader in _readers(sample) if hasattr(reader.format, "recognizes_path"))
    return next((reader for reader in able if reader.format.recognizes_path(as_path(path))), None)


def _readers(sample: Sequence[str] = ()) -> Iterator[Reader]:
    """Each is imported only when its turn comes, and the lines have its sign."""
    text = "\n".join(line[:_JUDGED] for line in sample)
    signs = {name: sign for sign, names in _SIGNS.items() for name in names}
    has = cache(lambda sign: not text or re.search(sign, text) is not None)
    yield from (_reader(n) for n in BUILT_IN["format"] if n not in PLAIN and has(signs.get(n, "")))
    yield from map(_reader, _from_other_packages())
    yield from map(_reader, PLAIN)


@cache
def _from_other_packages() -> list[str]:
    return [name for name in installed("format") if name not in BUILT_IN["format"]]


@cache
def _reader(name: str) -> Reader:
    return Reader(name, make("format", name))
