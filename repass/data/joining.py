"""Joining references and source to a list: by id where the file has ids, else line by line."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from unicodedata import is_normalized

import numpy as np

from repass.data import detection
from repass.data.alignment import word_counts
from repass.data.files import PathLike, first_lines, read_text, split_lines
from repass.data.form import has_escapes, unescape
from repass.data.formats.kaldi import KaldiText, by_key, split_key
from repass.data.formats.shared.lookalikes import other_structure
from repass.data.formats.trn import split_id
from repass.data.listing import Listing, is_numbered
from repass.data.matching import by_id, names_of, respelt, with_silent_segments
from repass.data.nbest import SCORE
from repass.data.references import References, merged, rewritten
from repass.errors import RepassError, log, some

T = TypeVar("T")

ACCENT_SAMPLE = 2000  # texts
_IN_ORDER = (
    "%s has ids but %s has none, so they are joined in order. If their orders differ, give a file "
    "with ids; a run writes one with --keep 1."
)
_WMT = ("sgml", "xml")  # whose ids no plain text of the same set has
_LINKS_THE_END = ("marian", "fairseq", "opennmt")  # whose links may reach the source's </s>


def with_references(listing: Listing, path: PathLike, files: Sequence[PathLike]) -> Listing:
    """Each file is text with one reference a segment, or in any format that holds references."""
    joined: list[Sequence[Sequence[str]]] = []
    for file in files:
        count = len(listing.nbest)
        listing, references = _references(file, listing, path)
        if joined and len(listing.nbest) != count:
            raise RepassError(f"its segments are not those of {files[0]}. Is one cut off?", file)
        joined.append(references)
        check_accents(listing, path, references, file)
    every = zip(*joined, strict=True)
    return replace(listing, references=[merged(each) for each in every])


def _references(
    file: PathLike, listing: Listing, path: PathLike
) -> tuple[Listing, Sequence[Sequence[str]]]:
    """The list may lose blank lines at its end, or gain segments that its format cannot show."""
    text = read_text(file)
    lines, reader = split_lines(text), _structured(text, listing)
    if reader is None:
        listing = without_surplus_blanks(listing, path, len(lines))
        listing = with_silent_segments(listing, path, [split_key(line)[0] for line in lines])
        return listing, [(line,) for line in _join(lines, file, listing, path)]
    if reader.name == "stm":
        from repass.data.timed_references import join_turns  # formats load only when met

        return join_turns(listing, path, lines, file)
    if hasattr(reader.format, "read_references"):
        other = replace(reader.format.read_references(lines, file), format=reader.name)
    else:
        other = reader.read(text, file)
    references = other.references
    if references is None:
        if reader.name == "jsonl":
            raise RepassError('this list has no "ref" keys. Give a file of references.', file)
        if other.nbest.sizes.max() > 1 or SCORE in other.nbest.features:
            cause = f"these are hypotheses ({reader.name}) with no references."
            raise RepassError(f"{cause} Give a file of references.", file)
        references = [(words,) for words in other.nbest.texts]
    listing = without_surplus_blanks(listing, path, len(references))
    listing = with_silent_segments(listing, path, other.nbest.ids)
    if listing.unescaped and not other.unescaped and reader.name not in _WMT:
        references = [rewritten(own, unescape) for own in references]
    return listing, _join_listing(other, references, file, listing, path)


def check_accents(listing: Listing, path: PathLike, references: References, file: PathLike) -> None:
    """An é may be one character or two, which look alike but never match."""
    theirs = (own[0] for own in references[:ACCENT_SAMPLE])
    sides = "\n".join(listing.nbest.texts[:ACCENT_SAMPLE]), "\n".join(theirs)
    forms = [(is_normalized("NFC", side), is_normalized("NFD", side)) for side in sides]
    if set(forms) == {(True, False), (False, True)}:
        message = (
            "%s and %s write accents differently (NFC and NFD), so such words never match. "
            "Save both in one form, or give the metric normalize=basic."
        )
        log.warning(message, path, file)


def _structured(text: str, listing: Listing) -> detection.Reader | None:
    """The reader of a file that is neither plain nor Kaldi text."""
    sample = first_lines(text)
    ends = [found[0] for found in map(split_id, sample) if found]
    if listing.keyed and len(set(ends) & set(listing.nbest.ids)) * 2 > len(sample):
        return detection.named("trn")
    reader = detection.by_content(sample)
    return None if reader is None or reader.name in detection.PLAIN else reader


def with_source(listing: Listing, path: PathLike, file: PathLike) -> Listing:
    return with_source_lines(listing, path, read_source(listing, path, file), file)


def read_source(listing: Listing, path: PathLike, file: PathLike) -> list[str]:
    """A text for each of the list's segments."""
    text = read_text(file)
    if reader := _structured(text, listing):
        reading = getattr(reader.format, "read_source", None)
        other = reading(split_lines(text), file) if reading else reader.read(text, file)
        if other.nbest.source is None and reader.name not in ("trn", "csv", "tsv"):
            raise RepassError(f"this file ({reader.name}) holds no source text. Give that.", file)
        texts = other.nbest.source or other.nbest.take(other.nbest.offsets[:-1]).texts
        return _join_listing(replace(other, format=reader.name), texts, file, listing, path)
    return _join(split_lines(text), file, listing, path)


