"""A folder of lattices or of CTC frames, read a file at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from repass.data import detection
from repass.data.detection import LATTICES, Reader
from repass.data.files import COMPRESSED, plain_suffix, read_text, split_lines
from repass.data.formats.shared.lattices import SUFFIXES, file_id
from repass.data.listing import Listing
from repass.data.streaming.cutting import Head, blocks_of
from repass.errors import RepassError, log, some

_BESIDE = re.compile(r"(?i)\..*|(readme|words|vocab|tokens|labels|alphabet)\b.*")
_KALDI_JOB = re.compile(rf"lat\.\d+(\.txt)?{COMPRESSED}")


def lattice_files(folder: Path, given: Reader) -> tuple[Reader, list[Path]] | None:
    """None if the folder holds something else. The first file's format is that of all."""
    if given.role != "list" or (given.format and given.name not in LATTICES):
        return None
    every = sorted(f for f in folder.iterdir() if f.is_file() and not _BESIDE.fullmatch(f.name))
    known = [f for f in every if plain_suffix(f) in SUFFIXES or _KALDI_JOB.fullmatch(f.name)]
    files = known or [file for file in every if given.format or plain_suffix(file) == ".txt"]
    if not files:
        return None
    if not (reader := detection.for_binary(given, files[0])):
        sample = Head.of(blocks_of(files[0]), files[0]).sample
        found = given if given.format else detection.by_content(sample)
        if not (found and found.name in LATTICES):
            return None
        reader = replace(given, name=found.name, format=found.format)
    if left := sorted(file.name for file in {*every} - {*files}):
        log.warning("%s: left out %s: not named as a lattice is.", folder, some(left))
    return reader, files


def read_each(files: list[Path], reader: Reader) -> Iterator[Listing]:
    """A file's name is the id of its lattice, unless it is an archive."""
    file_of: dict[str, Path] = {}
    for file in files:
        if hasattr(reader.format, "read_binary"):
            listing = reader.format.read_binary(file)
        else:
            listing = reader.read(split_lines(read_text(file)), file)
        if len(listing.nbest) == 1 and reader.name not in ("kaldi-lattice", "ctc"):
            listing = replace(listing, nbest=replace(listing.nbest, ids=[file_id(file)]))
        listing = replace(listing, references=None, start=len(file_of))
        for name in listing.nbest.ids:
            if (other := file_of.setdefault(name, file)) != file:
                raise RepassError(f"{other.name} has the id '{name}' too. Move one away.", file)
        yield listing
