"""NIST's CTM and STM, which have a segment for each track: one channel of one recording."""

from collections import Counter
from collections.abc import Collection

from repass.data.files import PathLike
from repass.errors import RepassError

SECONDS = r"([0-9]{1,11}+(?:[.,][0-9]*+)?+|\.[0-9]++)"  # a pattern for a time in STM or RTTM
Track = tuple[str, str]  # a recording and a channel


def track_ids(tracks: Collection[Track], path: PathLike) -> list[str]:
    """`recording-channel`, or the recording alone if the file has just one channel of it."""
    channels = Counter(recording for recording, _ in tracks)
    ids = [name if channels[name] == 1 else f"{name}-{channel}" for name, channel in tracks]
    if clash := [name for name, count in Counter(ids).items() if count > 1]:
        cause = f"'{clash[0]}' names both a recording and another's channel. Rename one."
        raise RepassError(cause, path)
    return ids
