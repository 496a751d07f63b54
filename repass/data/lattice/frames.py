"""A CTC model's output for one segment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Singles, frozen
from repass.data.nbest import SCORE, NBest
from repass.data.word_details import DURATIONS, STARTS

BLANK = ""
SPACE = " "


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """`logprobs[t, i]` is the natural-log probability of `symbols[i]` at frame `t`.

    A symbol is the text that it spells: BLANK, SPACE, a letter, or a piece such as " the".
    Several may be BLANK.
    """

    logprobs: Singles
    symbols: Sequence[str]
    frame_shift: float | None = None  # in seconds

    def __post_init__(self) -> None:
        object.__setattr__(self, "symbols", tuple(self.symbols))
        logprobs = frozen(self.logprobs, np.float32).reshape(-1, len(self.symbols))
        object.__setattr__(self, "logprobs", logprobs)

    def __repr__(self) -> str:
        return f"Frames({len(self.logprobs)} frames, {len(self.symbols)} symbols)"

    @property
    def nbytes(self) -> int:
        return self.logprobs.nbytes


def greedy_list(ids: Sequence[str], every: Sequence[Frames]) -> NBest:
    """Each segment's likeliest alignment, as a list that carries the frames."""
    texts, scores, details = [], [], []
    for frames in every:
        best = frames.logprobs.argmax(axis=1)
        firsts = np.flatnonzero(np.diff(best, prepend=-1))
        pieces = [frames.symbols[at] for at in best[firsts].tolist()]
        texts.append(" ".join((spelt := "".join(pieces)).split()))
        scores.append(frames.logprobs.max(axis=1).sum(dtype=np.float64))
        if shift := frames.frame_shift:
            runs = np.repeat(np.arange(len(pieces)), np.array([*map(len, pieces)], np.int64))
            spans = np.array([word.span() for word in re.finditer(r"\S+", spelt)], np.int64)
            first, last = runs[spans.reshape(-1, 2) - np.arange(2)].T
            starts, ends = firsts[first] * shift, np.append(firsts, len(best))[last + 1] * shift
            times = {STARTS: starts, DURATIONS: ends - starts}
            details.append({key: own.round(3).tolist() for key, own in times.items()})
    columns = {SCORE: np.array(scores)}
    return NBest(
        ids, np.arange(len(ids) + 1), texts, columns, details=details or None, lattices=every
    )
