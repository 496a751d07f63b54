"""The beam search over one piece, and the features of any path through it.

A hypothesis records the places that it has used up, the n-gram items that it has counted, and for
each sequence a *cursor*: the place after its last word. It continues with the word at any cursor
that the `Switches` allow, or if they allow skips, with any sequence's first unused word. Places are
numbered within the piece.
"""

from typing import NamedTuple

import numpy as np

from repass.combine.bits import HASH_MULTIPLIER, ONE, Bits, count_bits, has_bit, set_bit
from repass.combine.memt.align import Links
from repass.combine.memt.ngrams import AGAIN, CHILD, KEY, SIBLING, SIZE, SUFFIX
from repass.combine.memt.sequences import END
from repass.combine.memt.switches import Switches
from repass.compiled import kernel
from repass.data.arrays import Floats, Ids, Ints, Singles
from repass.models.ngram.trie import Trie, step

_MEMO = 1 << 12
_ALL = ~np.uint64(0)
_GRAM, _LM, _ORIGIN = 0, 1, 2  # the fields of both a hypothesis and a step
_NODE = 3  # a hypothesis's last field
_ROW, _PLACE = 3, 4  # and a step's


class Piece(NamedTuple):
    starts: Ints  # of the sequences
    unigrams: Ids  # for each place, its word's first item
    items: Ids
    lm_words: Ids  # for each place, its words in the language model, padded with -1
    lm_start: int


class Scores(NamedTuple):
    """The model's weights as they apply to one piece."""

    items: Floats
    places: Floats
    endings: Floats  # for ending at each length, up to the greatest allowed
    lm: float
    own_gains: Floats  # for pruning: what each place adds in its own sequence, but for the LM
    target: float  # and the length to expect


@kernel
def _sum_over(future: Floats, word: int, bits: np.uint64) -> float:
    total = 0.0
    while bits:
        total += future[64 * word + count_bits(~bits & (bits - ONE))]
        bits &= bits - ONE
    return total


@kernel
def _extend(items: Ids, gram: int, unigram: int) -> int:
    """The longest known n-gram that is an end of `gram` and then the word."""
    while gram >= 0:
        child = items[gram, CHILD]
        while child >= 0:
            if items[child, KEY] == items[unigram, KEY]:
                return int(child)
            child = items[child, SIBLING]
        gram = items[gram, SUFFIX]
    return unigram


@kernel
def _uncounted(items: Ids, counted: Bits, row: int, item: int) -> int:
    while item >= 0 and has_bit(counted, row, item):
        item = items[item, AGAIN]
    return item


@kernel
def _cache_lm_step(trie: Trie, words: Ids, state: int, memo: Floats) -> None:
    """Note a place's log probability in a state, and the state after it."""
    memo[1] = 0.0
    for word in words:
        if word >= 0:
            log_prob, state = step(trie, state, word)
            memo[1] += log_prob
    memo[2] = state


@kernel
def _future_scores(piece: Piece, trie: Trie, own_gains: Floats, lm_weight: float) -> Floats:
    """What each place may yet add while it is unused. The sequences share it."""
    starts, future, memo = piece.starts, np.zeros(len(own_gains)), np.empty(3)
    for sequence in range(len(starts) - 1):
        memo[2] = piece.lm_start
        for place in range(starts[sequence], starts[sequence + 1] - 1):
            _cache_lm_step(trie, piece.lm_words[place], int(memo[2]), memo)
            future[place] = max(own_gains[place] + lm_weight * memo[1], 0) / (len(starts) - 1)
    return future


@kernel
def _follow(
    starts: Ints, links: Links, unigrams: Ids, cursors: Ids, used: Bits, row: int, new: int, at: int
) -> int:
    """Fill the row `new` with the cursors of `row` moved past the word `at`. Gives its hash."""
    code = np.int64(0)
    for sequence in range(len(starts) - 1):
        cursor, front = cursors[row, 0, sequence], cursors[row, 1, sequence]
        matched = starts[sequence] + links[at, sequence] if links[at, sequence] >= 0 else -1
        if cursor >= 0 and unigrams[cursor] == unigrams[at]:
            matched = cursor
        elif matched < 0 <= front and unigrams[front] == unigrams[at]:
            matched = front
        cursor = -1
        if matched >= 0:
            set_bit(used, new, matched)
            # One used word may be emitted again: it was perhaps linked in error.
            if not (has_bit(used, new, matched + 1) and has_bit(used, new, matched + 2)):
                cursor = matched + 1
        while 0 <= front < starts[sequence + 1] - 1 and has_bit(used, new, front):
            front += 1
        cursors[new, 0, sequence], cursors[new, 1, sequence] = cursor, front
        code = (code + cursor) * HASH_MULTIPLIER
    for word in range(used.shape[1]):
        code = (code ^ (code >> 29) ^ np.int64(used[new, word])) * HASH_MULTIPLIER
    return int(code)


