"""Joining an STM file's turns to a list, by recording and channel."""

from collections.abc import Sequence

from repass.data.files import PathLike
from repass.data.formats.shared.tracks import track_ids
from repass.data.formats.stm import Stm, by_track, read_turns, reference_of
from repass.data.listing import Listing
from repass.data.matching import by_id, names_of, respelt, with_channels, with_silent_segments
from repass.data.recut_references import by_recording
from repass.data.references import References, group, ignored_spans
from repass.data.word_details import STARTS
from repass.errors import RepassError, log, some


def join_turns(
    listing: Listing, path: PathLike, lines: Sequence[str], file: PathLike
) -> tuple[Listing, References]:
    """A list that names no recording, and has a segment for each turn, is joined in order."""
    turns = read_turns(lines, file)
    tracks = by_track(turns)
    named = dict(zip(track_ids(tracks, file), tracks.values(), strict=True))
    listing = with_silent_segments(with_channels(listing, named), path, named)
    other = Stm().read_references(lines, file)
    if fitted := by_recording(listing, path, other, other.references or (), file, turns):
        return listing, _checked(fitted, listing, path)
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
                "Are they of the same set?",
                file,
            )
    joined = by_id(named, file, ids, path)
    return listing, _checked([*map(reference_of, joined)], listing, path)


def _checked(references: References, listing: Listing, path: PathLike) -> References:
    timed = any(STARTS in own for own in listing.nbest.details or ())
    if any(map(ignored_spans, references)) and not timed:
        message = "%s has no word times, so words in the spans that are not scored count as errors."
        log.warning(message, path)
    return references
