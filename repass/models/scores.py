"""A language model's scores and OOV counts for texts."""

from typing import NamedTuple

import numpy as np

from repass.data.arrays import Bools, Floats, Ints


class TextScores(NamedTuple):
    log_probs: Floats  # natural logs, with both sentence markers
    unknown: Ints  # words that the model lacks
    lengths: Ints  # words, without the markers


def count_by_text(chosen: Bools, offsets: Ints) -> Ints:
    """How many of each text's words are chosen."""
    return np.diff(np.searchsorted(np.flatnonzero(chosen), offsets))
