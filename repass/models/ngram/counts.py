"""Counting the n-grams of a text in linear time."""

from dataclasses import dataclass

import numpy as np

from repass.compiled import lean_kernel
from repass.data.arrays import Ids, Ints, offsets_of
from repass.models.ngram.trie import BOS


@dataclass(frozen=True)
class Counts:
    """The distinct n-grams of one order, sorted. Links count within the order below."""

    parents: Ids  # without the last word
    suffixes: Ids  # without the first word
    words: Ids  # the last word
    counts: Ids


def count_ngrams(stream: Ids, size: int, order: int) -> list[Counts]:
    """Count in a stream of sentences with their markers, over a vocabulary of `size` words.

    Given the places of all n-grams in sorted order, one stable counting sort by the word before
    each gives those of the (n + 1)-grams in sorted order.
    """
    frequencies = np.bincount(stream, minlength=size)
    root, words = np.zeros(size, np.int32), np.arange(size, dtype=np.int32)
    levels = [Counts(root, root, words, frequencies.astype(np.int32))]
    firsts = np.arange(size + 1)  # where the n-grams of each first word start in the last level
    # For each n-gram of the stream, in sorted order: its place, and its number in the last level.
    found, spare = np.empty((len(stream), 2), np.int32), np.empty((len(stream), 2), np.int32)
    spare[:, 0], spare[:, 1] = np.arange(1, len(stream) + 1, dtype=np.int32), stream
    buckets = offsets_of(frequencies)
    _distribute(spare, stream, buckets.copy(), found)
    for _ in range(2, order + 1):
        below, before, sizes = levels[-1], np.empty(len(found), np.int32), np.zeros(size, np.int64)
        _look_back(stream, found, before, sizes)
        buckets = offsets_of(sizes)
        _distribute(found, before, buckets.copy(), spare)
        found, spare = spare[: buckets[-1]], found
        parents, suffixes, counts = (np.empty(len(found), np.int32) for _ in range(3))
        _merge(found, buckets, suffixes, counts, sizes)
        for array in (parents, suffixes, counts):
            array.resize(sizes.sum(), refcheck=False)
        firsts_below, firsts = firsts, offsets_of(sizes)
        _find_parents(below.parents[suffixes], firsts, below.suffixes, firsts_below, parents)
        levels.append(Counts(parents, suffixes, below.words[suffixes], counts))
    return levels


@lean_kernel
def _look_back(stream: Ids, found: Ids, before: Ids, sizes: Ints) -> None:
    """The word before each n-gram, or -1 at the start of a sentence, and how often each is."""
    for row in range(len(found)):
        before[row] = stream[found[row, 0] - 1] if stream[found[row, 0]] != BOS else -1
    for word in before:
        if word >= 0:
            sizes[word] += 1


@lean_kernel
def _distribute(found: Ids, before: Ids, buckets: Ints, result: Ids) -> None:
    """Move each row to the bucket of the word before it, and its place back to that word."""
    for row, word in enumerate(before):
        if word >= 0:
            result[buckets[word], 0], result[buckets[word], 1] = found[row, 0] - 1, found[row, 1]
            buckets[word] += 1


@lean_kernel
def _merge(found: Ids, buckets: Ints, suffixes: Ids, counts: Ids, sizes: Ints) -> None:
    """Rows of one bucket and suffix are one n-gram, whose number replaces the suffix's."""
    number = -1
    for word in range(len(sizes)):
        first, previous, count = number, -1, 0
        for row in range(buckets[word], buckets[word + 1]):
            new = found[row, 1] != previous
            number, count, previous = number + new, count * (1 - new) + 1, found[row, 1]
            found[row, 1], suffixes[number], counts[number] = number, previous, count
        sizes[word] = number - first


@lean_kernel
def _find_parents(
    middles: Ids, firsts: Ints, suffixes_below: Ids, firsts_below: Ints, parents: Ids
) -> None:
    """A parent has the n-gram's first word, and its middle as suffix. Both levels are sorted so."""
    for word in range(len(firsts) - 1):
        parent = firsts_below[word]
        for gram in range(firsts[word], firsts[word + 1]):
            while suffixes_below[parent] != middles[gram]:
                parent += 1
            parents[gram] = parent
