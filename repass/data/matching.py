"""Matching a list's ids with another file's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from repass.data.concatenation import with_empty_segments
from repass.data.files import PathLike
from repass.data.listing import Listing
from repass.errors import RepassError, log, some

T = TypeVar("T")


def names_of(listing: Listing) -> Sequence[str]:
    """Its ids; or where those are only positions, the names of its recordings if it has them."""
    context = listing.nbest.context or ()
    names = tuple(str(own.get("recording", "")) for own in context)
    if len(set(names)) < len(names) and all("channel" in own for own in context):
        names = tuple(f"{own.get('recording')}-{own['channel']}" for own in context)
    usable = names and all(names) and len(set(names)) == len(names)
    return names if usable and not listing.keyed else listing.nbest.ids


def respelt(texts: Mapping[str, T], ids: Sequence[str]) -> Mapping[str, T]:
    """The file's entries under the list's ids, where these differ only as they do for sclite.

    It ignores case, and wants a speaker in front, so `utt1` becomes `speaker-utt1`.
    """
    if all(name in texts for name in ids):
        return texts
    ours, theirs = ({name.lower(): name for name in names} for names in (ids, texts))
    if len(ours) < len(ids) or len(theirs) < len(texts):
        return texts
    pairs = {name: ours[key] for key, name in theirs.items() if key in ours}
    if not pairs:
        pairs = _by_ending(theirs, ours) or {b: a for a, b in _by_ending(ours, theirs).items()}
    renamed = {pairs.get(name, name): text for name, text in texts.items()}
    return renamed if len(renamed) == len(texts) else texts


def _by_ending(longer: Mapping[str, str], shorter: Mapping[str, str]) -> dict[str, str]:
    """Only if each longer id is a speaker, a hyphen and a shorter one that is no bare number."""
    pairs = {}
    for key, name in longer.items():
        endings = (key[at + 1 :] for at, character in enumerate(key[:200]) if character == "-")
        if (ending := next((e for e in endings if e in shorter and not e.isdigit()), None)) is None:
            return {}
        pairs[name] = shorter[ending]
    return pairs


def by_id(texts: Mapping[str, T], file: PathLike, ids: Sequence[str], path: PathLike) -> list[T]:
    texts = respelt(texts, ids)
    if lacking := [name for name in ids if name not in texts]:
        cause = f"no line for {len(lacking)} of the ids in {path}: {some(lacking)}."
        raise RepassError(f"{cause} Are these files of the same set?", file)
    if len(texts) > len(ids):
        surplus = sorted(texts.keys() - set(ids))
        raise RepassError(
            f"{len(surplus)} ids are not in {path}: {some(surplus)}. Leaving them out would "
            "flatter the score: give them empty hypotheses there, or remove them here.",
            file,
        )
    return [texts[name] for name in ids]


def with_channels(listing: Listing, ids: Collection[str]) -> Listing:
    """With `call` renamed `call-A` where another file, which has these ids, calls it so.

    A file that has no words from a recording's other channel cannot know that there is one.
    """
    nbest = listing.nbest
    if nbest.context is None:
        return listing
    longer = {
        name: f"{name}-{own['channel']}"
        for name, own in zip(nbest.ids, nbest.context, strict=True)
        if own.get("recording") == name and "channel" in own
    }
    if not longer:
        return listing
    ours, theirs = ({name.lower() for name in names} for names in (nbest.ids, ids))
    renamed = {
        name: full
        for name, full in longer.items()
        if name.lower() not in theirs and full.lower() in theirs and full.lower() not in ours
    }
    return replace(listing, nbest=replace(nbest, ids=[renamed.get(n, n) for n in nbest.ids]))


def lacks_silence(listing: Listing) -> bool:
    """In some formats a segment with no words has no lines, and only the references show it."""
    return listing.format in ("ctm", "kaldi-nbest", "kaldi-lattice")


def with_silent_segments(listing: Listing, path: PathLike, ids: Collection[str]) -> Listing:
    if not lacks_silence(listing):
        return listing
    listing = with_channels(listing, ids)
    own = dict.fromkeys(listing.nbest.ids)
    wanted = respelt(dict.fromkeys(filter(None, ids)), listing.nbest.ids)
    if not own.keys() < wanted.keys():
        return listing
    silent = [name for name in wanted if name not in own]
    log.warning("%s has no words for %s, which count as empty hypotheses.", path, some(silent))
    nbest = with_empty_segments(listing.nbest, silent)
    return replace(listing, nbest=nbest, absent=[*listing.absent, *silent])
