"""A folder with a file for each recording, in any mix of formats."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from repass.data import detection
from repass.data.concatenation import concatenated
from repass.data.detection import FOLDER, Reader, Role
from repass.data.files import first_lines, plain_suffix, read_text, split_lines
from repass.data.formats.azure import is_numbered_by_job, is_report
from repass.data.formats.rttm import with_speakers
from repass.data.formats.shared.documents import records
from repass.data.formats.shared.recordings import Recordings, recording_name, segment_ids
from repass.data.formats.text import one_each
from repass.data.language import Language
from repass.data.listing import Listing
from repass.errors import RepassError, log, some

# Of a recording's files the first in this order is read, as it holds the most.
_SUFFIXES = (".json", ".jsonl", ".seglst", ".nlp", ".ctm", ".stm", ".vtt", ".srt", ".txt", ".rttm")
_NO_TRANSCRIPT = re.compile(
    r"(?i)\..*|(readme|licen[cs]e|thumbs|desktop)(\.(txt|md|db|ini))?"
    r"|.*\.(wav|mp[34]|flac|m4a|aac|ogg|opus|webm|mkv|mov|log|md)"
)


def read_folder(folder: Path, given: Reader) -> tuple[Reader, Listing]:
    """The files' format, and the recordings, in order of their names."""
    files, speakers = _files(folder, given)
    readers: dict[Path, Reader] = {}
    listings: dict[Path, Listing] = {}
    unclear: list[tuple[Path, str]] = []
    for file in files:
        text = read_text(file)
        if file.name.startswith("report.json") and any(map(is_report, records([text], file))):
            continue
        if reader := _reader(file, first_lines(text), given):
            reader = replace(reader, role=given.role)
            readers[file], listings[file] = reader, _read(file, text, reader)
        else:
            unclear.append((file, text))
    for file, text in unclear:  # as of silence, which says little about its format
        alike = [own for other, own in readers.items() if plain_suffix(other) == plain_suffix(file)]
        reader = alike[0] if alike else detection.for_file(given, first_lines(text), file)
        readers[file], listings[file] = reader, _read(file, text, reader)
    if not listings:
        cause = (
            f"this is a folder, but not ESPnet's, Kaldi's or one of files {some(_SUFFIXES, 20)}."
        )
        raise RepassError(f"{cause} Name a file in it.", folder)
    for file, rttm in speakers.items():
        turns = _read(rttm, read_text(rttm), detection.default_reader("rttm"))
        listings[file] = with_speakers(listings[file], file, replace(turns, format="rttm"), rttm)
    formats = Counter(readers[file].name for file in listings if any(listings[file].nbest.texts))
    whole = _joined([listings[file] for file in files if file in listings], folder, given.role)
    if len(formats) > 1:
        counts = some((f"{count} {name}" for name, count in formats.items()), 20)
        log.info("%s: its files differ in format: %s.", folder, counts)
        return replace(given, name=FOLDER), replace(whole, notes=[f"files: {counts}", *whole.notes])
    reader = next(own for own in readers.values() if not formats or own.name in formats)
    name = FOLDER if reader.name == "text" else reader.name  # whose lines would have no ids
    return replace(given, name=name, format=reader.format), whole


def _files(folder: Path, given: Reader) -> tuple[list[Path], dict[Path, Path]]:
    """Each recording's best file, and for some of those an RTTM file."""
    every = [f for f in folder.iterdir() if f.is_file() and not _NO_TRANSCRIPT.fullmatch(f.name)]
    order = sorted(_SUFFIXES, key=lambda suffix: suffix != _suffix_of(given.name))
    groups: dict[str, list[Path]] = {}
    for file in sorted(f for f in every if plain_suffix(f) in order):
        groups.setdefault(recording_name(file), []).append(file)
    files, speakers = [], {}
    for name, own in sorted(groups.items()):
        best, *others = sorted(own, key=lambda file: order.index(plain_suffix(file)))
        if others and plain_suffix(others[0]) == plain_suffix(best):
            cause = f"both {best.name} and {others[0].name} are of the recording '{name}'."
            raise RepassError(f"{cause} Move one away.", folder)
        files.append(best)
        if others and plain_suffix(others[-1]) == ".rttm":
            speakers[best] = others[-1]
    if not all(plain_suffix(file) == ".rttm" for file in files):
        files = [file for file in files if plain_suffix(file) != ".rttm"]
    read = {*map(recording_name, files)}
    if files and (left := [f.name for f in every if {f.stem, recording_name(f)}.isdisjoint(read)]):
        log.warning("%s: left out %s: not in a transcript's format.", folder, some(sorted(left)))
    return files, speakers


