"""Choosing a file's format: the one that the user names, or the first that recognises it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from repass.data.files import PathLike, as_path, open_bytes, plain_suffix
from repass.data.formats.shared.ids import may_be_id
from repass.data.formats.shared.lookalikes import NUMPY, other_structure, refusal
from repass.data.formats.shared.part import Cuts, most
from repass.data.listing import Listing
from repass.data.subwords import Subwords
from repass.errors import RepassError, some
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find, installed
from repass.plugins.options import check_options, make, parameters, resolve
from repass.plugins.spec import parse_spec

PLAIN = ("kaldi", "text")  # these take almost anything, so they are tried last
LATTICES = ("kaldi-lattice", "fst", "slf", "plf", "cnet", "moses-graph", "ctc")

AUTO = "auto"
FOLDER = "folder"  # the format of a folder whose files are plain text, or differ in format

_GENERAL = ("subwords", "escapes", "expect", "speakers")
# A file with such a suffix is given to that format, which reads it or says what is wrong.
_NEVER_PLAIN = ("srt", "vtt", "nlp", "stm", "ctm", "rttm", "po", "fst", "slf", "plf", "csv", "tsv")
_BEYOND_DOUBT = 20  # lines with ids
_JUDGED = 100_000  # characters of a line
# What a file must have to be worth asking these formats about. It spares their imports.
_SIGNS = {
    r"\A\s*+[\[{]": (
        *("jsonl", "sockeye", "mlm-scoring", "espnet1", "hyporadise"),
        *("aws", "deepgram", "google", "azure", "azure-fast", "rev", "seglst", "assemblyai"),
        *("whisper-cpp", "transformers", "whisper"),
    ),
    r"->|WEBVTT": ("vtt", "srt"),
    r"\A\s*+(?i:token)": ("nlp",),
    r"SPEAKER|SPKR": ("rttm",),
    r"\A\s*+<": ("xliff", "tmx", "xml", "sgml"),
    r"msgid": ("po",),
    r"\|\|\|": ("marian", "joshua", "cdec", "nematus", "ctranslate2", "moses"),
    r"\t|fairseq_cli": ("fairseq", "opennmt"),
    r"\t|audio_filepath": ("nemo",),
    r"[0-9.,]\s++[-+.0-9]|;;|\*\s++\*": ("stm", "ctm"),
    r"(?m)^[ \t]*+[0-9]++[ \t]++[0-9]++[ \t]": ("kaldi-lattice", "fst"),
    r'"cnet"|align|\A\s*+\S++\s++[0-9.][-0-9.e]*+\s': ("cnet",),
    r"\A\s*+\S*-[0-9]": ("kaldi-nbest",),
    r"(?m)^[ \t]*+(?:[IJN]|NODES|VERSION)=[0-9]": ("slf",),
    r"\A\s*+\(": ("plf",),
    r" hyp=": ("moses-graph",),
    r"(?!)": ("espnet", "turns", "ctc"),  # only ever a folder, only written, and binary
}


Role = Literal["list", "references", "source"]


@dataclass(frozen=True)
class Reader:
    """A format, and what its file is read as. Without a `format`, that is yet to be detected."""

    name: str = ""
    format: Any = None
    role: Role = "list"
    options: Mapping[str, str] = field(default_factory=dict)  # the format's own, as given
    guessed: bool = False
    # What the user says of the texts, with any format. None leaves it to be guessed.
    subwords: Subwords | Literal["none"] | None = None
    escapes: bool | None = None
    expect: str | None = None  # the format that wins a doubt, as a bundle's own does
    speakers: Path | None = None  # an RTTM file, or a folder of them

    def read(self, lines: Sequence[str], path: PathLike) -> Listing:
        if not hasattr(self.format, "read"):
            raise RepassError(f"the format '{self.name}' is only written. Name another.", path)
        listing: Listing = getattr(self.format, f"read_{self.role}", self.format.read)(lines, path)
        return listing

    def cuts(self, lines: Sequence[str], path: PathLike) -> Cuts | None:
        return self.format.cuts(lines, path) if hasattr(self.format, "cuts") else None


def named(spec: str | None, locate: Callable[[str], Path] = Path) -> Reader:
    """From `NAME[,option=value]...`. The name `auto` leaves the format to be detected."""
    parsed = parse_spec("format", spec or AUTO)
    factory = Reader if parsed.use == AUTO else find("format", parsed.use, locate)
    own = () if factory is Reader else parameters(factory)
    general = {k: v for k, v in parsed.options.items() if k in _GENERAL and k not in own}
    options = {k: v for k, v in parsed.options.items() if k not in general}
    stated = check_options(Reader, general, f"format '{parsed.use}'", locate) if general else {}
    if factory is not Reader:
        format = resolve("format", parsed.use, options, locate).make()
        return Reader(parsed.use, format, options=options, **stated)
    if options:
        raise RepassError(f"'{AUTO}' takes only {some(_GENERAL)}. Name the format for others.")
    return Reader(guessed=True, **stated)


def for_file(given: Reader, sample: Sequence[str], path: PathLike) -> Reader:
    """The format that was named, or else the one that recognises the file's first lines."""
    if given.format:
        return given
    if (found := by_content_or_suffix(sample, path)) is None or found.name in PLAIN:
        found = (str(path) != "-" and sample and _by_path(path, sample)) or found
    if found is None:
        raise RepassError(refusal(other_structure(sample)), path)
    if given.expect and sample and _may_be(given.expect, found.name, sample):
        found = default_reader(given.expect)
    escapes = given.escapes if given.expect in (None, found.name) else None
    return replace(given, name=found.name, format=found.format, escapes=escapes)


