"""Reading a decoder's input as a list: lines of text, or the names of recordings."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from repass.data.files import matching, read_lines
from repass.data.formats.jsonl import JsonLines
from repass.data.formats.kaldi import by_key
from repass.data.formats.moses import Moses
from repass.data.listing import Listing
from repass.data.nbest import NBest
from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.data.streaming.cutting import rereadable
from repass.decoders.base import AUDIO
from repass.errors import RepassError, log, some

_MEDIA = (
    "3gp aac ac3 aif aiff amr ape asf au avi caf flac flv m2ts m4a m4b m4v mka mkv mov mp2 mp3 mp4 "
    "mpeg mpg mts mxf oga ogg ogv opus sph ts w64 wav webm wma wmv wv"
)


def read_text_input(path: Path, format: str | None = None) -> Listing:
    """Plain text unless it is clearly a list: a first word such as COVID-19 is no id here."""
    given = rereadable(path)
    listing = read_listing(given, format or "text,subwords=none")
    sample = [line for line in listing.nbest.texts[:200] if line.strip()]
    for name, reader in (("jsonl", JsonLines()), ("moses", Moses())) if format is None else ():
        if sample and reader.recognizes(sample):
            listing = read_listing(given, name)
            break
    # Decoders' lists come without Moses' escapes, so the references must lose theirs too.
    nbest = listing.nbest
    nbest = replace(nbest, source=nbest.source or best_texts(nbest))
    return replace(listing, nbest=nbest, unescaped=True)


def read_audio_input(paths: Sequence[Path]) -> Listing:
    """A segment with no text for each recording. `paths`: files, folders, patterns or a wav.scp."""
    if len(paths) == 1 and ".scp" in paths[0].suffixes[-2:]:
        recordings = _read_scp(paths[0])
    else:
        recordings = _named([file for path in paths for file in _files(path)])
    nbest = NBest.from_lists([[""]] * len(recordings))
    context = [{AUDIO: str(file), "recording": name} for name, file in recordings.items()]
    return Listing(replace(nbest, ids=list(recordings), context=context), format=AUDIO)


def _files(pattern: Path) -> list[Path]:
    if pattern.is_dir():
        every = sorted(f for f in pattern.iterdir() if f.is_file() and not f.name.startswith("."))
        files = [file for file in every if file.suffix[1:].lower() in _MEDIA.split()]
        if others := [file.name for file in every if file not in files]:
            log.info(
                "%s: left out %s, which have no suffix of audio or video.", pattern, some(others)
            )
    else:
        files = [file for file in matching(pattern) if file.is_file()]
    if not files:
        raise RepassError("no such audio file. Check the path or pattern.", pattern)
    return files


def _named(files: Sequence[Path]) -> dict[str, Path]:
    """Each by its name without the suffix; with its folders too, if names alone would clash."""
    top = os.path.commonpath([file.absolute().parent for file in files])
    longer = [file.absolute().relative_to(top).with_suffix("").as_posix() for file in files]
    for names in ([file.stem for file in files], longer):
        ids = [re.sub(r"\s", "_", name) for name in names]
        if len(set(ids)) == len(ids):
            return dict(zip(ids, files, strict=True))
    twice = next(name for name in ids if ids.count(name) > 1)
    raise RepassError(f"two recordings would have the id '{twice}'. Leave one out, or rename it.")


def _read_scp(path: Path) -> dict[str, Path]:
    lines, recordings = read_lines(path), {}
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(" \t")]
    for number, (key, name) in zip(numbers, by_key(lines, path).items(), strict=True):
        if name.endswith("|"):
            cause = f"'{key}' is a command, and repass runs none from this file."
            raise RepassError(f"{cause} Write the audio to files, and list those.", path, number)
        # Kaldi's paths are relative to where it runs.
        found = [file for file in (path.parent / name, Path(name)) if os.path.isfile(file)]  # noqa: PTH113
        if not found:
            raise RepassError(
                f"no audio file '{name}'. A line is an id, then a path.", path, number
            )
        recordings[key] = found[0]
    if not recordings:
        raise RepassError("the file is empty. It needs an id and a path on each line.", path)
    return recordings
