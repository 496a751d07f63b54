"""Joining references and source to a list: by id where the file has ids, else line by line.

A file that is in the list's order is never held in memory.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise, repeat
from operator import eq
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import is_normalized

import numpy as np

from repass.data import detection
from repass.data.alignment import word_counts
from repass.data.files import PathLike, read_lines
from repass.data.form import has_escapes, unescape
from repass.data.formats.kaldi import split_key
from repass.data.formats.shared.documents import is_json_with
from repass.data.formats.shared.ids import could_be_ids, may_be_id, share_stem
from repass.data.formats.shared.lookalikes import other_structure
from repass.data.formats.trn import split_id
from repass.data.listing import Listing, is_numbered
from repass.data.matching import by_id, lacks_silence, names_of, respelt, with_silent_segments
from repass.data.nbest import SCORE
from repass.data.references import References, group, merged, rewritten, speaker_turns
from repass.data.streaming.cutting import Head, blocks_of, rereadable
from repass.data.streaming.disk import Spool
from repass.data.streaming.parts import parse
from repass.data.streaming.shards import ROWS, Shards
from repass.data.word_details import SPEAKERS
from repass.errors import RepassError, log, some

T = TypeVar("T")

_ACCENT_SAMPLE = 2000  # texts
_ID_OF: dict[str, Callable[[str], str]] = {
    "trn": lambda line: (split_id(line) or [""])[0],
    "kaldi": lambda line: split_key(line)[0],
}
_WMT = ("sgml", "xml")  # whose ids no plain text of the same set has
_LINKS_THE_END = ("marian", "fairseq", "opennmt")  # whose links may reach the source's </s>


def with_references(listing: Listing, path: PathLike, files: Sequence[PathLike]) -> Listing:
    return join_references(Shards.holding(listing, path), files).whole()


def with_source(listing: Listing, path: PathLike, file: PathLike) -> Listing:
    return join_source(Shards.holding(listing, path), file).whole()


def join_references(shards: Shards, files: Sequence[PathLike]) -> Shards:
    """Each file is text with one reference a segment, or in any format that holds references."""
    joined: list[Collection[Sequence[str]]] = []
    for file in files:
        count = shards.segments
        shards, references = _references(shards, rereadable(file))
        if joined and shards.segments != count:
            raise RepassError(f"its segments are not those of {files[0]}. Is one cut off?", file)
        joined.append(references)
        _check_accents(shards, references, file)
    every = _spooled(map(merged, zip(*joined, strict=True))) if len(joined) > 1 else joined[0]
    return shards.attach(every, lambda part, own: replace(part, references=own))


def _references(shards: Shards, file: PathLike) -> tuple[Shards, Collection[Sequence[str]]]:
    """The list may lose blank lines at its end, or gain segments that its format cannot show."""
    path, reader = shards.path, _reader(shards, file, "references")
    if reader.name == "stm":
        from repass.data.timed_references import join_turns  # formats load only when met

        listing, turns = join_turns(shards.whole(), path, read_lines(file), file)
        return Shards.holding(listing, path), turns
    other = parse(file, reader)
    references = Spool(_references_in(part, file) for part in other.parts())
    if shards.first.format == "text" and shards.segments > other.segments:
        shards = Shards.holding(without_surplus_blanks(shards.whole(), path, other.segments), path)
    complete = shards.first.nbest.lattices and shards.segments >= other.segments  # it stays on disk
    if lacks_silence(shards.first) and not complete:
        shards = Shards.holding(with_silent_segments(shards.whole(), path, [*other.ids]), path)
    if _of_recordings(shards, other):
        from repass.data.recut_references import by_recording

        if fitted := by_recording(shards.whole(), path, other.whole(), [*references], file):
            return shards, fitted
    joined = _in_list_order(shards, other, references)
    if _undoes_escapes(shards, other):
        joined = _spooled(rewritten(own, unescape) for own in joined)
    return shards, joined


def _of_recordings(shards: Shards, other: Shards) -> bool:
    """Whether both name recordings; or one does, and their segments are not as many."""
    named = ["recording" in (each.first.nbest.context or [{}])[0] for each in (shards, other)]
    return all(named) or (any(named) and shards.segments != other.segments)


def _references_in(other: Listing, file: PathLike) -> References:
    if other.references is not None:
        return [own if not isinstance(own, list) else tuple(own) for own in other.references]
    if other.format == "jsonl":
        raise RepassError('this list has no "ref" keys. Give a file of references.', file)
    if other.nbest.sizes.max() > 1 or SCORE in other.nbest.features:
        cause = f"these are hypotheses ({other.format}) with no references."
        raise RepassError(f"{cause} Give a file of references.", file)
    rows = zip(other.nbest.texts, other.nbest.details or repeat({}), strict=False)
    return [
        group([(text,)], turns=speaker_turns(text, own)) if SPEAKERS in own else (text,)
        for text, own in rows
    ]


def join_source(shards: Shards, file: PathLike) -> Shards:
    other = parse(file := rereadable(file), _reader(shards, file, "source"))
    source = _in_list_order(shards, other, Spool(_source_in(p, file) for p in other.parts()))
    if _undoes_escapes(shards, other):
        source = _spooled(map(unescape, source))
    return shards.attach(source, lambda part, own: _with_source(part, shards.path, own, file))


def _source_in(other: Listing, file: PathLike) -> Sequence[str]:
    nbest = other.nbest
    if nbest.source is None and other.format not in (*detection.PLAIN, "trn", "csv", "tsv"):
        raise RepassError(f"this file ({other.format}) holds no source text. Give that.", file)
    return nbest.source or [nbest.texts[row] for row in nbest.offsets[:-1].tolist()]


def _with_source(listing: Listing, path: PathLike, source: list[str], file: PathLike) -> Listing:
    nbest = listing.nbest
    if (links := nbest.links) is not None:
        lengths = word_counts(source)[nbest.segment_of]
        to_the_end = listing.format in _LINKS_THE_END
        if (row := links.first_out_of_range(0, lengths + to_the_end)) is not None:
            raise RepassError(
                f"{lengths[row]} words, but {path} has a link past them. "
                "Give the source as the decoder saw it, segmented in the same way.",
                file,
                listing.start + int(nbest.segment_of[row]) + 1,
            )
        if to_the_end:
            nbest = replace(nbest, links=links.within(0, lengths))
    return replace(listing, nbest=replace(nbest, source=source))


def _spooled(values: Iterator[T]) -> Spool[T]:
    return Spool(iter(lambda: [*islice(values, ROWS)], []))


def _reader(shards: Shards, file: PathLike, role: detection.Role) -> detection.Reader:
    """The format of a file of references or source. The list's ids help to find its ids."""
    if Path(file).is_dir():
        return detection.Reader(role=role, guessed=True)
    sample = Head.of(blocks_of(file), file).sample
    found = detection.by_content_or_suffix(sample, file)
    name = detected = found.name if found else None
    if detected in (None, "trn", *detection.PLAIN):
        name = next((n for n in _ID_OF if _has_ids(shards, file, sample, n, detected)), "text")
    advice = "Give plain text, or Kaldi text (an id, then words)."
    if detected in detection.LATTICES and not is_json_with(sample, "transcription"):
        raise RepassError(f"this looks like a lattice ({detected}). {advice}", file)
    if detected is None and name != "trn":
        raise RepassError(f"this looks like {other_structure(sample)}. {advice}", file)
    return replace(detection.default_reader(name), role=role, guessed=not _is_named(shards))


