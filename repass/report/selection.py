"""A combination that selects, seen as a pass that ranks, so that its features can be studied."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from repass.combine import AGREEMENT
from repass.data.nbest import SCORE, NBest
from repass.data.weights import Weights

START = Weights({AGREEMENT: 1.0})


def unranked(output: NBest, weights: Mapping[str, float]) -> NBest:
    """The candidates with their original columns, sorted by agreement and then by text.

    Ties go to the earlier row, so the tuned order would leak the tuned weights into a retuning.
    """
    columns = {name: column for name, column in output.features.items() if name != SCORE}
    if weights.get(SCORE):  # ranking kept it, as the last column
        columns[SCORE] = columns.pop(next(reversed(columns)))
    spelling = np.argsort(np.argsort(np.array(output.texts, object), kind="stable"))
    order = np.lexsort((spelling, -columns[AGREEMENT], output.segment_of))
    return replace(output, features=columns).take(order)