def _may_be(expected: str, detected: str, sample: Sequence[str]) -> bool:
    """A few lines cannot show whether they have ids, so they are read as expected."""
    from repass.data.formats import kaldi, trn  # formats load only when met

    if expected == "text":
        return detected in ("kaldi", "trn") and len(sample) < _BEYOND_DOUBT
    if expected == "kaldi":
        return detected == "text" and most(sample, lambda x: may_be_id(kaldi.split_key(x)[0]))
    return expected == "trn" and detected in PLAIN and most(sample, trn.split_id)


def for_binary(given: Reader, path: PathLike) -> Reader | None:
    """The format for a NumPy file; None for any other file."""
    if given.name not in ("", "ctc"):
        return None
    with open_bytes(path) as stream:
        start = stream.read(len(NUMPY))
    if start != NUMPY and not (start[:2] == b"PK" and (given.name or plain_suffix(path) == ".npz")):
        return None
    return given if given.format else replace(given, name="ctc", format=make("format", "ctc"))


def for_folder(given: Reader, path: PathLike) -> Reader | None:
    """A format that is a folder; None for a folder with a file for each recording."""
    found = given if given.format else _by_path(path)
    if found is None or not hasattr(found.format, "read_path"):
        return None
    return replace(given, name=found.name, format=found.format)


def by_content_or_suffix(sample: Sequence[str], path: PathLike) -> Reader | None:
    """Kaldi text with a tab after each id is often named `.tsv`, and stays what it is."""
    found, suffix = by_content(sample), plain_suffix(path)[1:]
    name = found.name if found else None
    plain = name in (None, "text") or (name == "kaldi" and suffix != "tsv")
    fits = suffix in _NEVER_PLAIN or (suffix == "trn" and _may_be(suffix, name or "", sample))
    return default_reader(suffix) if sample and plain and fits else found


def by_content(sample: Sequence[str]) -> Reader | None:
    if not sample:
        return default_reader("text")
    return next((reader for reader in _readers(sample) if reader.format.recognizes(sample)), None)


def _by_path(path: PathLike, sample: Sequence[str] = ()) -> Reader | None:
    """For a folder, or a file that has companions."""
    able = (reader for reader in _readers(sample) if hasattr(reader.format, "recognizes_path"))
    return next((reader for reader in able if reader.format.recognizes_path(as_path(path))), None)


def _readers(sample: Sequence[str] = ()) -> Iterator[Reader]:
    """Each is imported only when its turn comes, and the lines have its sign."""
    text = "\n".join(line[:_JUDGED] for line in sample)
    signs = {name: sign for sign, names in _SIGNS.items() for name in names}
    has = cache(lambda sign: not text or re.search(sign, text) is not None)
    yield from (
        default_reader(n) for n in BUILT_IN["format"] if n not in PLAIN and has(signs.get(n, ""))
    )
    yield from map(default_reader, _from_other_packages())
    yield from map(default_reader, PLAIN)


@cache
def _from_other_packages() -> list[str]:
    return [name for name in installed("format") if name not in BUILT_IN["format"]]


@cache
def default_reader(name: str) -> Reader:
    """With no options."""
    return Reader(name, make("format", name))
