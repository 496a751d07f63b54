"""Viterbi search under an n-gram model, through slots that each have several options.

The recaser chooses among the cases of each word with it, and the dictionary among senses.
"""

from typing import NamedTuple

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, group_of, take_groups
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import EOS


class Choices(NamedTuple):
    """Lines of slots, slots of one or more options, and options of any number of words."""

    lines: Ints  # offsets into the slots
    slots: Ints  # offsets into the options
    options: Ints  # offsets into the words
    words: Ids
    bonuses: Floats  # added to each option's log probability


def best_options(model: NgramModel, choices: Choices, beam: float = np.inf) -> Ints:
    """The option that each slot takes in its line's best sentence; of equals, the earlier.

    All lines advance together, a slot at a time, so the work is done on whole arrays. A path
    more than `beam` below its line's best is given up; with none, the search is exact.
    """
    lengths = np.diff(choices.lines)
    lines = np.arange(len(lengths))  # of each live path, and sorted
    states, scores = np.full(len(lines), model.start), np.zeros(len(lines))
    steps: list[tuple[Ints, Ints, Ints]] = []
    for position in range(int(lengths.max(initial=0))):
        going = np.flatnonzero(lengths[lines] > position)
        options, offsets = take_groups(choices.slots, choices.lines[lines[going]] + position)
        parents = going[group_of(offsets)]
        lines, states = lines[parents], states[parents]
        scores = scores[parents] + choices.bonuses[options]
        _extend(model, choices, options, states, scores)
        ending = np.flatnonzero(lengths[lines] == position + 1)
        scores[ending] += model.advance(states[ending], EOS)[0]
        states[ending] = 0  # so that only the best whole path is kept
        tops = np.full(len(lengths), -np.inf)
        np.maximum.at(tops, lines, scores)
        near = np.flatnonzero(scores >= tops[lines] - beam)
        order = near[np.lexsort((-scores[near], states[near], lines[near]))]
        first = np.ones(len(order), bool)
        first[1:] = (np.diff(lines[order]) != 0) | (np.diff(states[order]) != 0)
        kept = np.sort(order[first])
        lines, states, scores = lines[kept], states[kept], scores[kept]
        steps.append((lines, options[kept], parents[kept]))
    return _trace(choices, steps)


def _extend(
    model: NgramModel, choices: Choices, options: Ints, states: Ints, scores: Floats
) -> None:
    """Move each path's state and score past the words of its option."""
    starts = choices.options[options]
    sizes = choices.options[options + 1] - starts
    for word in range(int(sizes.max())):
        rows = np.flatnonzero(sizes > word)
        log_probs, states[rows] = model.advance(states[rows], choices.words[starts[rows] + word])
        scores[rows] += log_probs


def _trace(choices: Choices, steps: list[tuple[Ints, Ints, Ints]]) -> Ints:
    lengths = np.diff(choices.lines)
    best = np.zeros(len(choices.slots) - 1, np.int64)
    paths = np.zeros(0, np.int64)
    for position, (lines, options, parents) in reversed(list(enumerate(steps))):
        paths = np.concatenate((paths, np.flatnonzero(lengths[lines] == position + 1)))
        best[choices.lines[lines[paths]] + position] = options[paths]
        paths = parents[paths]
    return best
