"""The compiled passes over a corpus that train and apply one direction of the aligner.

They visit the predicted tokens word by word, not sentence by sentence. One word's row of the
translation table is then spread over a dense array, and no pair of words is ever looked up.
"""

import math

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints

NULL = 0  # the given word that stands for no link
NULL_PROBABILITY = 0.08
FLOOR = 1e-9  # the least translation probability, which unknown words get


@kernel
def group_by_word(ids: Ids, words: int) -> tuple[Ints, Ints]:
    """Word w occurs at the positions `order[starts[w]:starts[w + 1]]`; returns both."""
    starts = np.zeros(words + 2, np.int64)
    for word in ids:
        starts[word + 2] += 1
    for word in range(2, len(starts)):
        starts[word] += starts[word - 1]
    order = np.empty(len(ids), np.int64)
    for token in range(len(ids)):
        order[starts[ids[token] + 1]] = token
        starts[ids[token] + 1] += 1
    return order, starts[:-1]


@kernel
def cooccurrences(starts: Ints, spans: Ints, given: Ids, given_words: int, columns: Ids) -> Ints:
    """The offsets of the table's rows: for each word, NULL and the given words seen with it.

    The words themselves are written to `columns`, unless it is empty.
    """
    rows = np.zeros(len(starts), np.int64)
    last_seen_with = np.full(given_words, -1, np.int64)
    size = 0
    for word in range(len(starts) - 1):
        if starts[word + 1] > starts[word]:
            if len(columns):
                columns[size] = NULL
            size += 1
        for token in range(starts[word], starts[word + 1]):
            for at in range(spans[token, 0], spans[token, 1]):
                if last_seen_with[given[at]] != word:
                    last_seen_with[given[at]] = word
                    if len(columns):
                        columns[size] = given[at]
                    size += 1
        rows[word + 1] = size
    return rows


@kernel
def expect(
    starts: Ints,
    spans: Ints,
    places: Floats,
    given: Ids,
    given_words: int,
    rows: Ints,
    columns: Ids,
    probabilities: Floats,
    tension: float,
) -> tuple[Floats, float, Ids, Floats]:
    """The E step, and the best links.

    Returns the expected count of each table entry, a link's mean distance from the diagonal,
    and for each token its best given position (-1 for none) and its probability.
    """
    counts = np.zeros(len(columns))
    best = np.full(len(places), -1, np.int32)
    likelihoods = np.zeros(len(places))
    translation, tally = np.full(given_words, FLOOR), np.zeros(given_words)
    joint = np.zeros(0)
    distance = linked = 0.0
    for word in range(len(starts) - 1):
        if starts[word] == starts[word + 1]:
            continue
        for entry in range(rows[word], rows[word + 1]):
            translation[columns[entry]] = max(probabilities[entry], FLOOR)
        for token in range(starts[word], starts[word + 1]):
            first, length = spans[token, 0], spans[token, 1] - spans[token, 0]
            if length > len(joint):
                joint = np.zeros(length)
            scale = (1 - NULL_PROBABILITY) / _diagonal(places[token], length, tension, joint)
            null = top = total = NULL_PROBABILITY * translation[NULL]
            for at in range(length):
                joint[at] *= scale * translation[given[first + at]]
                total += joint[at]
                if joint[at] > top:
                    top, best[token] = joint[at], at
            likelihoods[token] = total
            tally[NULL] += null / total
            linked += 1 - null / total
            for at in range(length):
                posterior = joint[at] / total
                tally[given[first + at]] += posterior
                distance += posterior * abs((at + 1) / length - places[token])
        for entry in range(rows[word], rows[word + 1]):
            counts[entry] = tally[columns[entry]]
            translation[columns[entry]], tally[columns[entry]] = FLOOR, 0.0
    return counts, distance / linked, best, likelihoods


@kernel
def prior_distance(tension: float, shapes: Ints, repeats: Ints) -> float:
    """A link's mean distance from the diagonal before any word is seen.

    The corpus has `repeats[k]` pairs with the (given, predicted) lengths `shapes[k]`.
    """
    distance = tokens = 0.0
    for shape in range(len(shapes)):
        length, predicted = shapes[shape, 0], shapes[shape, 1]
        weights = np.zeros(length)
        for position in range(predicted):
            place = (position + 1) / predicted
            share = repeats[shape] / _diagonal(place, length, tension, weights)
            for at in range(length):
                distance += share * weights[at] * abs((at + 1) / length - place)
        tokens += repeats[shape] * predicted
    return distance / tokens


@kernel
def _diagonal(place: float, length: int, tension: float, weights: Floats) -> float:
    """Fill in exp(-tension |i / length - place|) for i from 1, and return the sum."""
    rising, step = math.exp(-tension * place), math.exp(tension / length)
    total = 0.0
    for at in range(length):
        rising *= step
        weights[at] = min(rising, 1 / rising)
        total += weights[at]
    return total
