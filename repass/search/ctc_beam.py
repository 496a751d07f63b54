"""The compiled part of the CTC search: the beam, from frame to frame."""

from typing import NamedTuple

import numpy as np

from repass.compiled import kernel, lean_kernel
from repass.data.arrays import Bools, Floats, Ints, Singles
from repass.models.ngram.trie import first_from
from repass.search.beam import MIX, merged

# The prefix tree has a row for each sequence of symbols that was ever in a beam.
PARENT, SYMBOL, FRAME, DEPTH, HASH = range(5)
LENGTH, WORD = 5, 6  # of its unfinished word: how many symbols, and their hash
HISTORY, CLOSED = 7, 8  # its finished words; those with the unfinished one, or -1 if not yet scored
LOOKAHEAD = 9  # and the columns after it: the unfinished word's node in each feature's trie
# A hypothesis has the probability of its alignments that end in a blank, that of the others, and
# the features' score with their estimate for the unfinished word.
_AFTER_BLANK, _AFTER_SYMBOL, _BONUS = range(3)
_LEAST = 14.0  # no symbol is tried that is further below its frame's best, or half the threshold
_OPTIONS = 32  # the most symbols that are tried at a frame


class Symbols(NamedTuple):
    codes: Ints  # the first symbol that is spelt alike; -1 for a blank
    starts_word: Bools  # it begins with a space
    ends_word: Bools  # it ends with one
    letters: Ints
    offsets: Ints


class Tries(NamedTuple):
    children: Ints  # for each node, the range of its children, which are sorted by letter
    letters: Ints
    values: Floats
    roots: Ints  # by recording and feature: the root, and the node of any other prefix


class Limits(NamedTuple):
    weight: float
    threshold: float
    beam: int
    spare: int


class Beams(NamedTuple):
    """Each array is by recording."""

    frames: Ints  # the next one
    sizes: Ints
    nodes: Ints
    values: Floats
    scales: Floats  # the log of what the probabilities were divided by, lest they underflow


@kernel
def advance(
    logprobs: Singles,
    bounds: Ints,
    symbols: Symbols,
    tries: Tries,
    limits: Limits,
    beams: Beams,
    tree: Ints,
    used: int,
    scores: Floats,
    keys: Ints,
    scored: bool,
) -> tuple[int, bool, Ints]:
    """The rows of the tree now used, whether it is full, and the nodes that wait for a score."""
    weight, threshold, beam, spare = limits
    waiting, waits, full = np.full(beams.nodes.size, 0), 0, False
    options, ranks = np.full(_OPTIONS + 1, 0), np.full(beam + spare, 0.0)
    for own in range(len(beams.sizes)):
        nodes, values, waited = beams.nodes[own], beams.values[own], waits
        while beams.frames[own] < bounds[own + 1]:
            frame, size, best = logprobs[beams.frames[own]], beams.sizes[own], -np.inf
            count = _likeliest(frame, min(_LEAST, threshold / weight / 2), options)
            top = frame[options[0]]
            if count == 1 and symbols.codes[options[0]] < 0:  # a sure blank changes no rank
                for at in range(size):
                    values[at, 0], values[at, 1] = values[at, 0] + values[at, 1], 0.0
                beams.scales[own] += top
                beams.frames[own] += 1
                continue
            for at in range(size):
                ranks[at] = weight * np.log(values[at, 0] + values[at, 1]) + values[at, _BONUS]
                best = max(best, ranks[at])
            for at in range(size):  # each becomes the least log probability that may extend it
                ranks[at] = top + (best - threshold - ranks[at]) / weight
                for symbol in options[:count] if tree[nodes[at], CLOSED] < 0 else options[:0]:
                    closes = (
                        symbols.starts_word[symbol] or symbols.ends_word[tree[nodes[at], SYMBOL]]
                    )
                    if closes and frame[symbol] >= ranks[at] and symbols.codes[symbol] >= 0:
                        waiting[waits], waits = nodes[at], waits + 1
                        break
            full |= used + size * count > len(tree)
            if full or waits > waited:
                break
            given = nodes[:size], values, ranks, frame, options[:count], symbols, tries, tree
            found, grown = _extended(*given, used, scores, tries.roots[own], scored)
            used, kept, scale = _keep(found, grown, nodes, values, tree, used, keys, limits)
            for node in nodes[:kept]:
                if tree[node, FRAME] < 0:
                    tree[node, FRAME] = beams.frames[own]
            beams.sizes[own] = kept
            beams.scales[own] += scale
            beams.frames[own] += 1
    return used, full, waiting[:waits]


