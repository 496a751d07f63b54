"""Finding zeroed pages, the usual trace of a failed copy or disk, in models with no full checksum.

Those are KenLM's binaries, and the large models that repass 0.1.0 wrote. A changed value that is
still plausible cannot be found in them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Ints
from repass.models.ngram.model import NgramModel

PAGE = 4096
_BLOCK = PAGE // 2  # bytes; however a page is aligned, it holds one whole block


def zero_blocks(array: NDArray[Any], size: int = _BLOCK) -> Ints:
    """The numbers of the array's blocks of `size` bytes that hold only zeros."""
    data = array.view(np.uint8)
    return np.flatnonzero(data[: len(data) // size * size].reshape(-1, size).max(axis=1) == 0)


def has_zeroed_page(model: NgramModel) -> bool:
    words, log_probs, suffixes, backoffs, children = model.trie
    indices = [*model.vocabulary, words, children, suffixes[1 + model.counts[0] :]]
    return (
        any(len(zero_blocks(array)) for array in indices)
        or _has_unusual_zeros(log_probs, None)
        or _has_unusual_zeros(backoffs, children)
    )


def _has_unusual_zeros(logs: NDArray[np.float32], children: NDArray[np.int32] | None) -> bool:
    """An unsmoothed model has runs of logs that are zero, but then they are common throughout.

    Given `children`, only the n-grams that have some count: the others need no back-off weight.
    """
    if not len(blocks := zero_blocks(logs)):
        return False
    counted = np.ones(len(logs), bool) if children is None else children[1:] > children[:-1]
    width = _BLOCK // logs.itemsize
    inside = counted[blocks[:, None] * width + np.arange(width)].sum(axis=1)
    outside = np.count_nonzero(counted & (logs == 0)) - inside.sum() - width  # the page's ends
    return bool(inside.max() >= width // 4 and outside * 100 < counted.sum() - inside.sum())
