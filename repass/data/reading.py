"""Opening a list in any format, with its references and source, and writing one."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from repass.data import detection
from repass.data.files import (
    PathLike,
    check_writable,
    is_stream,
    plain_suffix,
    write_bytes,
    write_lines,
)
from repass.data.joining import join_references, join_source
from repass.data.judged import split_tables, with_scores
from repass.data.listing import Listing
from repass.data.nbest import reordered
from repass.data.streaming.parts import parse
from repass.data.streaming.shards import Shards
from repass.errors import RepassError, some

_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".ndjson": "jsonl",
    ".nbest": "moses",
    ".txt": "text",
    ".xlf": "xliff",
    **{f".{name}": name for name in ("trn", "ctm", "tsv", "csv", "srt", "vtt", "seglst")},
    **{f".{name}": name for name in ("xliff", "tmx", "po", "cnet")},
}
# Suffixes that promise a format which is not written.
_NOT_WRITTEN = re.compile(
    r"\.(ass|ssa|sbv|ttml|dfxp|stl|textgrid|eaf|stm|rttm|nlp"  # subtitles and transcripts
    r"|sdlxliff|mqxliff|pot|mo|resx|strings|xml|sgml?|html?|ya?ml|toml"
    r"|slf|lat|plf|fst|ark|npy|npz|parquet|arrow|pkl|xlsx?|ods|docx?|odt|rtf|pdf|zip|zst)"
)
_NOT_IN_NAMES = re.compile(r'[\0-\x1f/\\:*?"<>|]|^\.|^$')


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
    shards = read_joined(path, detection.named(format, locate), references, source, cut=False)
    return shards.whole().with_line_ids()


def read_joined(
    path: PathLike,
    reader: detection.Reader,
    references: Sequence[PathLike],
    source: PathLike | None,
    *,
    cut: bool,
) -> Shards:
    """The one way in. With `cut`, a long list waits on disk, in parts."""
    check_one_standard_input(path, *references, source)
    shards = parse(path, reader, cut=cut)
    references, tables = split_tables(references)
    shards = join_references(shards, references) if references else shards
    if tables:
        shards = Shards.holding(with_scores({"": shards.whole()}, {"": path}, tables)[""], path)
    return shards if source is None else join_source(shards, source)


def check_one_standard_input(*paths: PathLike | None) -> None:
    if [*map(str, paths)].count("-") > 1:
        raise RepassError("standard input can stand for only one file.")


def output_format(
    path: PathLike,
    format: str | None = None,
    otherwise: str = "jsonl",
    first_input: PathLike | None = None,
) -> str:
    """Check an output before any work. Its format defaults to its suffix's, if that names one."""
    check_writable(Path(path, "any") if format and is_folder_output(path, format) else path)
    suffix, written = plain_suffix(path), some(_BY_SUFFIX, 20)
    suffix = ".seglst" if ".seglst.json" in Path(path).name else suffix
    if not format and _NOT_WRITTEN.fullmatch(suffix):
        cause = f"repass cannot write {suffix} files. Use one of the suffixes {written},"
        raise RepassError(f"{cause} or name a format with --to.", path)
    format = format or _BY_SUFFIX.get(suffix, otherwise)
    writer = detection.named(format)
    if writer.subwords or writer.escapes is not None:
        raise RepassError("'subwords' and 'escapes' describe an input. Give them with --from.")
    if hasattr(writer.format, "original"):
        writer.format.original(first_input, path)
    elif not hasattr(writer.format, "write"):
        known = some(dict.fromkeys([*_BY_SUFFIX.values(), "kaldi", "turns"]), 20)
        raise RepassError(f"the format '{format}' is only read. These are written: {known}.")
    return format


def is_folder_output(path: PathLike, format: str) -> bool:
    """A format with a `suffix` writes a file for each recording, unless the path names a file."""
    if is_stream(path) or not hasattr(detection.named(format).format, "suffix"):
        return False
    return Path(path).is_dir() or not (Path(path).exists() or plain_suffix(path) in _BY_SUFFIX)


def write_listing(
    listing: Listing, path: PathLike, format: str, first_input: PathLike | None = None
) -> None:
    """A localisation file is written as a copy of `first_input`, with the list's texts."""
    writer = detection.named(format).format
    if hasattr(writer, "original"):
        if listing.format == format and listing.spec:  # with the options that it was read by
            writer = detection.named(listing.spec).format
        filled = writer.filled(listing, writer.original(first_input, path))
        with write_bytes(path) as stream:
            stream.write(filled)
        return None
    if not is_folder_output(path, format):
        return write_lines(path, writer.write(listing))
    from repass.data.recordings import all_tracks  # only recordings need it

    files: dict[str, tuple[str, list[str]]] = {}  # all are made before one is written
    for recording, tracks in all_tracks(listing.nbest).items():
        name = _NOT_IN_NAMES.sub("_", recording) + writer.suffix
        if name.lower() in files:
            cause = f"two recordings would be written to {name}. Rename '{recording}'."
            raise RepassError(cause, path)
        own = Listing(reordered(listing.nbest, sorted(at for t in tracks.values() for at in t)))
        files[name.lower()] = name, [*writer.write(own)]
    for name, lines in files.values():
        write_lines(Path(path, name), lines)
