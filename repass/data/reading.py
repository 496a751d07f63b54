"""Opening a list in any format, with its references and source, and writing one."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from repass.data import detection
from repass.data.files import (
    PathLike,
    as_path,
    as_text,
    check_writable,
    first_lines,
    plain_suffix,
    read_data,
    write_lines,
)
from repass.data.formats.shared.lookalikes import other_structure, refusal
from repass.data.joining import with_references, with_source
from repass.data.listing import Listing
from repass.data.oddities import Oddities
from repass.errors import RepassError, log, some

LARGE = 32 << 20  # bytes; a smaller list is read before compiled code would have loaded

_END_IN_A_NUMBER = ("moses", "marian", "joshua", "cdec", "nematus", "fairseq", "nemo", "opennmt")
_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".ndjson": "jsonl",
    ".nbest": "moses",
    ".txt": "text",
} | {f".{name}": name for name in ("trn", "ctm", "tsv", "csv")}
# Suffixes that promise a format which is not written.
_NOT_WRITTEN = re.compile(
    r"\.(srt|vtt|ass|ssa|sbv|ttml|dfxp|stl|textgrid|eaf|stm|rttm|nlp"  # subtitles and transcripts
    r"|xlf|xliff|sdlxliff|mqxliff|tmx|pot?|mo|resx|strings|xml|sgml?|html?|ya?ml|toml"
    r"|slf|lat|plf|fst|cnet|ark|npy|npz|parquet|arrow|pkl|xlsx?|ods|docx?|odt|rtf|pdf|zip|zst)"
)


def read_listing(
    path: PathLike,
    format: str | None = None,
    *,
    references: Sequence[PathLike] = (),
    source: PathLike | None = None,
    locate: Callable[[str], Path] = Path,
) -> Listing:
    """Read a list; `-` is standard input. Reference and source files replace the list's own.

    `format` may have options, as in `csv,text=output`, and `locate` finds a file that they name.
    """
    check_one_standard_input(path, *references, source)
    reader = detection.named(format, locate) if format else None
    listing = _read_folder(path, reader) if is_folder(path) else _read_file(path, reader)
    Oddities().add(listing).warn(path)
    if references:
        listing = with_references(listing, path, references)
    return listing if source is None else with_source(listing, path, source)


def check_one_standard_input(*paths: PathLike | None) -> None:
    if [*map(str, paths)].count("-") > 1:
        raise RepassError("standard input can stand for only one file.")


def output_format(path: PathLike, format: str | None = None, otherwise: str = "jsonl") -> str:
    """Check an output before any work. Its format defaults to its suffix's, if that names one."""
    check_writable(path)
    suffix, written = plain_suffix(path), some(_BY_SUFFIX, 20)
    if not format and _NOT_WRITTEN.fullmatch(suffix):
        cause = f"repass cannot write {suffix} files. Use one of the suffixes {written},"
        raise RepassError(f"{cause} or name a format with --to.", path)
    format = format or _BY_SUFFIX.get(suffix, otherwise)
    if not hasattr(detection.named(format).format, "write"):
        known = some(dict.fromkeys([*_BY_SUFFIX.values(), "kaldi"]), 20)
        raise RepassError(f"the format '{format}' is only read. These are written: {known}.")
    return format


def write_listing(listing: Listing, path: PathLike, format: str) -> None:
    write_lines(path, detection.named(format).format.write(listing))


def is_folder(path: PathLike) -> bool:
    return str(path) != "-" and Path(path).is_dir()


def _read_folder(path: PathLike, reader: detection.Reader | None) -> Listing:
    reader = reader or detection.by_path(path)
    if reader is None or not hasattr(reader.format, "read_path"):
        cause = "this is a folder, but not ESPnet's, Kaldi's or one of a recogniser's JSON files."
        raise RepassError(f"{cause} Name a file in it.", path)
    listing: Listing = reader.format.read_path(as_path(path))
    return replace(listing, format=reader.name)


def _read_file(path: PathLike, reader: detection.Reader | None) -> Listing:
    data = read_data(path)
    large = len(data) >= (LARGE // 8 if "numba" in sys.modules else LARGE)
    if large and (listing := _read_large(data, path, reader)):
        return listing
    text = as_text(data, path)
    del data
    sample = first_lines(text)
    reader = reader or detect(sample, path)
    if not (text if reader.name == "text" else sample):
        raise RepassError("the file is empty. Did the step that writes it fail?", path)
    if not text.endswith("\n"):
        warn_of_no_line_end(reader, path)
    return reader.read(text, path)


def detect(sample: Sequence[str], path: PathLike) -> detection.Reader:
    if (reader := detection.by_content(sample)) is None or reader.name in detection.PLAIN:
        reader = (str(path) != "-" and sample and detection.by_path(path, sample)) or reader
    if reader is None:
        raise RepassError(refusal(other_structure(sample)), path)
    return reader


def warn_of_no_line_end(reader: detection.Reader, path: PathLike) -> None:
    if reader.name in _END_IN_A_NUMBER:
        log.warning("%s: the last line has no line end. Check that the file is whole.", path)


def _read_large(data: bytes, path: PathLike, reader: detection.Reader | None) -> Listing | None:
    """Some formats can spare the decoding of all that is not text."""
    sample = first_lines(data[: data.rfind(b"\n", 0, 1 << 18) + 1].decode(errors="replace"))
    sample = [line.removesuffix("\r") for line in sample]
    reader = reader or detection.by_content(sample)
    if not (sample and reader and hasattr(reader.format, "read_large")):
        return None
    listing: Listing | None = reader.format.read_large(data, sample, path)
    return listing and replace(listing, format=reader.name)
