"""From texts to their scores in one pass over their bytes.

The hypotheses of a list mostly repeat each other's steps. So recent steps are remembered by their
state and the word's spelling, and only a new one needs the word's number and the trie.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from repass.compiled import lean_kernel
from repass.data.arrays import Floats, Ints
from repass.data.tokens import BLOCK, LF, SHORT_WORD, Bytes, Codes, as_lines, find_spaces, hash_word
from repass.models.ngram.trie import EOS, MEMO_BITS, MIX, UNK, Trie, step
from repass.models.ngram.vocabulary import DAMAGED, Vocabulary, find_word

_TEXTS = 2048  # at a time, so that buffers are reused


class _Memo(NamedTuple):
    """A row of either table starts with a word's first and last eight bytes."""

    steps: Codes  # then the state beside the word's size; the next state beside "unknown"
    log_probs: Floats  # of each step
    words: Codes  # then the word's size; its number


def score_lines(
    vocabulary: Vocabulary, trie: Trie, start: int, texts: Sequence[str]
) -> tuple[Floats, Ints, Ints]:
    """Each text's log10 probability (NaN if the model is damaged), unknown words and words."""
    size = 1 << min((8 * len(texts)).bit_length(), MEMO_BITS)
    steps, words = np.zeros((2, size, 4), np.uint64)
    memo, ends = _Memo(steps, np.empty(size), words), np.empty(BLOCK, np.int64)
    totals, counts = np.empty(len(texts)), np.empty((len(texts), 2), np.int64)
    for first in range(0, len(texts), _TEXTS):
        rows = slice(first, first + _TEXTS)
        lines = texts[rows]
        arguments = vocabulary, trie, start, memo, ends, totals[rows], counts[rows]
        while not _score(np.frombuffer(as_lines(lines), np.uint8), *arguments):
            lines = [text.replace("\n", " ") for text in lines]
    return totals, counts[:, 0], counts[:, 1]


@lean_kernel
def _score(
    data: Bytes,
    vocabulary: Vocabulary,
    trie: Trie,
    first: int,
    memo: _Memo,
    ends: Ints,
    totals: Floats,
    counts: Ints,
) -> bool:
    """False if there are more lines than texts."""
    steps, log_probs, words = memo
    start = line = unknown = length = 0
    state, total, last = first, 0.0, np.uint64(len(steps) - 1)
    for at in range(0, len(data), BLOCK):
        for gap in range(find_spaces(data, at, ends)):
            end = ends[gap]
            size = end - start
            if size:
                code, head, tail = hash_word(data, start, size)
                key = np.uint64(state << 32 | size)
                slot = ((code + np.uint64(state)) * MIX >> np.uint64(40)) & last
                if _differs(steps, slot, head, tail, key) or size > SHORT_WORD:
                    row = code & last
                    if _differs(words, row, head, tail, np.uint64(size)) or size > SHORT_WORD:
                        found = find_word(vocabulary, data, start, size)
                        if found == DAMAGED:
                            total = np.nan
                        words[row, 0], words[row, 1] = head, tail
                        words[row, 2], words[row, 3] = size, max(found, UNK)
                    word = int(np.int64(words[row, 3]))
                    log_probs[slot], state = step(trie, state, word)
                    steps[slot, 0], steps[slot, 1] = head, tail
                    steps[slot, 2], steps[slot, 3] = key, 2 * state + (word == UNK)
                after = int(np.int64(steps[slot, 3]))
                total, state = total + log_probs[slot], after >> 1
                unknown, length = unknown + (after & 1), length + 1
            start = end + 1
            if data[np.uint64(end)] == LF:
                if line == len(totals):
                    return False
                # `</s>` is memoised too, under a key whose bit 31 no real word size sets.
                key = np.uint64(state << 32 | 1 << 31)
                slot = (key * MIX >> np.uint64(40)) & last
                if steps[slot, 2] != key:
                    steps[slot, 2], log_probs[slot] = key, step(trie, state, EOS)[0]
                totals[line] = total + log_probs[slot]
                counts[line, 0], counts[line, 1] = unknown, length
                line, state, total, unknown, length = line + 1, first, 0.0, 0, 0
    return True


@lean_kernel
def _differs(
    table: Codes, row: np.uint64, head: np.uint64, tail: np.uint64, key: np.uint64
) -> bool:
    return bool((table[row, 0] ^ head) | (table[row, 1] ^ tail) | (table[row, 2] ^ key))
