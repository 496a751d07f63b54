"""The times and confidences of the words that a CTC search found."""

import math

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints, Singles
from repass.data.lattice.frames import BLANK, SPACE, Frames
from repass.decoders.timed_words import Timed, words_of
from repass.search.ctc import Transcript

_BAND = 128  # states that a frame may be in, which makes the work linear in a recording's length


def timed_words(frames: Frames, transcript: Transcript, shift: float) -> tuple[Timed, ...]:
    """Each symbol has its frames on the best alignment, and its highest probability in them."""
    logprobs, ids = frames.logprobs, np.ascontiguousarray(transcript.symbols)
    if not len(ids):
        return ()
    # Several outputs may spell nothing, and a space before the first word is as good as none.
    blank = logprobs[:, np.isin(frames.symbols, [BLANK, SPACE])].max(axis=1, initial=-np.inf)
    # A symbol enters the beam before it is heard, or else about then.
    entered = np.searchsorted(transcript.entered, np.arange(len(blank)), "right")
    path = _viterbi(logprobs, blank.astype(float), ids, (2 * entered - 3 * _BAND // 4).clip(0))
    own = np.arange(1, 2 * len(ids), 2)
    runs = (np.searchsorted(path, own, side).tolist() for side in ("left", "right"))
    timed = [
        Timed(frames.symbols[at], a * shift, b * shift, math.exp(logprobs[a:b, at].max()))
        for at, a, b in zip(ids.tolist(), *runs, strict=True)
    ]
    return words_of(timed, math.prod)


@kernel
def _viterbi(logprobs: Singles, blank: Floats, ids: Ints, lows: Ints) -> Ints:
    """Each frame's state. The odd states are the symbols, and the even ones the blanks around."""
    frames, states = len(blank), 2 * len(ids) + 1
    best, moves = np.full(states, -np.inf), np.zeros((frames, _BAND), np.int8)
    best[0] = 0
    for t in range(frames):
        for s in range(min(lows[t] + _BAND, states) - 1, lows[t] - 1, -1):
            may_skip = s % 2 == 1 and s > 1 and ids[s // 2] != ids[s // 2 - 1]
            for move in range(1, min(s, 1 + may_skip) + 1):
                if best[s - move] > best[s]:
                    best[s], moves[t, s - lows[t]] = best[s - move], move
            best[s] += max(logprobs[t, ids[s // 2]] if s % 2 else blank[t], -1e4)
        best[max(lows[t] - 2, 0) : lows[t]] = -np.inf
    path, s = np.empty(frames, np.int64), states - 1 - (states > 1 and best[-2] > best[-1])
    for t in range(frames - 1, -1, -1):
        path[t] = s
        s -= moves[t, s - lows[t]]
    return path