def _is_named(shards: Shards) -> bool:
    """Whether the segments have ids of their own, or their recordings' names."""
    return shards.keyed or names_of(shards.first) != shards.first.nbest.ids


def _has_ids(
    shards: Shards, file: PathLike, sample: Sequence[str], format: str, detected: str | None
) -> bool:
    """Whether the sample has ids where Kaldi text, or TRN, has them."""
    first, words = shards.first, [*map(_ID_OF[format], sample)]
    keys, sure = set(words), detected == format and (len(sample) > 1 or format == "trn")
    if _is_named(shards):
        tracks = (
            f"{own.get('recording')}-{own.get('channel')}" for own in first.nbest.context or ()
        )
        known = keys.intersection(chain(shards.ids, names_of(first), tracks))
        most_known = len(known) * 2 > min(len(sample), shards.segments)
        return sure or most_known or share_stem(words, first.nbest.ids[: len(words)])
    if first.format != "text":
        # A sentence may well start with a number, so positions count as ids only if all do.
        return sure or 1 < len(keys.intersection(shards.ids)) == len(sample)
    own = [*map(_ID_OF[format], first.nbest.texts)]
    if len(shared := {*filter(may_be_id, keys)}.intersection(own)) * 2 < len(sample):
        return sure
    if first.guessed and (sure or could_be_ids(words, own)):
        raise RepassError(
            f"both this file and {file} have {some(sorted(shared), 3)} where ids would stand. "
            f"Say whether they are ids (--from {format}) or words (--from text).",
            shards.path,
        )
    return False


