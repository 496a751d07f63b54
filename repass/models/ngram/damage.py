"""Finding zeroed pages, the usual trace of a failed copy or disk, in models with no full checksum.

Those are KenLM's binaries, and the large models that repass 0.1.0 wrote. A changed value that is
still plausible cannot be found in them. `repass train ngram --text old.lm -o new.lm` gives an old
model a full checksum.
"""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Ints, Singles
from repass.models.ngram.model import NgramModel

PAGE = 4096
_BLOCK = PAGE // 2  # bytes; however a page is aligned, it holds one whole block
_RUN = 128  # logs


def zero_blocks(array: NDArray[Any], size: int = _BLOCK) -> Ints:
    """The numbers of the array's blocks of `size` bytes that hold only zeros."""
    data = array.view(np.uint8)
    return np.flatnonzero(data[: len(data) // size * size].reshape(-1, size).max(axis=1) == 0)


def has_zeroed_page(model: NgramModel) -> bool:
    words, log_probs, suffixes, backoffs, children = model.trie
    indices: list[NDArray[Any]] = [
        *model.vocabulary,
        words,
        children,
        suffixes[1 + model.counts[0] :],
    ]
    orders = list(pairwise(accumulate(model.counts, initial=1)))
    return (
        any(len(zero_blocks(array)) for array in indices)
        or any(_has_unusual_zeros(log_probs[start:end]) for start, end in orders)
        or any(  # an n-gram that starts no longer one needs no back-off weight
            _has_unusual_zeros(backoffs[start:end][np.diff(children[start : end + 1]) > 0])
            for start, end in orders[:-1]
        )
    )


def _has_unusual_zeros(logs: Singles) -> bool:
    """An unsmoothed model has runs of logs that are zero, but then they are common throughout."""
    inside = len(zero_blocks(logs, _RUN * logs.itemsize)) * _RUN
    outside = len(logs) - np.count_nonzero(logs) - inside - 2 * _RUN  # less the ends of a run
    return bool(0 < inside < len(logs) / 2 and outside * 100 < len(logs))