@kernel
def _extended(
    nodes: Ints,
    values: Floats,
    floors: Floats,
    frame: Singles,
    options: Ints,
    symbols: Symbols,
    tries: Tries,
    tree: Ints,
    used: int,
    scores: Floats,
    roots: Ints,
    scored: bool,
) -> tuple[Ints, Floats]:
    """The candidates' nodes and values: first the beam's own, then new ones from `used` on."""
    size = count = len(nodes)
    found = np.full(size * (len(options) + 1), 0)
    grown, table = np.full((len(found), 3), 0.0), np.full(2 * len(found) + 1, -1)
    for at in range(size):
        found[at], grown[at, _BONUS] = nodes[at], values[at, _BONUS]
        table[_slot(table, found, tree, tree[nodes[at], HASH])] = at
    for option in options:
        symbol, chance = symbols.codes[option], np.exp(np.float64(frame[option]))
        is_space = symbol >= 0 and symbols.offsets[symbol] == symbols.offsets[symbol + 1]
        for at in range(size):
            node, mass = nodes[at], (values[at, 0] + values[at, 1]) * chance
            if symbol < 0 or (is_space and tree[node, LENGTH] == 0):
                grown[at, _AFTER_BLANK] += mass
                continue
            if symbol == tree[node, SYMBOL]:
                grown[at, _AFTER_SYMBOL] += values[at, _AFTER_SYMBOL] * chance
                mass = values[at, _AFTER_BLANK] * chance
            if frame[option] < floors[at] or mass == 0:
                continue
            code = _hashed(tree[node, HASH], symbol)
            slot = _slot(table, found, tree, code)
            if table[slot] < 0:
                found[count], table[slot] = used + count - size, count
                _grow(tree, found[count], node, symbol, is_space, symbols, roots, scored)
                tree[found[count], HASH] = code
                estimate = _look_ahead(tree, found[count], symbols, tries, roots)
                grown[count, _BONUS] = scores[tree[found[count], HISTORY]] + estimate
                count += 1
            grown[table[slot], _AFTER_SYMBOL] += mass
    return found[:count], grown[:count]


@kernel
def _keep(
    found: Ints,
    grown: Floats,
    nodes: Ints,
    values: Floats,
    tree: Ints,
    used: int,
    keys: Ints,
    limits: Limits,
) -> tuple[int, int, float]:
    """Fill the beam. Gives the rows of the tree now used, the beam's size, and its log scale."""
    ranks, futures = np.full(len(found), 0.0), np.full(len(found), 0)
    first, alike = 0, np.full(len(found), 0)
    for at, node in enumerate(found):
        ranks[at] = limits.weight * np.log(grown[at, 0] + grown[at, 1]) + grown[at, _BONUS]
        futures[at] = _hashed(keys[tree[node, HISTORY]], tree[node, WORD])
        first = at if ranks[at] > ranks[first] else first
    leaders, spares = merged(alike, futures, ranks, limits.beam, limits.threshold), 0
    for at in range(len(found)):
        if leaders[at] < 0 or leaders[at] == at:
            ranks[at] = -np.inf  # so that only the others have a rank
        else:
            spares += 1
    if spares > limits.spare:
        kept_spares = merged(alike, found, ranks, limits.spare, limits.threshold)
        for at in range(len(found)):
            if leaders[at] != at and kept_spares[at] < 0:
                leaders[at] = -1
    size, total, old = 0, grown[first, 0] + grown[first, 1], used
    for at, node in enumerate(found):
        if leaders[at] >= 0:
            nodes[size] = node
            if node >= old:
                for column in range(tree.shape[1]):
                    tree[used, column] = tree[node, column]
                nodes[size], used = used, used + 1
            values[size, 0], values[size, 1] = grown[at, 0] / total, grown[at, 1] / total
            values[size, _BONUS], size = grown[at, _BONUS], size + 1
    return used, size, np.log(total)


