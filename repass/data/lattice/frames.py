"""A CTC model's output for one segment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import frozen

BLANK = ""
SPACE = " "


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """`logprobs[t, i]` is the natural-log probability of `symbols[i]` at frame `t`.

    A symbol is the text that it spells: BLANK, SPACE, a letter, or a piece such as " the".
    Several may be BLANK.
    """

    logprobs: NDArray[np.float32]
    symbols: Sequence[str]
    frame_shift: float | None = None  # in seconds

    def __post_init__(self) -> None:
        object.__setattr__(self, "symbols", tuple(self.symbols))
        logprobs = frozen(self.logprobs, np.float32).reshape(-1, len(self.symbols))
        object.__setattr__(self, "logprobs", logprobs)

    def __repr__(self) -> str:
        return f"Frames({len(self.logprobs)} frames, {len(self.symbols)} symbols)"
