"""Lining up lists whose engines segmented, named and split recordings into channels differently."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.channels import as_channels
from repass.data.concatenation import concatenated
from repass.data.files import PathLike
from repass.data.formats.shared.timing import Word, as_details, interpolated
from repass.data.formats.shared.tracks import track_ids
from repass.data.language import split_unspaced
from repass.data.listing import Listing
from repass.data.matching import respelt
from repass.data.nbest import NBest, reordered
from repass.data.ranking import first_choices
from repass.data.word_details import (
    ESTIMATED_TIMES,
    PIECES,
    SPEAKERS,
    STARTS,
    by_character,
    end_to_end,
    spans_in,
    word_array,
)

Tracks = dict[str, dict[str, list[int]]]  # the segments, in time order, by recording and channel

_SAME_CUT = 0.05  # seconds
_TRIED = 3  # names, to find what an engine adds to them


def tracks_of(nbest: NBest) -> Tracks:
    """As `all_tracks`, but empty unless the list names recordings."""
    return all_tracks(nbest) if any("recording" in own for own in nbest.context or ()) else {}


def all_tracks(nbest: NBest) -> Tracks:
    """The segments by recording and channel. One with no recording counts as a recording."""
    context = nbest.context or [{}] * len(nbest)
    tracks: Tracks = {}
    for at, own in enumerate(context):
        channels = tracks.setdefault(str(own.get("recording", nbest.ids[at])), {})
        channels.setdefault(str(own.get("channel", "")), []).append(at)
    for segments in (own for channels in tracks.values() for own in channels.values()):
        if all(isinstance(context[at].get("start"), int | float) for at in segments):
            segments.sort(key=lambda at: context[at]["start"])
    return tracks


def in_pieces(tracks: Tracks) -> bool:
    return any(len(own) > 1 for channels in tracks.values() for own in channels.values())


def cut_alike(one: Listing, other: Listing) -> bool:
    """Whether their segments pair up, by id or else by place, and at the same times."""
    a, b = one.nbest, other.nbest
    if one.keyed and other.keyed:
        places = respelt({name: at for at, name in enumerate(b.ids)}, a.ids)
        pairs = [(at, places[name]) for at, name in enumerate(a.ids) if name in places]
    else:
        pairs = [(at, at) for at in range(len(a))] if len(a) == len(b) else []
    if 2 * len(pairs) <= max(len(a), len(b)):
        return False
    ours, theirs = tracks_of(a), tracks_of(b)
    if not (ours and theirs and a.context and b.context):
        return True
    if len(ours) == len(theirs) and in_pieces(ours) != in_pieces(theirs):
        return False
    times = ((a.context[i].get(k), b.context[j].get(k)) for i, j in pairs for k in ("start", "end"))
    return not (in_pieces(ours) or in_pieces(theirs)) or all(
        abs(x - y) <= _SAME_CUT
        for x, y in times
        if isinstance(x, int | float) and isinstance(y, int | float)
    )


def by_recording(
    listings: Mapping[str, Listing], files: Mapping[str, PathLike]
) -> Mapping[str, Listing]:
    """Each list with a segment for each channel of each recording, all under the same names.

    Lists that are cut alike stay as they are, as do those that are not of the same recordings.
    """
    tracks = {name: tracks_of(listing.nbest) for name, listing in listings.items()}
    named = {name: own for name, own in tracks.items() if own}
    cut = [name for name in named if in_pieces(named[name])]
    if not named or (cut and all(cut_alike(listings[cut[0]], own) for own in listings.values())):
        return listings
    if all(len(own) == 1 for own in named.values()):
        recording = _name_of_all({name: next(iter(own)) for name, own in named.items()}, files)
        for name in (name for name in listings if name not in named and not listings[name].keyed):
            named[name] = {"": {"": list(range(len(listings[name].nbest)))}}
        named = {name: {recording: next(iter(own.values()))} for name, own in named.items()}
    model = min(sorted(named), key=lambda name: np.mean([*map(len, named[name])]))
    named = {name: renamed(own, [*named[model]]) for name, own in named.items()}
    fullest = max(named.values(), key=len)
    if any(not own.keys() & fullest.keys() for own in named.values()):
        return listings
    whole = {name: _whole(listings[name], own, files[name]) for name, own in named.items()}
    return {**listings, **_with_same_channels(whole)}


def _name_of_all(names: Mapping[str, str], files: Mapping[str, PathLike]) -> str:
    """A name for the only recording: one that a file states, or the files' common part."""
    stated = [own for name, own in names.items() if not Path(files[name]).name.startswith(own)]
    name, count = Counter(sorted(stated or names.values())).most_common(1)[0]
    if stated or count > 1 or len(names) == 1:
        return name
    return max(_affixes(names.values()), key=len).strip("._-") or "recording"


