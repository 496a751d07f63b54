"""References of recordings, cut to fit a list whose pieces or channels are not theirs.

The cuts follow the alignment with the list's first choices, so the list's errors add up to those of
each recording as a whole.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from repass.data.channels import paired
from repass.data.files import PathLike
from repass.data.formats.stm import Turn
from repass.data.listing import Listing
from repass.data.matching import by_id
from repass.data.nbest import NBest, reordered
from repass.data.ranking import first_choices
from repass.data.recordings import Tracks, cut_alike, in_pieces, renamed, tracks_of
from repass.data.references import (
    Piece,
    References,
    group,
    has_choices,
    ignored_spans,
    parts_of,
    plain,
    turns_of,
)
from repass.data.transcripts import aligned, forward_filled, in_turns, transcripts
from repass.errors import log

Channels = Mapping[str, Sequence[int]]  # one recording's segments


def by_recording(
    listing: Listing,
    path: PathLike,
    other: Listing,
    references: References,
    file: PathLike,
    turns: Sequence[Turn] = (),
) -> References | None:
    """The `references` of `other`, for the list's segments. STM also gives its `turns`.

    None if the two are cut alike, or are not known to be of the same recordings.
    """
    ours, theirs = _recordings(listing, other, sum(turn.parts is not None for turn in turns))
    if not ours.keys() & theirs.keys():
        return None
    cut = in_pieces(ours) or in_pieces(theirs)
    same = cut_alike(listing, other) if cut else {*listing.nbest.ids} == {*other.nbest.ids}
    if same and (cut or listing.keyed):
        return None
    if cut:
        log.info("%s is not cut as %s is, so their words are aligned by recording.", file, path)
    firsts, joined = first_choices(listing.nbest), dict[int, Sequence[str]]()
    for own, given in zip(ours.values(), by_id(theirs, file, [*ours], path), strict=True):
        for segments, channels in _paired(firsts, own, other.nbest, given):
            places = [at for each in channels.values() for at in each]
            if len(places) == sum(map(len, segments.values())) == 1:
                joined[next(iter(segments.values()))[0]] = references[places[0]]
                continue
            tracks = {_track(other.nbest, at) for at in places}
            said = [turn for turn in turns if turn[:2] in tracks]
            said = said or [*_turns(other.nbest, references, places, len(channels) > 1)]
            joined |= _divided_turns(firsts, segments, sorted(said, key=lambda turn: turn.start))
    return [joined[at] for at in range(len(firsts))]


def cut_to_fit(references: Sequence[str], pieces: NBest) -> list[Sequence[str]]:
    """A long segment's first reference, divided among that segment's pieces."""
    turn = Turn("", "", "", 0, 0, parts_of(references)[0])
    return [*_divided_turns(first_choices(pieces), {"": range(len(pieces))}, [turn]).values()]


def _recordings(listing: Listing, other: Listing, turns: int) -> tuple[Tracks, Tracks]:
    """The tracks of the list and of the references, both under the list's names.

    Lines with no ids are taken as one recording, or as a recording each.
    """
    ours, theirs = tracks_of(listing.nbest), tracks_of(other.nbest)
    size, lines = len(listing.nbest), list(range(len(other.nbest)))
    if not (ours or listing.keyed) and len(theirs) == 1 and size not in (len(lines), turns):
        ours = {"": {"": list(range(size))}}
    if not theirs and other.keyed and in_pieces(ours):
        theirs = {name: {"": [at]} for at, name in enumerate(other.nbest.ids)}
        theirs = theirs if theirs.keys() & ours.keys() else {}
    if not (theirs or other.keyed) and size != len(lines) and len(ours) in (1, len(lines)):
        theirs = {name: {"": [at] if len(ours) > 1 else lines} for at, name in enumerate(ours)}
    if len(ours) == len(theirs) == 1:
        return ours, dict(zip(ours, theirs.values(), strict=True))
    return ours, renamed(theirs, [*ours]) if ours and theirs else {}


def _track(nbest: NBest, at: int) -> tuple[object, object]:
    context = nbest.context[at] if nbest.context else {}
    return context.get("recording"), context.get("channel")


def _paired(
    nbest: NBest, own: Channels, other: NBest, given: Channels
) -> list[tuple[Channels, Channels]]:
    """Pairs of matching channels, by name or else by words; one pair of all if counts differ."""
    if len(own) != len(given) or len(own) == 1:
        return [(own, given)]
    names = [*own]
    if own.keys() != given.keys():
        texts = [
            " ".join(each.texts[each.offsets[at]] for at in segments)
            for each, channels in ((nbest, own), (other, given))
            for segments in channels.values()
        ]
        every = transcripts(texts, None, nbest.form.language)
        names = [[*given][at] for at in paired(every[: len(own)], every[len(own) :])]
    return [({a: own[a]}, {b: given[b]}) for a, b in zip(own, names, strict=True)]


def _turns(
    other: NBest, references: References, places: Sequence[int], by_time: bool
) -> Iterator[Turn]:
    """The references as turns. With `by_time`, for merging channels, a turn is a timed phrase."""
    firsts = first_choices(reordered(other, places))
    for at, own in enumerate(references[place] for place in places):
        context, parts = firsts.context[at] if firsts.context else {}, parts_of(own)[0]
        yield from (Turn("", "", "", *span, None) for span in ignored_spans(own))
        who = str(context.get("speaker", context.get("channel", "")))
        if by_time and not has_choices([parts]):
            details = firsts.details and [firsts.details[at]]
            (said,) = transcripts([own[0]], details if own[0] == firsts.texts[at] else None)
            if said.timed:
                phrases = said.cut(np.cumsum(said.phrase_starts()))
                yield from (Turn("", "", who, said.starts[u], 0, (text,)) for u, text in phrases)
                continue
        start = context.get("start", 0.0) if by_time else 0.0
        if turns_of(own) and not has_choices([parts]):
            yield from (Turn("", "", name, start, 0, (text,)) for name, text in turns_of(own))
        else:
            yield Turn("", "", who, start, 0, parts)


def _divided_turns(
    nbest: NBest, channels: Channels, turns: Sequence[Turn]
) -> dict[int, Sequence[str]]:
    """A reference for each segment, of the turns' words that align with that segment's words."""
    segments = [at for own in channels.values() for at in own]
    pieces = [(turn.speaker, part) for turn in turns for part in turn.parts or ()]
    texts = [*(nbest.texts[at] for at in segments), *(plain((part,)) for _, part in pieces)]
    details = [nbest.details[at] if nbest.details else {} for at in segments] + [{}] * len(pieces)
    every = transcripts(texts, details, nbest.form.language)
    heard, said = every[: len(segments)], every[len(segments) :]
    owners = np.repeat(np.arange(len(heard)), [len(own) for own in heard])
    order = in_turns(heard) if len(channels) > 1 else np.arange(len(owners))
    keys, true = (
        np.concatenate([owners[:0], *(own.keys for own in side)]) for side in (heard, said)
    )
    labels = forward_filled(np.append(owners[order], -1)[aligned(true, keys[order])[0]])
    dealt: list[list[tuple[str, Piece]]] = [[] for _ in segments]
    first = 0
    for (speaker, part), own in zip(pieces, said, strict=True):
        if isinstance(part, str) and len(own):
            for unit, text in own.cut(labels[first : first + len(own)]):
                dealt[labels[first + unit]].append((speaker, text))
        else:
            dealt[np.append(labels, labels[-1:].sum())[first]].append((speaker, part))
        first += len(own)
    ignored = [(turn.start, turn.end) for turn in turns if turn.parts is None]
    return {
        at: group([tuple(part for _, part in own)], ignored, _by_speaker(own))
        for at, own in zip(segments, dealt, strict=True)
    }


def _by_speaker(pieces: Sequence[tuple[str, Piece]]) -> tuple[tuple[str, str], ...]:
    runs = groupby(pieces, lambda piece: piece[0])
    return tuple((who, plain(tuple(part for _, part in run))) for who, run in runs)
