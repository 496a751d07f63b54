"""A linked sentence pair as a sequence of operations (Durrani, Schmid and Fraser 2011).

The target is generated from left to right, a cept at a time, while a pointer moves about the
source, leaving gaps and jumping back to fill them.

The four counts are those of Moses:

- `gaps`: the source words before which a gap is inserted.
- `open_gaps`: the open gaps, summed over the source words as each is generated.
- `gap_width`: the distance from the leftmost word still to do, summed over cepts and deletions.
- `deletions`: the source words with no link.
"""

from dataclasses import dataclass

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Bools, Ints
from repass.data.tokens import Tokens
from repass.models.linked.cepts import CeptSide, find_cepts
from repass.models.parallel import ParallelText

# An operation's code is its kind, plus _KINDS times a cept, a word or a number of gaps.
_GENERATE, _CONTINUE, _SOURCE_ONLY, _TARGET_ONLY, _GAP, _BACK, _FORWARD, _KINDS = range(8)
_NAMES = ("generate", "continue", "source-only", "target-only", "gap", "back", "forward")
# An operation is one word of an n-gram model, so control characters stand in for spaces.
FIELD, WORD = "\x1e", "\x1f"

COUNTS = ("gaps", "open_gaps", "gap_width", "deletions")
_GAPS, _OPEN_GAPS, _GAP_WIDTH, _DELETIONS = range(4)


@dataclass(frozen=True)
class Operations:
    sequences: Tokens
    copies: Bools  # for each distinct operation, whether it generates a word as itself
    counts: Ints  # [pairs, COUNTS]


def find_operations(text: ParallelText) -> Operations:
    source, target, cepts = text.source, text.target, find_cepts(text)
    keys = cepts.target.keys(target.ids, cepts.source.keys(source.ids))
    distinct, kind_of = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), np.int64)
    example[kind_of] = np.arange(len(keys))
    # What each word does in its turn. A cept's later target words do nothing: -1.
    source_codes = source.ids.astype(np.int64) * _KINDS + _SOURCE_ONLY
    source_codes[cepts.source.places] = _CONTINUE
    source_codes[cepts.source.places[cepts.source.offsets[:-1]]] = kind_of * _KINDS + _GENERATE
    target_codes = target.ids.astype(np.int64) * _KINDS + _TARGET_ONLY
    target_codes[cepts.target.places] = -1
    target_codes[cepts.target.places[cepts.target.offsets[:-1]]] = _GENERATE
    codes, offsets, counts = _convert(
        source_codes,
        source.offsets,
        target_codes,
        target.offsets,
        cepts.source.places,
        cepts.source.offsets,
    )
    occurs = np.bincount(codes) > 0
    spellings, copies = [], []
    for code in np.flatnonzero(occurs).tolist():
        argument, kind = divmod(code, _KINDS)
        fields = []
        if kind == _GENERATE:
            cept = example[argument]
            fields = [_spell(source, cepts.source, cept), _spell(target, cepts.target, cept)]
        elif kind in (_SOURCE_ONLY, _TARGET_ONLY):
            fields = [(source if kind == _SOURCE_ONLY else target).words[argument]]
        elif kind == _BACK:
            fields = [str(argument)]
        spellings.append(FIELD.join([_NAMES[kind], *fields]))
        copies.append(kind == _GENERATE and _is_copy(*fields))
    ids = (np.cumsum(occurs, dtype=np.int32) - 1)[codes]
    return Operations(Tokens(ids, offsets, spellings), np.array(copies, bool), counts)


def _spell(tokens: Tokens, side: CeptSide, cept: int) -> str:
    places = side.places[side.offsets[cept] : side.offsets[cept + 1]]
    return WORD.join([tokens.words[word] for word in tokens.ids[places].tolist()])


def _is_copy(source: str, target: str) -> bool:
    return WORD not in source and source.lower() == target.lower()


@kernel
def _convert(
    source_codes: Ints,
    source_offsets: Ints,
    target_codes: Ints,
    target_offsets: Ints,
    cept_places: Ints,
    cept_offsets: Ints,
) -> tuple[Ints, Ints, Ints]:
    pairs, words = len(source_offsets) - 1, len(source_codes)
    codes = np.empty(5 * words + len(target_codes), np.int64)  # up to four moves before a word
    offsets, counts = np.zeros(pairs + 1, np.int64), np.zeros((pairs, 4), np.int64)
    done, gaps = np.zeros(words, np.bool_), np.empty(words, np.int64)
    size = cept = 0
    for pair in range(pairs):
        # `frontier` is past the rightmost word done, and `leftmost` the first that is not done.
        pointer = frontier = leftmost = source_offsets[pair]
        end, target = source_offsets[pair + 1], target_offsets[pair]
        open_gaps = 0  # their starts are `gaps[:open_gaps]`, from left to right
        waiting = cept_offsets[cept]  # the next source word of the cept in hand, or of the next
        while True:
            if pointer < end and not done[pointer] and _is_source_only(source_codes[pointer]):
                word = pointer
            elif waiting < cept_offsets[cept]:
                word = cept_places[waiting]
                waiting += 1
            elif target < target_offsets[pair + 1]:
                if target_codes[target] == _GENERATE:
                    cept += 1
                elif target_codes[target] >= 0:
                    codes[size] = target_codes[target]
                    size += 1
                target += 1
                continue
            else:
                break
            if word != pointer:
                before = size
                size, open_gaps = _move(pointer, word, frontier, done, gaps, open_gaps, codes, size)
                counts[pair, _GAPS] += codes[before] == _GAP or codes[size - 1] == _GAP
            codes[size] = source_codes[word]
            size += 1
            counts[pair, _OPEN_GAPS] += open_gaps
            counts[pair, _DELETIONS] += _is_source_only(source_codes[word])
            if source_codes[word] != _CONTINUE:
                counts[pair, _GAP_WIDTH] += word - leftmost
            done[word], pointer, frontier = True, word + 1, max(frontier, word + 1)
            while leftmost < end and done[leftmost]:
                leftmost += 1
        offsets[pair + 1] = size
    return codes[:size].copy(), offsets, counts


@kernel
def _is_source_only(code: int) -> bool:
    return code % _KINDS == _SOURCE_ONLY


@kernel
def _move(
    pointer: int,
    word: int,
    frontier: int,
    done: Bools,
    gaps: Ints,
    open_gaps: int,
    codes: Ints,
    size: int,
) -> tuple[int, int]:
    """Write the operations that take the pointer to a word; give the new size and open gaps."""
    if (pointer < word or pointer < frontier) and not done[pointer]:
        codes[size], size, open_gaps = _GAP, size + 1, _open(gaps, open_gaps, pointer)
    if pointer < word:
        if pointer == frontier:
            return size, open_gaps
        codes[size], size, pointer = _FORWARD, size + 1, frontier
    if word < pointer:
        at = open_gaps - 1
        while gaps[at] > word:
            at -= 1
        codes[size], size, pointer = (open_gaps - at) * _KINDS + _BACK, size + 1, gaps[at]
        open_gaps -= 1
        for later in range(at, open_gaps):
            gaps[later] = gaps[later + 1]
    if pointer < word:
        codes[size], size, open_gaps = _GAP, size + 1, _open(gaps, open_gaps, pointer)
    return size, open_gaps


@kernel
def _open(gaps: Ints, open_gaps: int, start: int) -> int:
    at = open_gaps
    while at > 0 and gaps[at - 1] > start:
        gaps[at] = gaps[at - 1]
        at -= 1
    gaps[at] = start
    return open_gaps + 1
