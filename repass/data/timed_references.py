"""Joining an STM file's turns to a list, by recording and channel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from repass.data.files import PathLike
from repass.data.formats.shared.tracks import track_ids
from repass.data.formats.stm import Turn, by_track, read_turns, said
from repass.data.listing import Listing
from repass.data.matching import by_id, names_of, respelt, with_channels, with_silent_segments
from repass.data.references import group
from repass.data.word_details import DURATIONS, STARTS, of_words, word_numbers
from repass.errors import RepassError, log, some


def join_turns(
    listing: Listing, path: PathLike, lines: Sequence[str], file: PathLike
) -> tuple[Listing, list[Sequence[str]]]:
    """A list that names no recording, and has a segment for each turn, is joined in order."""
    turns = read_turns(lines, file)
    tracks = by_track(turns)
    named = dict(zip(track_ids(tracks, file), tracks.values(), strict=True))
    listing = with_channels(listing, named)
    ids = names_of(listing)
    if not respelt(named, ids).keys() & set(ids):
        scored = [turn for turn in turns if turn.parts is not None]
        if len(named) == len(ids) == 1 and not listing.keyed:
            named = dict(zip(ids, named.values(), strict=True))
        elif len(scored) == len(ids) and listing.format != "ctm":
            log.warning("%s: its turns are joined in order to the segments of %s.", file, path)
            return listing, [group([turn.parts or ()]) for turn in scored]
        else:
            raise RepassError(
                f"its recordings ({some(named, 3)}) are not the segments of {path} "
                f"({some(ids, 3)}), nor are its {len(scored)} turns as many as those {len(ids)}. "
                "Are they of the same set? For a cloud service's pieces, add by=recording.",
                file,
            )
    listing = with_silent_segments(listing, path, named)
    joined = by_id(named, file, ids if len(ids) == len(listing.nbest) else listing.nbest.ids, path)
    return _without_ignored(listing, path, joined), [group([said(own)]) for own in joined]


def _without_ignored(listing: Listing, path: PathLike, joined: Sequence[Sequence[Turn]]) -> Listing:
    """As sclite does, drop each word whose middle lies in a span that is not scored."""
    spans = [[(turn.start, turn.end) for turn in own if turn.parts is None] for own in joined]
    if not any(spans):
        return listing
    nbest, dropped, untimed = listing.nbest, 0, False
    texts, details = list(nbest.texts), list(nbest.details or [{}] * len(nbest.texts))
    for row, segment in enumerate(nbest.segment_of.tolist()):
        words = texts[row].encode().split()
        starts, lengths = (word_numbers(details[row], k, len(words)) for k in (STARTS, DURATIONS))
        middles, inside = np.array(starts) + np.array(lengths) / 2, np.zeros(len(words), bool)
        for start, end in spans[segment]:
            inside |= (start <= middles) & (middles <= end)
            untimed = untimed or bool(np.isnan(middles).any())
        if inside.any():
            kept, dropped = np.flatnonzero(~inside).tolist(), dropped + int(inside.sum())
            texts[row] = b" ".join(words[at] for at in kept).decode()
            details[row] = of_words(details[row], kept, len(words))
    if untimed:
        message = "%s has no word times, so words in the spans that are not scored count as errors."
        log.warning(message, path)
    if not dropped:
        return listing
    log.warning("%s: left out %d words in spans that the references do not score.", path, dropped)
    return replace(listing, nbest=replace(nbest, texts=texts, details=details, links=None))
