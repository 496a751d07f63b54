"""Joining the n-grams of each order into one trie, for the trainer and the ARPA reader."""

from dataclasses import dataclass

import numpy as np

from repass.data.arrays import Ids, Singles
from repass.errors import RepassError
from repass.models.ngram.trie import MAX_NODES, Trie, link_suffixes


@dataclass
class Level:
    """The n-grams of one order, sorted by parent and word. Links count within the level below."""

    parents: Ids
    words: Ids
    log_probs: Singles  # NaN for a context that is needed but has no probability of its own
    backoffs: Singles
    suffixes: Ids | None = None  # found by search if they are not known


def build_trie(levels: list[Level]) -> Trie:
    """Empties `levels` as it goes, so that a large model is not held twice."""
    starts = np.cumsum([0, 1, *(len(level.words) for level in levels)]).tolist()
    nodes, inner = starts[-1], starts[-2]
    if nodes > MAX_NODES:
        raise RepassError(f"{nodes:,} n-grams are too many. Prune, or use a KenLM binary.")
    words, suffixes = np.zeros(nodes, np.int32), np.zeros(nodes, np.int32)
    log_probs, backoffs = np.zeros(nodes, np.float32), np.zeros(inner, np.float32)
    children = np.ones(inner + 1, np.int32)
    linked = all(level.suffixes is not None for level in levels)
    while levels:
        below, start, end = starts[len(levels) - 1 : len(levels) + 2]
        level = levels.pop()
        words[start:end], log_probs[start:end] = level.words, level.log_probs
        if end <= inner:
            backoffs[start:end] = level.backoffs
        if level.suffixes is not None:
            suffixes[start:end] = level.suffixes + below
        sizes = np.bincount(level.parents, minlength=start - below)
        children[below + 1 : start + 1] = start + np.cumsum(sizes)
    # Read-only views have the type of mapped arrays, so each kernel is compiled once.
    trie = Trie(words[:], log_probs[:], suffixes[:], backoffs, children)
    for array in trie:
        array.flags.writeable = False
    if not linked:
        link_suffixes(trie, suffixes, log_probs)
    return trie
