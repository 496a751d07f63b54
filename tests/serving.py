"""A check that one feature serves several threads, and scores a segment alone as in a batch."""

import pkgutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from repass.data.sparse import Sparse
from repass.features.apply import score_columns
from repass.plugins.builtin import BUILT_IN


def load(kind, name):
    return pkgutil.resolve_name(BUILT_IN[kind][name])


def rows_of(feature, nbest):
    """Each row's values by name."""
    rows = [{} for _ in nbest.texts]
    for key, column in score_columns(feature, "served", nbest).items():
        if isinstance(column, Sparse):
            owners = np.repeat(np.arange(len(rows)), np.diff(column.offsets))
            cells = zip(owners, np.array(column.names)[column.columns], column.values, strict=True)
        else:
            cells = ((row, key, value) for row, value in enumerate(column))
        for row, name, value in cells:
            rows[row][name] = rows[row].get(name, 0) + value
    return rows


def assert_serves(make, nbest, rounding=1e-12):
    """`rounding` is None for a feature that looks at other segments."""
    segments = [nbest.take(np.flatnonzero(nbest.segment_of == at)) for at in range(len(nbest))]
    shared, interval = make(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:  # first, so that they race for what is built lazily
            threaded = list(pool.map(lambda one: rows_of(shared, one), segments * 2))
    finally:
        sys.setswitchinterval(interval)
    alone = [rows_of(shared, one) for one in segments]
    assert threaded == alone * 2
    if rounding is not None:
        apart = [row for rows in alone for row in rows]
        for one, other in zip(apart, rows_of(shared, nbest), strict=True):
            assert max((abs(one[k] - other[k]) for k in one | other), default=0) <= rounding