def with_source_lines(
    listing: Listing, path: PathLike, source: Sequence[str], file: PathLike
) -> Listing:
    nbest = listing.nbest
    if (links := nbest.links) is not None:
        lengths, to_the_end = (
            word_counts(source)[nbest.segment_of],
            listing.format in _LINKS_THE_END,
        )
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


def drop_surplus_blanks(lines: Sequence[str], count: int, file: PathLike) -> Sequence[str]:
    """Only blank lines at the very end may go, since any other would shift the rest."""
    if len(lines) > count and not any(line.strip() for line in lines[count:]):
        log.warning("%s: ignored %d blank lines at the end.", file, len(lines) - count)
        return lines[:count]
    return lines


def without_surplus_blanks(listing: Listing, path: PathLike, count: int) -> Listing:
    if listing.format != "text" or count == 0:
        return listing
    kept = len(drop_surplus_blanks(listing.nbest.texts, count, path))
    return replace(listing, nbest=listing.nbest.take(np.arange(kept)))


def _join_listing(
    other: Listing, values: Sequence[T], file: PathLike, listing: Listing, path: PathLike
) -> list[T]:
    """`values` has an entry for each segment of the other list."""
    ids, names = listing.nbest.ids, names_of(listing)
    theirs: Mapping[str, T] = dict(zip(other.nbest.ids, values, strict=True))
    if names != ids and other.keyed and set(names) <= respelt(theirs, names).keys():
        return by_id(theirs, file, names, path)
    numbered = all(map(is_numbered, theirs))
    if set(ids) == theirs.keys() or (listing.keyed and other.keyed):
        return by_id(theirs, file, ids, path)
    if other.keyed and other.format not in _WMT and not numbered:
        log.warning(_IN_ORDER, file, path)
    order = sorted(theirs, key=int) if numbered else list(theirs)
    _by_position(order, file, listing, path, "segments")
    return [theirs[name] for name in order]


def _join(lines: Sequence[str], file: PathLike, listing: Listing, path: PathLike) -> list[str]:
    filled = [line for line in lines if line.strip()]
    if filled and (structure := other_structure(filled[:200])):
        cause = f"this looks like {structure}. Give plain text, or Kaldi text (an id, then words)."
        raise RepassError(cause, file)
    ids, names = listing.nbest.ids, names_of(listing)
    keys = {split_key(line)[0] for line in filled}
    # A sentence may well start with a number, so positions count as ids only if all of them do.
    known = len(keys.intersection(ids))
    named = len(filled) > 1 and KaldiText().recognizes(filled)
    if listing.keyed:
        has_ids = named or known * 2 > len(filled)
    else:
        has_ids = listing.format != "text" and 1 < known == len(filled) == len(ids)
    if has_ids or (names != ids and keys.issuperset(names)):
        texts = by_id(by_key(lines, file), file, ids if has_ids else names, path)
    elif named and (listing.format != "text" or _lacks_those_words(listing, keys)):
        log.warning(_IN_ORDER, file, path)
        texts = _by_position(list(by_key(lines, file).values()), file, listing, path)
    else:
        texts = _by_position(lines, file, listing, path)
    if not listing.unescaped:
        if not any(" &apos;" in t for t in texts) or any(map(has_escapes, listing.nbest.texts)):
            return texts
        log.warning("%s: undid Moses' escapes, such as &apos;, as %s has none.", file, path)
    return [unescape(text) for text in texts]


def _lacks_those_words(listing: Listing, keys: set[str]) -> bool:
    """Plain text that starts as its references do shows that the "ids" are only words."""
    return sum(split_key(text)[0] in keys for text in listing.nbest.texts) * 2 <= len(keys)


def _by_position(
    lines: Sequence[str], file: PathLike, listing: Listing, path: PathLike, units: str = "lines"
) -> list[str]:
    ids = listing.nbest.ids
    lines = drop_surplus_blanks(lines, len(ids), file)
    if len(lines) != len(ids):
        blank = next((number for number, line in enumerate(lines, 1) if not line.strip()), None)
        advice = "Is one of them cut off, or of another set?"
        if len(lines) > len(ids) and blank:
            advice = f"Line {blank} is blank: should it go?"
        elif len(lines) < len(ids) and set(ids[: len(ids) - len(lines)]) <= set(listing.absent):
            advice = "Its ids should start at 0."
        elif "recording" in (listing.nbest.context or [{}])[0] and listing.format != "ctm":
            advice = f"'{listing.format},by=recording' or by=piece sets what a segment is."
        cause = f"{len(lines)} {units}, but {path} has {len(ids)} segments. {advice}"
        raise RepassError(cause, file)
    if all(map(is_numbered, ids)) and list(ids) != sorted(ids, key=int):
        message = "%s: the ids are out of order; the lines of %s are taken to be in that order too."
        log.warning(message, path, file)
    elif len(ids) > 1 and Path(path).is_dir():
        log.warning("%s has no ids, so it is taken to be in the order %s.", file, some(ids, 3))
    return list(lines)
