"""The arrays of a back-off model, and every kernel that walks them.

A node is an n-gram. Node 0 is the empty one, node w + 1 is word w, and longer n-grams follow
order by order, sorted by parent and last word. A state is the node of the longest end of the
history that can still matter: one integer, so a search can recombine on it.

Values are log10, as in ARPA. The arrays may come unread from a damaged file, so scoring checks
each index that it follows, and gives NaN where one is wrong.
"""

from typing import NamedTuple

import numpy as np

from repass.compiled import kernel, lean_kernel
from repass.data.arrays import Floats, Ids, Ints, Singles

UNK, BOS, EOS = 0, 1, 2
SPECIALS = ("<unk>", "<s>", "</s>")
NEVER = -99.0  # how ARPA writes the log of zero
HUGE = 1e9  # no log is larger in size
MAX_NODES = 2**31 - 2
MEMO_BITS = 12  # more remembered steps than this no longer fit the processor's cache
_MIX = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)


class Trie(NamedTuple):
    words: Ids  # each node's last word
    log_probs: Singles
    suffixes: Ids  # the node of the longest shorter n-gram that ends alike
    backoffs: Singles  # only for the nodes below the highest order
    children: Ids  # those of node i run from children[i] to children[i + 1]


@lean_kernel
def first_from(words: Ids | Ints, low: int, high: int, word: int) -> int:
    """The first place in a sorted range whose word is not below `word`."""
    while low < high:
        middle = (low + high) >> 1
        if words[np.uint64(middle)] < word:
            low = middle + 1
        else:
            high = middle
    return low