def _suffix_of(format: str) -> str:
    return ".txt" if format == "text" else f".{format}"


def _reader(file: Path, sample: Sequence[str], given: Reader) -> Reader | None:
    """A line of prose may look like a table's row, or start with what looks like an id."""
    if given.format:
        return given
    found = detection.by_content(sample)
    if found and (isinstance(found.format, Recordings) or found.name in ("ctm", "jsonl")):
        return found
    suffix = plain_suffix(file)
    if suffix == ".txt" and found:
        return detection.default_reader("text")
    return None if "json" in suffix or suffix == ".txt" else detection.default_reader(suffix[1:])


def _read(file: Path, text: str, reader: Reader) -> Listing:
    """A file's name is that of its recording, unless it holds several."""
    name, lines = recording_name(file), split_lines(text)
    if not text.strip():
        if "json" in plain_suffix(file):
            raise RepassError("the file is empty. Did the step that writes it fail?", file)
        log.warning("%s is empty, and counts as silence.", file)
    if reader.name == "text" or not text.strip():
        listing = one_each([name], [Language().join(map(str.strip, lines))])
    else:
        listing = reader.read(lines, file)
    contexts = listing.nbest.context or [{}] * len(listing.nbest)
    names = [str(own.get("recording", name)) for own in contexts]
    if len(set(names)) == 1 and not is_numbered_by_job(name):
        names = [name] * len(names)
    places: dict[str, list[int]] = {}
    for at, recording in enumerate(names):
        places.setdefault(recording, []).append(at)
    ids, pieces = names.copy(), getattr(reader.format, "by", None) == "piece"
    for recording, own in places.items():
        channels = [contexts[at].get("channel") for at in own]
        for at, key in zip(own, segment_ids(recording, channels, pieces), strict=True):
            ids[at] = key
    contexts = [{**own, "recording": each} for own, each in zip(contexts, names, strict=True)]
    return replace(listing, nbest=replace(listing.nbest, ids=ids, context=contexts))


def _joined(listings: Sequence[Listing], folder: Path, role: Role) -> Listing:
    """A column stays if every file has it, but for those of silence."""
    parts = [listing.nbest for listing in listings]
    worded = [part.features for part in parts if any(part.texts)]
    names = [name for name in next(iter(worded), {}) if all(name in own for own in worded)]
    nbest = concatenated(
        [
            replace(
                part, features={n: part.features.get(n, np.zeros(len(part.texts))) for n in names}
            )
            for part in parts
        ]
    )
    if twice := [name for name, count in Counter(nbest.ids).items() if count > 1]:
        raise RepassError(f"several files have '{twice[0]}'. Were two runs joined?", folder)
    references = None
    lacking = [own.nbest.ids[0] for own in listings if not own.references]
    if role == "list" and 0 < len(lacking) < len(listings):
        log.warning("%s: no reference for %s, so none of its own is used.", folder, some(lacking))
    elif len(lacking) < len(listings):  # in a folder of references, a file's text is its reference
        each = (own.references or [*zip(own.nbest.texts, strict=True)] for own in listings)
        references = [segment for own in each for segment in own]
    notes = dict.fromkeys(note for listing in listings for note in listing.notes)
    return Listing(nbest, references, notes=[*notes])