def _in_list_order(shards: Shards, other: Shards, values: Collection[T]) -> Collection[T]:
    """`values` has an entry for each segment of the other file."""
    path, file, format = shards.path, other.path, other.first.format
    if format == "text":
        return _by_position(shards, values, file, "lines")
    if shards.segments == other.segments and all(map(eq, shards.ids, other.ids)):
        return values
    ids, theirs = [*shards.ids], dict(zip(other.ids, values, strict=True))
    if other.keyed and names_of(shards.first) != shards.first.nbest.ids:
        names = names_of(shards.whole())
        if set(names) <= respelt(theirs, names).keys():
            return by_id(theirs, file, names, path)
    if set(ids) == theirs.keys() or (shards.keyed and other.keyed):
        return by_id(theirs, file, ids, path)
    if all(map(is_numbered, theirs)):
        values = [theirs[name] for name in sorted(theirs, key=int)]
    elif format not in _WMT:
        message = "%s has ids but %s has none, so they are joined in order. If their orders differ,"
        log.warning(
            f"{message} give a file with ids, such as a run's output/test.jsonl.", file, path
        )
    return _by_position(shards, values, file, "segments")


def _by_position(
    shards: Shards, values: Collection[Any], file: PathLike, units: str
) -> Collection[Any]:
    path, ids, listing = shards.path, shards.ids, shards.first
    if len(values) != len(ids):
        lines = ("".join(value) for value in values)
        blanks = [number for number, line in enumerate(lines, 1) if not line.strip()]
        if _only_blanks_past(len(ids), len(values), blanks, file):
            return _by_position(shards, _spooled(islice(values, len(ids))), file, units)
        advice = "Is one of them cut off, or of another set?"
        if len(values) > len(ids) and blanks:
            advice = f"Line {blanks[0]} is blank: should it go?"
        elif len(values) < len(ids) and {*islice(ids, len(ids) - len(values))} <= {*listing.absent}:
            advice = "Its ids should start at 0."
        elif "recording" in (listing.nbest.context or [{}])[0]:
            advice = "Give a line for each recording, or a folder with a file for each."
        cause = f"{len(values)} {units}, but {path} has {len(ids)} segments. {advice}"
        raise RepassError(cause, file)
    numbers = shards.keyed and all(map(is_numbered, ids))
    if numbers and any(a > b for a, b in pairwise(map(int, ids))):
        message = "%s: the ids are out of order; the lines of %s are taken to be in that order too."
        log.warning(message, path, file)
    elif len(ids) > 1 and Path(path).is_dir():
        log.warning("%s has no ids, so it is taken to be in the order %s.", file, some(ids, 3))
    return values


def _only_blanks_past(count: int, lines: int, blanks: Sequence[int], file: PathLike) -> bool:
    """Only blank lines at the very end may go, since any other would shift the rest."""
    if surplus := 0 < lines - count == sum(number > count for number in blanks):
        log.warning("%s: ignored %d blank lines at the end.", file, lines - count)
    return surplus


def drop_surplus_blanks(lines: Sequence[str], count: int, file: PathLike) -> Sequence[str]:
    blanks = [number for number, line in enumerate(lines[count:], count + 1) if not line.strip()]
    return lines[:count] if _only_blanks_past(count, len(lines), blanks, file) else lines


def without_surplus_blanks(listing: Listing, path: PathLike, count: int) -> Listing:
    if listing.format != "text" or count == 0:
        return listing
    kept = len(drop_surplus_blanks(listing.nbest.texts, count, path))
    return replace(listing, nbest=listing.nbest.take(np.arange(kept)))


def _undoes_escapes(shards: Shards, other: Shards) -> bool:
    """Whether the other file has Moses' escapes where the list has plain characters."""

    def texts(list: Shards) -> Iterator[str]:
        return (text for part in list.parts() for text in part.nbest.texts)

    if not other.first.nbest.form.escaped or other.first.format in _WMT:
        return False
    if shards.first.unescaped:
        return True
    if not any(" &apos;" in text for text in texts(other)) or any(map(has_escapes, texts(shards))):
        return False
    log.warning(
        "%s: undid Moses' escapes, such as &apos;, as %s has none.", other.path, shards.path
    )
    return True


def _check_accents(shards: Shards, references: Collection[Sequence[str]], file: PathLike) -> None:
    """An é may be one character or two, which look alike but never match."""
    theirs = (own[0] for own in islice(references, _ACCENT_SAMPLE))
    sides = "\n".join(shards.first.nbest.texts[:_ACCENT_SAMPLE]), "\n".join(theirs)
    forms = [(is_normalized("NFC", side), is_normalized("NFD", side)) for side in sides]
    if set(forms) == {(True, False), (False, True)}:
        message = (
            "%s and %s write accents differently (NFC and NFD), so such words never match. "
            "Save both in one form, or give the metric normalize=basic."
        )
        log.warning(message, shards.path, file)
