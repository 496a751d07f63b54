"""CTC prefix beam search, with no language model, and the times of what it finds."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Floats, Ints
from repass.decoders.timed_words import Timed

BLANK = ""
SPACE = " "
_LEAST = -14.0  # symbols with a lower log probability are not tried at a frame


def prefix_search(
    frames: Floats, symbols: Sequence[str], beam: int
) -> dict[str, tuple[float, list[str]]]:
    """Distinct texts, best first, each with its natural-log probability and its best symbols.

    `frames[t, i]` is the log probability of `symbols[i]` at frame `t`. A text's probability is
    the sum over its alignments that stayed in the beam, however they split it into symbols, and
    whatever leading, trailing or repeated spaces they have.
    """
    # A prefix is a string with a character for each symbol, as strings hash fast.
    codes = {BLANK: BLANK, SPACE: SPACE}
    for symbol in symbols:
        codes.setdefault(symbol, chr(ord(SPACE) + len(codes)))
    # Each holds two probabilities: of its alignments that end in a blank, and of the others.
    prefixes = {"": [1.0, 0.0]}
    log_scale = 0.0
    for frame in frames:
        likely = np.flatnonzero(frame > _LEAST)
        if len(likely) > beam:
            likely = likely[np.argsort(-frame[likely], kind="stable")[:beam]]
        options = [(codes[symbols[at]], math.exp(frame[at])) for at in likely.tolist()]
        grown: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for prefix, (after_blank, after_symbol) in prefixes.items():
            last = prefix[-1:] or SPACE
            either = after_blank + after_symbol
            for code, probability in options:
                if code == BLANK or code == last == SPACE:
                    grown[prefix][0] += either * probability
                elif code == last:
                    grown[prefix][1] += after_symbol * probability
                    grown[prefix + code][1] += after_blank * probability
                else:
                    grown[prefix + code][1] += either * probability
        kept = heapq.nlargest(beam, grown.items(), key=lambda item: sum(item[1]))
        top = sum(kept[0][1])  # rescaled, so that long recordings do not underflow
        log_scale += math.log(top)
        prefixes = {prefix: [p / top for p in both] for prefix, both in kept if sum(both) > 0}

    symbol_of = {code: symbol for symbol, code in codes.items()}
    texts: defaultdict[str, float] = defaultdict(float)
    spellings: dict[str, list[str]] = {}
    for prefix, both in prefixes.items():
        spelling = [symbol_of[code] for code in prefix]
        texts[text := " ".join("".join(spelling).split())] += sum(both)
        spellings.setdefault(text, spelling)
    ranked = sorted(texts, key=lambda text: -texts[text])
    return {text: (math.log(texts[text]) + log_scale, spellings[text]) for text in ranked}


def timed_symbols(
    frames: Floats, symbols: Sequence[str], spelling: Sequence[str], seconds: float
) -> list[Timed]:
    """Each symbol's frames on the best alignment, and its highest probability in them."""
    # Several outputs may spell nothing, and a space before the first word is as good as none.
    blank = frames[:, np.isin(symbols, [BLANK, SPACE])].max(axis=1)
    states = np.repeat(blank[:, None], 2 * len(spelling) + 1, axis=1)
    ids = np.array([symbols.index(symbol) for symbol in spelling], np.int64)
    states[:, 1::2] = frames[:, ids]
    path, own, step = _viterbi(states, ids), np.arange(1, states.shape[1], 2), seconds / len(frames)
    runs = zip(
        *(np.searchsorted(path, own, side).tolist() for side in ("left", "right")), strict=True
    )
    return [
        Timed(symbol, first * step, last * step, math.exp(frames[first:last, at].max()))
        for symbol, at, (first, last) in zip(spelling, ids, runs, strict=True)
    ]


@kernel
def _viterbi(scores: Floats, ids: Ints) -> Ints:
    """Each frame's state. The odd states are the symbols, and the even ones the blanks around."""
    frames, states = scores.shape
    best, moves = np.full(states, -np.inf), np.zeros((frames, states), np.int8)
    best[0] = 0
    for t in range(frames):
        for s in range(states - 1, -1, -1):
            may_skip = s % 2 == 1 and s > 1 and ids[s // 2] != ids[s // 2 - 1]
            for move in range(1, min(s, 1 + may_skip) + 1):
                if best[s - move] > best[s]:
                    best[s], moves[t, s] = best[s - move], move
            best[s] += scores[t, s]
    path, s = np.empty(frames, np.int64), states - 1 - (states > 1 and best[-2] > best[-1])
    for t in range(frames - 1, -1, -1):
        path[t] = s
        s -= moves[t, s]
    return path