@lean_kernel
def _match(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """The word's log probability and the longest n-gram that holds it."""
    total = 0.0
    while state > 0:
        at = np.uint64(state)  # unsigned, so that indexing need not test for negatives
        low, high = np.int64(trie.children[at]), np.int64(trie.children[at + _ONE])
        shorter = trie.suffixes[at]
        if not (0 <= low <= high <= len(trie.words) and 0 <= shorter < state):
            return np.nan, 0
        node, size = np.uint64(low), np.uint64(high - low)
        while size > _ONE:  # branchless binary search
            half = size >> _ONE
            node += half * np.uint64(trie.words[node + half] <= word)
            size -= half
        if size and trie.words[node] == word:
            return total + trie.log_probs[node], int(np.int64(node))
        total += trie.backoffs[at]
        state = shorter
    return total + trie.log_probs[word + 1], word + 1


@lean_kernel
def step(trie: Trie, state: int, word: int) -> tuple[float, int]:
    """A word's log probability in a state, and the state after it."""
    log_prob, node = _match(trie, state, word)
    while node > 0:
        at = np.uint64(node)
        if node < len(trie.backoffs) and (
            trie.backoffs[at] != 0 or trie.children[at] != trie.children[at + _ONE]
        ):
            break
        if not 0 <= trie.suffixes[at] < node:
            return np.nan, 0
        node = trie.suffixes[at]
    return log_prob, node


@lean_kernel
def step_all(trie: Trie, states: Ints, words: Ints, log_probs: Floats, after: Ints) -> None:
    for row in range(len(states)):
        log_probs[row], after[row] = step(trie, states[row], words[row])


@lean_kernel
def score_sentences(
    trie: Trie, start: int, ids: Ids, offsets: Ints, memo: tuple[Ints, Floats], totals: Floats
) -> None:
    """The hypotheses of a list mostly repeat each other's steps, so recent ones are remembered.

    `memo` has a power of two of rows: a key and the next state, at first -1; a log probability.
    """
    steps, log_probs = memo
    last = np.uint64(len(steps) - 1)
    for sentence in range(len(totals)):
        state, total, end = start, 0.0, offsets[sentence + 1]
        for at in range(offsets[sentence], end + 1):
            word = ids[np.uint64(at)] if at < end else EOS
            key = (state << 32) | word
            slot = (np.uint64(key) * _MIX >> np.uint64(40)) & last
            if steps[slot, 0] != key:
                steps[slot, 0] = key
                log_probs[slot], steps[slot, 1] = step(trie, state, word)
            total += log_probs[slot]
            state = steps[slot, 1]
        totals[sentence] = total


@lean_kernel
def link_suffixes(trie: Trie, suffixes: Ids, log_probs: Singles) -> None:
    """Fill in the trie's suffixes, and give each NaN the probability that backing off would.

    The last two arguments are writable views of the trie's own arrays.
    """
    for parent in range(1, len(trie.backoffs)):
        for node in range(trie.children[parent], trie.children[parent + 1]):
            state, word = np.int64(suffixes[parent]), np.int64(trie.words[node])
            log_prob, suffixes[node] = _match(trie, int(state), int(word))
            if np.isnan(log_probs[node]):
                log_probs[node] = trie.backoffs[parent] + log_prob


@lean_kernel
def sum_surpluses(trie: Trie, sums: Floats) -> float:
    """Running sums, among siblings, of what each n-gram has above its backed-off probability.

    A state's distribution is these surpluses plus its back-off weight times its suffix's
    distribution, and so is its cumulative distribution. `<s>` is given nothing. Returns the
    most negative surplus, or zero.
    """
    least = 0.0
    for parent in range(len(trie.backoffs)):
        total = 0.0
        for node in range(trie.children[parent], trie.children[parent + 1]):
            state, word = np.int64(trie.suffixes[parent]), np.int64(trie.words[node])
            if word != BOS:
                surplus = 10.0 ** float(trie.log_probs[node])
                if parent > 0:
                    lower, _ = _match(trie, int(state), int(word))
                    surplus -= 10.0 ** (trie.backoffs[parent] + lower)
                total += surplus
                least = min(least, surplus)
            sums[node] = total
    return least


@kernel
def draw_from_mixture(
    trie: Trie, sums: Floats, order: int, states: Ints, uniforms: Floats, words: Ints
) -> None:
    """Draw where no surplus is negative, as in an interpolated model: a suffix, then its child."""
    nodes, weights, masses = np.zeros(order, np.int64), np.zeros(order), np.zeros(order + 1)
    for row in range(len(states)):
        state, depth, weight = states[row], 0, 1.0
        while depth < order:
            if trie.children[state] < trie.children[state + 1]:
                nodes[depth], weights[depth] = state, weight
                masses[depth + 1] = masses[depth] + weight * sums[trie.children[state + 1] - 1]
                depth += 1
            if state == 0:
                break
            weight *= 10.0 ** np.float64(trie.backoffs[state])
            state = trie.suffixes[state]
        target, level = uniforms[row] * masses[depth], 0
        while level < depth - 1 and masses[level + 1] <= target:
            level += 1
        target = (target - masses[level]) / weights[level]
        low, high = trie.children[nodes[level]], trie.children[nodes[level] + 1] - 1
        while low < high:
            middle = (low + high) >> 1
            if sums[middle] > target:
                high = middle
            else:
                low = middle + 1
        words[row] = trie.words[low]


@kernel
def draw_by_bisection(
    trie: Trie, sums: Floats, order: int, states: Ints, uniforms: Floats, words: Ints
) -> None:
    """Draw from any model, more slowly: invert the cumulative distribution over word numbers."""
    weights = np.empty(order, np.float64)
    ranges = np.empty((order, 4), np.int64)  # for each suffix: first child, low, high, cut
    for row in range(len(states)):
        state, depth, weight, mass = states[row], 0, 1.0, 0.0
        while state > 0 and depth < order:
            first, end = trie.children[state], trie.children[state + 1]
            if first < end:
                ranges[depth, 0], ranges[depth, 1], ranges[depth, 2] = first, first, end
                weights[depth] = weight
                mass += weight * sums[end - 1]
                depth += 1
            weight *= 10.0 ** np.float64(trie.backoffs[state])
            state = trie.suffixes[state]
        low, high = 0, trie.children[1] - 2
        target = uniforms[row] * (mass + weight * sums[high + 1])
        while low < high:
            middle = (low + high) >> 1
            below = weight * sums[middle + 1]
            for level in range(depth):
                cut = first_from(trie.words, ranges[level, 1], ranges[level, 2], middle + 1)
                ranges[level, 3] = cut
                if cut > ranges[level, 0]:
                    below += weights[level] * sums[cut - 1]
            if below > target:
                high, side = middle, 2
            else:
                low, side = middle + 1, 1
            for level in range(depth):
                ranges[level, side] = ranges[level, 3]
        words[row] = low
