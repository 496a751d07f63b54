"""Several systems' files for one set: what the systems are called, and lining their segments up."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from repass.data.concatenation import with_empty_segments
from repass.data.files import COMPRESSED, PathLike
from repass.data.joining import without_surplus_blanks
from repass.data.listing import Listing
from repass.data.matching import with_channels
from repass.data.nbest import NBest, reordered
from repass.data.pooling import ABSENT
from repass.data.recordings import by_recording, tracks_of
from repass.errors import RepassError, log, some

_ENDING = re.compile(rf"(\.(txt|jsonl?|nbest|ctm|srt|vtt|nlp|rttm))?{COMPRESSED}$")


def name_systems(files: Sequence[Path], separators: str = "/.") -> dict[str, Path]:
    """Each file by the part of its path that tells it from the others.

    So `dev.a.txt` and `a/test.txt` are both `a`, beside their neighbours. A file that is given
    twice is `a` and `a+`.
    """
    paths = [_ENDING.sub("", Path(os.path.abspath(file)).as_posix()) for file in files]  # noqa: PTH100
    parts = [re.split(f"([{re.escape(separators)}])", path) for path in paths]
    if len(set(paths)) == 1:
        parts = [[path.rpartition("/")[2]] for path in paths]
    for end in (0, -1):
        while min(map(len, parts)) > 2 and len({part[end] for part in parts}) == 1:
            parts = [part[2:] if end == 0 else part[:-2] for part in parts]
    named: dict[str, Path] = {}
    for part, file in zip(parts, files, strict=True):
        name = re.sub(r"[^\w.+-]+", "-", "".join(part)).strip("-.") or "system"
        while name in named:
            name += "+"
        named[name] = file
    return named


def line_up(listings: Mapping[str, Listing], files: Mapping[str, PathLike]) -> dict[str, Listing]:
    """The lists with the same segments in the same order: by id, or by place if they have none.

    A system that lacks an id gets an empty hypothesis there, which is marked as absent. Recordings
    that are cut differently are first made whole, and those of folders go in the order of names.
    """
    listings = by_recording(listings, files)
    for own in dict.fromkeys(listing.nbest.ids for listing in listings.values()):
        listings = {name: with_channels(listing, own) for name, listing in listings.items()}
    keyed = {name: listing for name, listing in listings.items() if listing.keyed}
    if keyed:
        model = min(keyed, key=lambda name: _precedence(keyed[name].nbest.ids))
        ids = _union({name: listing.nbest.ids for name, listing in keyed.items()}, model, files)
        if any(Path(files[name]).is_dir() and tracks_of(keyed[name].nbest) for name in keyed):
            ids = _by_name(ids, keyed)
    else:
        model = _of_usual_length(listings)
        ids = list(listings[model].nbest.ids)
    lined = {}
    for name, listing in listings.items():
        numbered = listing.format != "text" and set(listing.nbest.ids) < set(ids)
        if name in keyed or (keyed and numbered):
            lined[name] = in_order(listing, ids, files[name])
            continue
        listing = without_surplus_blanks(listing, files[name], len(ids))
        if len(listing.nbest) != len(ids):
            cause = f"{len(listing.nbest)} segments, but {files[model]} has {len(ids)}."
            raise RepassError(f"{cause} Is one of them cut off, or of another set?", files[name])
        if keyed:
            message = "%s has no ids, so it is taken to be in the order of %s."
            log.warning(message, files[name], files[model])
        lined[name] = replace(listing, nbest=replace(mark_absent(listing).nbest, ids=ids))
    return lined


def line_up_lists(lists: Mapping[str, NBest]) -> dict[str, NBest]:
    """As `line_up`, for a program's lists, which have no files."""
    listings = line_up({n: Listing(own) for n, own in lists.items()}, {n: f"'{n}'" for n in lists})
    return {name: listing.nbest for name, listing in listings.items()}


def _by_name(ids: Sequence[str], listings: Mapping[str, Listing]) -> list[str]:
    """The ids sorted by their recordings' names, in their own order within a recording."""
    names = {
        key: str(context.get("recording", key))
        for listing in listings.values()
        for key, context in zip(listing.nbest.ids, listing.nbest.context or (), strict=False)
    }
    return sorted(ids, key=lambda key: names.get(key, key))


def _precedence(ids: Sequence[str]) -> tuple[int, list[tuple[int, str]]]:
    """A sort key for the file that sets the order: most ids first, then lowest ids."""
    return -len(ids), [(len(name), name) for name in ids]


def _of_usual_length(listings: Mapping[str, Listing]) -> str:
    """A system with the commonest length; in a tie the shortest, as blanks may trail."""
    counts = Counter(len(listing.nbest) for listing in listings.values())
    lengths = {name: len(listing.nbest) for name, listing in listings.items()}
    return min(lengths, key=lambda name: (-counts[lengths[name]], lengths[name]))


def _union(
    ids: Mapping[str, Sequence[str]], model: str, files: Mapping[str, PathLike]
) -> list[str]:
    """All systems' ids in the order of `model`. An id that `model` lacks goes after its predecessor
    in its own file."""
    union = list(ids[model])
    for name, own in sorted(ids.items(), key=lambda item: _precedence(item[1])):
        known = set(union)
        if 2 * len(known.intersection(own)) < len(own):
            cause = f"most of its ids ({some(own, 2)}) are not in {files[model]}."
            raise RepassError(f"{cause} Are these files of the same set?", files[name])
        following: dict[str | None, list[str]] = {}
        last = None
        for key in own:
            if key in known:
                last = key
            else:
                following.setdefault(last, []).append(key)
        if following:
            rest = (each for key in union for each in (key, *following.get(key, ())))
            union = [*following.get(None, ()), *rest]
    return union


def in_order(listing: Listing, ids: Sequence[str], path: PathLike) -> Listing:
    """The list with exactly these segments. Missing ones are empty, and void its references."""
    if list(listing.nbest.ids) == list(ids):
        return mark_absent(listing)
    own = set(listing.nbest.ids)
    if lacking := [key for key in ids if key not in own]:
        message = "%s lacks %d of the other systems' ids (%s), and has no vote there."
        log.warning(message, path, len(lacking), some(lacking, 3))
    padded = with_empty_segments(listing.nbest, lacking)
    place = {key: at for at, key in enumerate(padded.ids)}
    segments = [place[key] for key in ids]
    references = None if lacking else listing.references
    listing = replace(
        listing,
        nbest=reordered(padded, segments),
        references=references and [references[at] for at in segments],
        absent=[*listing.absent, *lacking],
    )
    return mark_absent(listing)


def mark_absent(listing: Listing) -> Listing:
    """The list with `ABSENT` set in the rows of absent ids, so that they do not vote."""
    if not listing.absent:
        return listing
    nbest, absent = listing.nbest, set(listing.absent)
    details = list(nbest.details or [{}] * len(nbest.texts))
    for name, row in zip(nbest.ids, nbest.offsets.tolist(), strict=False):
        if name in absent:
            details[row] = {**details[row], ABSENT: True}
    return replace(listing, nbest=replace(nbest, details=details))