def renamed(tracks: Tracks, names: Sequence[str]) -> Tracks:
    """The tracks without a prefix or suffix that an engine added, as in `aws-call1.en`."""
    tracks = dict(respelt(tracks, names))
    if not tracks.keys() & set(names):
        for name in names:
            for longer in (own for own in islice(tracks, _TRIED) if name in own):
                start, _, end = longer.partition(name)
                new = {own.removeprefix(start).removesuffix(end): tracks[own] for own in tracks}
                apart = not (start[-1:].isalnum() or end[:1].isalnum())
                if apart and len(new) == len(tracks) < 2 * len(new.keys() & set(names)):
                    return new
    return tracks


def _affixes(names: Collection[str]) -> Iterator[str]:
    """The words that all the names start with, and those that they end with."""
    for step in (1, -1):
        parts = zip(*(re.split("([._-])", name)[::step] for name in names), strict=False)
        shared = [own[0] for own in takewhile(lambda own: len(set(own)) == 1, parts)]
        yield "".join(shared[::step])


def _whole(listing: Listing, tracks: Tracks, path: PathLike) -> Listing:
    """The list with a segment for each track. Joined pieces keep only their first choices."""
    nbest = listing.nbest
    groups = {(r, c): own for r, channels in tracks.items() for c, own in channels.items()}
    if not in_pieces(tracks):
        groups = dict(sorted(groups.items(), key=lambda item: item[1]))
        context = list(nbest.context or [{}] * len(nbest))
    else:
        firsts, references = first_choices(nbest), listing.references
        texts, details = zip(*(joined(firsts, own) for own in groups.values()), strict=True)
        context = [{"channel": channel} if channel else {} for _, channel in groups]
        offsets = np.arange(len(groups) + 1)
        nbest = NBest([""] * len(groups), offsets, texts, form=nbest.form, details=details)
        references = references and [
            (" ".join(filter(None, (references[at][0] for at in own))),) for own in groups.values()
        ]
        listing = replace(listing, references=references, absent=())
    ids = track_ids(groups, path)
    context = [{**own, "recording": name} for own, (name, _) in zip(context, groups, strict=True)]
    new = dict(zip(nbest.ids, ids, strict=True))
    absent = [new[name] for name in listing.absent]
    return replace(listing, nbest=replace(nbest, ids=ids, context=context), absent=absent)


def joined(firsts: NBest, segments: Sequence[int]) -> tuple[str, dict[str, Any]]:
    """The text and details of these segments, of one hypothesis each, put end to end."""
    texts = [firsts.texts[at].strip() for at in segments]
    rows = [_of_piece(firsts, at) for at in segments]
    details = end_to_end(texts, rows)
    if pieces := [piece for row in rows for piece in spans_in(row, PIECES)]:
        details[PIECES] = pieces
    if any(row.get(ESTIMATED_TIMES) for row in rows):
        details[ESTIMATED_TIMES] = True
    return firsts.language.join(texts), details


def _of_piece(firsts: NBest, at: int) -> Mapping[str, Any]:
    """A segment's details, with its own speaker and times given to each of its words."""
    text, context = firsts.texts[at], firsts.context[at] if firsts.context else {}
    row = by_character(text, firsts.details[at] if firsts.details else {})
    words = split_unspaced(text)
    if "speaker" in context:
        row = {SPEAKERS: [context["speaker"]] * len(words), **row}
    start, end = context.get("start"), context.get("end")
    if not (words and isinstance(start, int | float) and isinstance(end, int | float)):
        return row
    starts = word_array(row, STARTS, len(words))
    if np.isnan(starts).all():
        return {
            **row,
            **as_details(interpolated([*map(Word, words)], start, end)),
            ESTIMATED_TIMES: True,
        }
    if starts[0] < start / 2 - 0.5 and starts.max() <= end - start:  # counted from its own start
        return {**row, STARTS: (starts + start).round(3).tolist()}
    return row


def _with_same_channels(listings: Mapping[str, Listing]) -> dict[str, Listing]:
    """The lists with each recording split as by the system with most channels."""
    tracks = {name: tracks_of(listing.nbest) for name, listing in sorted(listings.items())}

    def part(name: str, recording: str) -> NBest:
        return reordered(listings[name].nbest, [at for (at,) in tracks[name][recording].values()])

    models: dict[str, str] = {}
    for name, own in tracks.items():
        for recording in own:
            if len(own[recording]) > len(tracks[models.setdefault(recording, name)][recording]):
                models[recording] = name
    result = dict(listings)
    for name, own in tracks.items():
        theirs = {recording: tracks[models[recording]][recording].keys() for recording in own}
        if odd := {r for r in own if len(theirs[r]) > 1 and theirs[r] != own[r].keys()}:
            parts = [
                as_channels(part(name, r), part(models[r], r)) if r in odd else part(name, r)
                for r in own
            ]
            result[name] = replace(listings[name], nbest=concatenated(parts), references=None)
    return result
