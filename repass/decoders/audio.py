"""Any file that FFmpeg reads, as a recogniser needs it: mono, and at its sample rate."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.files import unreadable
from repass.errors import RepassError, log

Wave = NDArray[np.float32]

# Seconds by which a frame may be late. Less is rounding, and more is a clock that was reset.
_LEAST_GAP, _LONGEST_GAP = 0.1, 600


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file's main audio stream. A playlist cannot make FFmpeg open other files or URLs."""
    import av

    try:
        if not path.stat().st_size:
            raise RepassError("cannot be read as audio: the file is empty.", path)
        with (
            path.open("rb") as file,
            av.open(
                file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore"
            ) as media,
        ):
            if (stream := media.streams.best("audio")) is None:
                raise RepassError("cannot be read as audio: it has no sound track.", path)
            yield stream
    except av.FFmpegError as error:
        cause = f"cannot be read as audio ({error.strerror})."
        raise RepassError(f"{cause} Is it a whole recording?", path) from None
    except OSError as error:
        raise unreadable(path, error) from None


def read_audio(path: Path, rate: int) -> Wave:
    """The mean of the channels. Gaps become silence, so that times are those of a player."""
    import av

    samples = bytearray()
    with opened(path) as stream:
        origin = (stream.container.start_time or 0) / av.time_base
        # A broadcast may change its rate or channels on the way, and a resampler takes one kind.
        kinds = groupby(_frames(stream, path), lambda f: (f.format.name, f.layout.name, f.rate))
        for _, frames in kinds:
            resampler = av.AudioResampler("flt", rate=rate)
            for frame in chain(frames, [None]):
                if frame is not None and frame.time is not None:
                    late = frame.time - origin - len(samples) / 4 / rate
                    if _LEAST_GAP < late < _LONGEST_GAP:
                        samples += bytes(4 * round(late * rate))
                    elif abs(late) > _LEAST_GAP:
                        origin += late
                for block in resampler.resample(frame):
                    samples += block.to_ndarray().reshape(block.samples, -1).mean(axis=1).tobytes()
    wave = np.frombuffer(samples, np.float32)
    if not np.isfinite(wave.sum()):
        raise RepassError("some samples are not finite numbers. Is the file damaged?", path)
    return wave


def _frames(stream: Any, path: Path) -> Iterator[Any]:
    import av

    damaged = 0
    for packet in stream.container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            damaged += 1
    if damaged:
        log.warning("%s: skipped %d damaged packets of audio. Words may be missing.", path, damaged)
