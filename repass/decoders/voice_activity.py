"""Where a recording has speech, and cutting that into pieces that a recogniser can take."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from repass.data.references import Span
from repass.decoders.audio import Wave

RATE, _FRAME = 16_000, 512  # the detector's sample rate, and the samples that it takes at once
LONGEST = 30  # seconds in a piece, which is all that Whisper takes

# Speech is a run of frames above the first probability that somewhere passes the second.
_POSSIBLE, _LIKELY = 0.2, 0.5
_LOUD = 0.2  # the least peak amplitude; the detector misses the start of quieter speech
_MARGIN = 0.4  # seconds that a piece keeps around its speech
_LONG_PAUSE = 2  # seconds; a longer one is not decoded
_PAUSE = 0.3  # seconds over which loudness is smoothed, twice, to place a cut


def find_speech(wave: Wave) -> list[Span]:
    """By the Silero detector, on the wave made loud enough for it."""
    import torch
    from scipy import ndimage

    frames = wave[: len(wave) // _FRAME * _FRAME].reshape(-1, _FRAME)
    if not frames.any():
        return []
    gain = max(1, _LOUD / max(np.quantile(frames.max(axis=1), 0.99), 1e-4))
    with torch.inference_mode():
        detector = _detector()
        chances = np.array(
            [float(detector(torch.tensor(gain * own).float(), RATE)) for own in frames]
        )
    runs = (run for (run,) in ndimage.find_objects(ndimage.label(chances > _POSSIBLE)[0]))
    step = _FRAME / RATE
    return [(run.start * step, run.stop * step) for run in runs if chances[run].max() > _LIKELY]


def _detector() -> Any:
    """A new one, as it has a state. Importing its package would leave torch with one thread."""
    import torch

    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)
    with warnings.catch_warnings(action="ignore"):
        return silero_vad.load_silero_vad()


def pieces(wave: Wave, rate: int, speech: Sequence[Span]) -> Iterator[Span]:
    """Stretches of speech with their short pauses, each cut at quiet moments to fit `LONGEST`."""
    for start, end in joined(speech, _LONG_PAUSE):
        start, end = max(0, start - _MARGIN), min(len(wave) / rate, end + _MARGIN)
        while end - start > LONGEST:
            # Leave the rest 3 seconds, since a recogniser makes up words for a scrap of sound.
            cut = quietest(wave, rate, start + LONGEST / 2, min(start + LONGEST, end - 3))
            yield start, cut
            start = cut
        yield start, end


def joined(spans: Sequence[Span], pause: float) -> list[Span]:
    """Spans with less than this between them become one."""
    found: list[Span] = []
    for start, end in spans:
        found.append((found.pop()[0] if found and start - found[-1][1] < pause else start, end))
    return found


def quietest(wave: Wave, rate: int, start: float, end: float) -> float:
    """The middle of the deepest pause. Longer ones count for more, as they end sentences."""
    width, first = round(_PAUSE * rate), round(start * rate)
    energy = np.square(wave[first : round(end * rate)], dtype=np.float64)
    for _ in range(2):
        total = np.cumsum(energy)
        energy = total[width:] - total[:-width]
    return (first + int(np.argmin(energy)) + width) / rate
