"""Moving a translation's phrases into the order of another, so that the two align word by word.

Unlike Rosti et al. (2007), there is one skeleton, and the moves come from shared phrases and not
from TER's search, which is slower.
"""

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Bools, Ids, Ints

_SEED = 4  # shared phrases are sought from this length down, and then extended


@kernel
def reorder(keys: Ids, offsets: Ints, skeletons: Ints) -> tuple[Ints, int]:
    """The words' positions with each row in its skeleton row's order, and how many words moved.

    A row whose skeleton is -1 stays as it is.
    """
    order, moved = np.arange(len(keys)), 0
    for row, skeleton in enumerate(skeletons):
        if skeleton >= 0 and skeleton != row:
            start, end = offsets[row], offsets[row + 1]
            links = _link(keys[start:end], keys[offsets[skeleton] : offsets[skeleton + 1]])
            stays = _in_order(links)
            moved += ((links >= 0) & ~stays).sum()
            order[start:end] = start + _arrange(links, stays)
    return order, moved


@kernel
def _link(words: Ids, skeleton: Ids) -> Ints:
    """Each word's place in the skeleton, or -1. A lone word links only if both have it once."""
    links, taken = np.full(len(words), -1), np.zeros(len(skeleton), np.bool_)
    for least in range(_SEED, 0, -1):
        for i in range(len(words)):
            longest, nearest, place, found = 0, 0.0, 0, 0
            for j in range(len(skeleton)):
                found += words[i] == skeleton[j]
                length = 0
                while (
                    i + length < len(words)
                    and j + length < len(skeleton)
                    and words[i + length] == skeleton[j + length]
                    and links[i + length] < 0
                    and not taken[j + length]
                ):
                    length += 1
                distance = abs(i / len(words) - j / len(skeleton))
                if length > longest or (length == longest and distance < nearest):
                    longest, nearest, place = length, distance, j
            if longest >= least and (longest > 1 or found == (words == words[i]).sum() == 1):
                for at in range(longest):
                    links[i + at], taken[place + at] = place + at, True
    return links


@kernel
def _in_order(links: Ints) -> Bools:
    """The most linked words that are already in the skeleton's order."""
    lengths, before = np.zeros(len(links), np.int64), np.full(len(links), -1)
    last = -1
    for i in range(len(links)):
        if links[i] >= 0:
            lengths[i] = 1
            for earlier in range(i):
                if 0 <= links[earlier] < links[i] and lengths[earlier] >= lengths[i]:
                    lengths[i], before[i] = lengths[earlier] + 1, earlier
            if last < 0 or lengths[i] > lengths[last]:
                last = i
    stays = np.zeros(len(links), np.bool_)
    while last >= 0:
        stays[last], last = True, before[last]
    return stays


@kernel
def _arrange(links: Ints, stays: Bools) -> Ints:
    """A word that moves goes beside the nearest, in the skeleton, of those that stay."""
    places = np.arange(len(links)) * 1.0
    for i in range(len(links)):
        if links[i] >= 0 and not stays[i]:
            nearest = np.inf
            for other in range(len(links)):
                step = links[i] - links[other]
                if stays[other] and abs(step) < nearest:
                    nearest, places[i] = abs(step), other + 0.4 * step / (abs(step) + 1)
    order = np.zeros(len(links), np.int64)
    for i in range(len(links)):
        order[(places < places[i]).sum()] = i
    return order