@lean_kernel
def _likeliest(frame: Singles, margin: float, options: Ints) -> int:
    """Write the symbols within `margin` of the best, best first, and count them."""
    least, count = -np.inf, 0
    for logprob in frame:
        least = max(least, logprob - margin)
    for symbol in range(len(frame)):
        if frame[symbol] >= least:
            at, count = count, min(count + 1, _OPTIONS)
            while at and frame[options[at - 1]] < frame[symbol]:
                options[at], at = options[at - 1], at - 1
            options[at] = symbol
    return count


@lean_kernel
def _grow(
    tree: Ints,
    new: int,
    node: int,
    symbol: int,
    is_space: bool,
    symbols: Symbols,
    roots: Ints,
    scored: bool,
) -> None:
    for column in range(tree.shape[1]):
        tree[new, column] = tree[node, column]
    if symbols.starts_word[symbol] or (
        tree[node, LENGTH] and symbols.ends_word[tree[node, SYMBOL]]
    ):
        tree[new, HISTORY], tree[new, LENGTH], tree[new, WORD] = tree[node, CLOSED], 0, 0
        for feature in range(len(roots)):
            tree[new, LOOKAHEAD + feature] = roots[feature, 0]
    tree[new, PARENT], tree[new, SYMBOL], tree[new, FRAME] = node, symbol, -1
    tree[new, DEPTH] += 1
    if not is_space:
        tree[new, LENGTH], tree[new, WORD] = tree[new, LENGTH] + 1, _hashed(tree[new, WORD], symbol)
    tree[new, CLOSED] = -1 if scored and not is_space else tree[new, HISTORY]


@lean_kernel
def _look_ahead(tree: Ints, new: int, symbols: Symbols, tries: Tries, roots: Ints) -> float:
    """Follow the new node's symbol in each trie, and sum the values there."""
    total, symbol = 0.0, tree[new, SYMBOL]
    for feature in range(len(roots)):
        node = tree[new, LOOKAHEAD + feature]
        for at in range(symbols.offsets[symbol], symbols.offsets[symbol + 1]):
            end = tries.children[node, 1]
            node = first_from(tries.letters, tries.children[node, 0], end, symbols.letters[at])
            if node == end or tries.letters[node] != symbols.letters[at]:
                node = roots[feature, 1]
        tree[new, LOOKAHEAD + feature] = node
        total += tries.values[node]
    return total


@lean_kernel
def _hashed(code: int, number: int) -> int:
    code = (code * MIX + number + 1) * MIX
    return code ^ (code >> 29)


@lean_kernel
def _slot(table: Ints, found: Ints, tree: Ints, code: int) -> int:
    """Where the candidate with this hash is in the table, or else a free place for it."""
    slot = ((code >> 8) & 0xFFFFFFF) * len(table) >> 28
    while table[slot] >= 0 and tree[found[table[slot]], HASH] != code:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def trace(tree: Ints, nodes: Ints, offsets: Ints) -> Ints:
    """Each node with its ancestors before it, as many as the offsets leave room for."""
    chain = np.full(offsets[-1], 0)
    for at, node in enumerate(nodes):
        for place in range(offsets[at + 1] - 1, offsets[at] - 1, -1):
            chain[place], node = node, tree[node, PARENT]
    return chain
