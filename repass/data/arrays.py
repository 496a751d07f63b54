"""Array types, and helpers for ragged arrays.

A ragged array is a flat one with offsets: group i is `flat[offsets[i]:offsets[i + 1]]`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Ids = NDArray[np.int32]
Bools = NDArray[np.bool_]


def offsets_of(sizes: ArrayLike) -> Ints:
    return np.concatenate(([0], np.asarray(sizes).cumsum(dtype=np.int64)))


def group_of(offsets: Ints) -> Ints:
    """For each flat position, the group that holds it."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


def take_groups(offsets: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """The flat positions of the chosen groups, and their new offsets."""
    sizes = offsets[groups + 1] - offsets[groups]
    new = offsets_of(sizes)
    return np.repeat(offsets[groups] - new[:-1], sizes) + np.arange(new[-1]), new


def span_of(offsets: Ints, groups: slice) -> tuple[Ints, slice]:
    """For consecutive groups, their new offsets and their flat positions."""
    own = offsets[groups.start : groups.stop + 1]
    return own - own[0], slice(int(own[0]), int(own[-1]))


def group_mean(values: Floats, offsets: Ints) -> Floats:
    """Each value's group mean, in the shape of `values`. No group may be empty."""
    sizes = np.diff(offsets)
    return np.repeat(np.add.reduceat(values, offsets[:-1]) / sizes, sizes)


def group_argmax(values: Floats, offsets: Ints) -> Ints:
    """The flat position of each group's first greatest value. No group may be empty."""
    starts = offsets[:-1]
    tops = np.maximum.reduceat(values, starts).repeat(offsets[1:] - starts)
    hits: Ints = (values == tops).nonzero()[0]
    return hits[hits.searchsorted(starts)]


def group_softmax(values: Floats, offsets: Ints) -> Floats:
    """Log scores as probabilities that sum to one in each group. No group may be empty."""
    starts, sizes = offsets[:-1], np.diff(offsets)
    mass = np.exp(values - np.repeat(np.maximum.reduceat(values, starts), sizes))
    return np.asarray(mass / np.repeat(np.add.reduceat(mass, starts), sizes))


def frozen(values: ArrayLike, dtype: type[np.generic]) -> NDArray[Any]:
    """A contiguous read-only array, which copies of a list can share."""
    if isinstance(values, np.ndarray) and not values.flags.writeable:
        if (array := np.ascontiguousarray(values, dtype)) is values:
            return array
    else:
        array = np.array(values, dtype, order="C")
    array.setflags(write=False)
    return array
