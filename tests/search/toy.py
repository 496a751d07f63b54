"""Small lattices and frames, and all that they hold."""

import itertools
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from repass.data.form import Form
from repass.data.lattice.graph import Lattice
from repass.data.nbest import NBest

WORDS = ["a", "cat", "hat", "red", "the", "zebu"]  # no model knows the last


class Repeats:
    """A user's feature, with no `score`."""

    def start(self, nbest):
        return [None] * len(nbest)

    def step(self, states, words):
        return [-(last == word) for last, word in zip(states, words, strict=True)], words

    def end(self, states):
        return [-(last == "the") for last in states]


def lattice(rng, nodes, words=WORDS):
    pairs = [(a, b) for a in range(nodes) for b in range(a + 1, min(a + 3, nodes))]
    arcs = [(a, b) for a, b in pairs for _ in range(rng.integers(b == a + 1, 3))]
    ac, lm = -3 * rng.random((2, len(arcs)))
    sources, targets = np.array(arcs, int).reshape(-1, 2).T
    labels, scores = rng.integers(len(words) + 1, size=len(arcs)), {"ac": ac, "score": ac + lm}
    times = np.stack([sources, targets], 1)
    return Lattice.from_arcs(sources, targets, labels, ["", *words], scores, times, end=nodes - 1)


def all_paths(lattice, weights, node=0):
    """Each text with its best total."""
    found, totals = {"": 0.0} if node == lattice.nodes - 1 else {}, lattice.totals(weights)
    for arc in range(*lattice.offsets[node : node + 2]):
        for rest, total in all_paths(lattice, weights, lattice.targets[arc]).items():
            text = f"{lattice.words[lattice.labels[arc]]} {rest}".strip()
            found[text] = max(found.get(text, -math.inf), total + totals[arc])
    return found


def all_texts(frames):
    """Each text with the log of the sum over its alignments."""
    found, (length, size) = defaultdict(float), frames.logprobs.shape
    for path in itertools.product(range(size), repeat=length):
        text = "".join(frames.symbols[at] for at, _ in itertools.groupby(path))
        found[" ".join(text.split())] += math.exp(frames.logprobs[range(length), path].sum())
    return {text: math.log(total) for text, total in found.items()}


def listed(texts, case="lower"):
    nbest = NBest.from_lists([list(texts)], source=["tac der a"])
    return replace(nbest, form=Form(case), context=[{"prompt": "a cat", "terms": ["the the"]}])