@kernel
def _count_items(items: Ids, counted: Bits, row: int, new: int, gram: int) -> None:
    """Give a new row the items of another, and those that end in this n-gram."""
    for word in range(counted.shape[1]):
        counted[new, word] = counted[row, word]
    while gram >= 0:
        item = _uncounted(items, counted, new, gram)
        if item >= 0:
            set_bit(counted, new, item)
        gram = items[gram, SUFFIX]


@kernel
def _narrow(switches: Switches, now: Bits, later: Bits, row: int, new: int, at: int) -> int:
    """Give a new row the groups that may still follow after the word `at`. Gives their hash."""
    code, group = np.int64(0), switches.groups[at]
    for word in range(now.shape[1]):
        later[new, word] = later[row, word] & switches.far[group, word]
        now[new, word] = now[row, word] & switches.near[group, word]
        if switches.stops[at]:
            now[new, word] = later[new, word]
        code = (code ^ (code >> 29) ^ np.int64(now[new, word])) * HASH_MULTIPLIER
        code = (code ^ (code >> 29) ^ np.int64(later[new, word])) * HASH_MULTIPLIER
    return int(code ^ (code >> 29))


@kernel
def search(
    piece: Piece, switches: Switches, sets: Bits, trie: Trie, scores: Scores, beam: int
) -> tuple[Ids, Floats, int]:
    """A lattice: each arc's start, end and place; the best score through it; the number of nodes.

    Node 0 is the start and node 1 the end. Each word sequence has at most one path.
    """
    starts, unigrams, items, lm_words, lm_start = piece
    gains, bonuses, endings, lm_weight, own_gains, target = scores
    sequences, places, width = len(starts) - 1, len(unigrams), sets.shape[1]
    future = _future_scores(piece, trie, own_gains, lm_weight)
    # A row is a hypothesis. The first `beam` rows and the rest take turns, length by length.
    used = np.zeros((2 * beam, width), np.uint64)
    counted = np.zeros((2 * beam, len(items) // 64 + 1), np.uint64)
    cursors = np.full((2 * beam, 2, sequences), -1, np.int32)  # the cursors, and the first unused
    states = np.zeros((2 * beam, 4), np.int64)
    totals, remaining = np.zeros(2 * beam), np.full(2 * beam, future.sum())
    now = np.full((2 * beam, switches.near.shape[1]), _ALL)  # the groups allowed in this sentence
    later = now.copy()  # and in those after it
    cursors[0, int(switches.skips)], states[0, _LM] = starts[:-1], lm_start
    steps = np.empty((2 * sequences * beam, 5), np.int64)  # the ways to go on by one word
    reached, priority = np.empty(len(steps)), np.empty(len(steps))
    arcs = np.empty((3 * beam * len(endings), 3), np.int32)
    through, memo = np.empty(len(arcs)), np.full((_MEMO, 3), -1.0)
    offered = np.full(len(items), -1)  # for each word, the last node that went on with it
    known = np.empty((1 << int(np.log2(beam) + 3), 2), np.int64)  # for recombining: hash, node
    first, end, nodes, count = 0, 1, 2, 0
    for length in range(len(endings)):
        # Score each distinct word that each hypothesis can go on with.
        size = 0
        for row in range(first, end):
            node = states[row, _NODE]
            for turn in range(-1, (1 + switches.skips) * sequences):  # the last word's goes first
                kind = int(turn >= sequences)
                sequence = states[row, _ORIGIN] if turn < 0 else turn - kind * sequences
                place = cursors[row, kind, sequence]
                if place < 0 or offered[unigrams[place]] == node:
                    continue
                if not has_bit(now, row, switches.groups[place]):
                    continue
                offered[unigrams[place]] = node
                code = states[row, _LM] * places + place
                slot = (code * HASH_MULTIPLIER >> 40) & (_MEMO - 1)
                if memo[slot, 0] != code:
                    memo[slot, 0] = code
                    _cache_lm_step(trie, lm_words[place], states[row, _LM], memo[slot])
                total = totals[row] + bonuses[place] + lm_weight * memo[slot, 1]
                longest = gram = _extend(items, states[row, _GRAM], unigrams[place])
                while gram >= 0:
                    item = _uncounted(items, counted, row, gram)
                    total += gains[item] if item >= 0 else 0.0
                    gram = items[gram, SUFFIX]
                if items[longest, KEY] == END:
                    arcs[count, 0], arcs[count, 1], arcs[count, 2] = node, 1, place
                    through[count] = total + endings[length]
                    count += 1
                    continue
                unused, left = places - sequences, remaining[row]
                for word in range(width):
                    unused -= count_bits(used[row, word] | sets[place, word])
                    left -= _sum_over(future, word, sets[place, word] & ~used[row, word])
                # What is left counts only as far as an output of the usual length has room for it.
                room = sequences * max(target - length - 1, 0) / max(unused, 1)
                reached[size], priority[size] = total, total + left * min(room, 1.0)
                steps[size, _ROW], steps[size, _PLACE], steps[size, _ORIGIN] = row, place, sequence
                steps[size, _GRAM], steps[size, _LM] = longest, memo[slot, 2]
                size += 1

        # Take the most promising steps until the next beam is full.
        first = end = beam - first
        known[:, 1] = -1
        for taken in np.argsort(-priority[:size])[: 2 * beam]:
            row, place, gram = steps[taken, _ROW], steps[taken, _PLACE], steps[taken, _GRAM]
            for word in range(width):
                used[end, word] = used[row, word] | sets[place, word]
            while gram >= 0 and items[gram, CHILD] < 0:  # keep only context that can matter
                gram = items[gram, SUFFIX]
            code = _follow(starts, switches.links, unigrams, cursors, used, row, end, place)
            code += _narrow(switches, now, later, row, end, place)
            code = ((code + gram) * HASH_MULTIPLIER + steps[taken, _LM]) * HASH_MULTIPLIER
            slot = (code >> 40) & (len(known) - 1)
            while known[slot, 1] >= 0 and known[slot, 0] != code:
                slot = (slot + 1) & (len(known) - 1)
            if known[slot, 1] < 0:
                known[slot, 0], known[slot, 1] = code, nodes
                states[end, _GRAM], states[end, _LM] = gram, steps[taken, _LM]
                states[end, _NODE], states[end, _ORIGIN] = nodes, steps[taken, _ORIGIN]
                totals[end], remaining[end] = reached[taken], remaining[row]
                for word in range(width):
                    remaining[end] -= _sum_over(future, word, used[end, word] & ~used[row, word])
                _count_items(items, counted, row, end, steps[taken, _GRAM])
                nodes, end = nodes + 1, end + 1
            arcs[count, 0], arcs[count, 1] = states[row, _NODE], known[slot, 1]
            arcs[count, 2], through[count] = place, reached[taken]
            count += 1
            if end == first + beam:
                break
    return arcs[:count], through[:count], nodes


@kernel
def measure(
    piece: Piece, trie: Trie, values: Singles, paths: Ints, offsets: Ints, sums: Floats
) -> Floats:
    """Each path's LM score. `sums` gets the `values` of its items: [paths, orders, values]."""
    _, unigrams, items, lm_words, lm_start = piece
    log_probs, memo = np.zeros(len(offsets) - 1), np.full((_MEMO, 3), -1.0)
    counted = np.zeros((len(log_probs), len(items) // 64 + 1), np.uint64)
    for row in range(len(log_probs)):
        longest, state = 0, lm_start
        for at in range(offsets[row], offsets[row + 1]):
            place = paths[at]
            code = state * len(unigrams) + place
            slot = (code * HASH_MULTIPLIER >> 40) & (_MEMO - 1)
            if memo[slot, 0] != code:
                memo[slot, 0] = code
                _cache_lm_step(trie, lm_words[place], state, memo[slot])
            log_probs[row], state = log_probs[row] + memo[slot, 1], int(memo[slot, 2])
            longest = gram = _extend(items, longest, unigrams[place])
            while gram >= 0:
                item = _uncounted(items, counted, row, gram)
                if item >= 0:
                    set_bit(counted, row, item)
                    order = items[item, SIZE] - 1
                    for column in range(values.shape[1]):
                        sums[row, order, column] += values[item, column]
                gram = items[gram, SUFFIX]
    return log_probs
