"""The inputs as the search takes them: in pieces of bounded length, each with its sequences."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from repass.combine.long_segments import project
from repass.data.arrays import Ids, Ints, offsets_of, take_groups
from repass.data.units import STOP
from repass.data.words import Words

LONGEST = 300  # tokens; a segment whose typical input has more is cut
_PIECE = 75  # the most tokens that the typical input then has in a piece
END = 0  # the key that ends each sequence. Those of `Words` are one higher here.


class Sequences(NamedTuple):
    """A *sequence* is one input's tokens in one piece, and then an end.

    Most segments are one piece. Sequence v has the *places* `bounds[v]` to `bounds[v + 1]`.
    """

    keys: Ids  # for each place
    tokens: Ints  # for each place, its position in `Words`; -1 for an end
    bounds: Ints
    rows: Ints  # for each sequence, its text in `Words`
    pieces: Ints  # offsets into the sequences
    segments: Ints  # offsets into the pieces


def take_sequences(sequences: Sequences, segments: Ints) -> tuple[Sequences, Ints, Ints]:
    """Those of some segments; and where they, and their places, were."""
    pieces, by_segment = take_groups(sequences.segments, segments)
    own, by_piece = take_groups(sequences.pieces, pieces)
    places, bounds = take_groups(sequences.bounds, own)
    keys, tokens, rows = sequences.keys[places], sequences.tokens[places], sequences.rows[own]
    return Sequences(keys, tokens, bounds, rows, by_piece, by_segment), own, places


def gather_sequences(words: Words, offsets: Ints) -> Sequences:
    """Segment s has the texts `offsets[s]` to `offsets[s + 1]`. An empty one is no sequence."""
    spans: list[tuple[int, int, int]] = []
    sizes, counts = [], []
    bounds = words.offsets.tolist()
    for first, end in pairwise(offsets.tolist()):
        rows = [row for row in range(first, end) if bounds[row] < bounds[row + 1]]
        cuts = _cut(words, [slice(bounds[row], bounds[row + 1]) for row in rows]) if rows else []
        counts.append(len(cuts[0]) - 1 if rows else 0)
        for piece in range(counts[-1]):
            # A runaway input, such as one that loops, is truncated.
            own = [
                (row, bounds[row] + at[piece], min(at[piece + 1] - at[piece], 2 * LONGEST))
                for row, at in zip(rows, cuts, strict=True)
                if at[piece] < at[piece + 1]
            ]
            spans += own
            sizes.append(len(own))
    texts, starts, lengths = np.array(spans, np.int64).reshape(-1, 3).T.copy()
    places = offsets_of(lengths + 1)
    tokens = np.repeat(starts - places[:-1], lengths + 1) + np.arange(places[-1])
    tokens[places[1:] - 1] = -1
    keys = np.append(words.keys + 1, END).astype(np.int32)[tokens]
    return Sequences(keys, tokens, places, texts, offsets_of(sizes), offsets_of(counts))


def cut_alike(sequences: Sequences, segment: int, keys: Sequence[int]) -> list[Sequence[int]]:
    """Another text of a segment, such as a reference, in the same pieces."""
    firsts = sequences.pieces[sequences.segments[segment] : sequences.segments[segment + 1]]
    if len(firsts) < 2:
        return [keys] * len(firsts)
    places, offsets = take_groups(sequences.bounds, firsts)
    own = sequences.keys[places]
    positions, _ = project(own[own != END].tolist(), keys)
    cuts = positions[offsets - np.arange(len(offsets))]
    return [keys[start:end] for start, end in pairwise(cuts.tolist())]


def _cut(words: Words, spans: list[slice]) -> list[list[int]]:
    """Each text's cuts, from 0 to its length: where most agree, if possible between sentences."""
    lengths = [span.stop - span.start for span in spans]
    length = sorted(lengths)[len(spans) // 2]
    if length <= LONGEST:
        return [[0, own] for own in lengths]
    typical = spans[lengths.index(length)]
    projected = [project(words.keys[typical].tolist(), words.keys[s].tolist()) for s in spans]
    agreeing = np.sum([same for _, same in projected], axis=0)
    after_stop = np.r_[0, words.flags[typical] & STOP > 0, 0]
    scores = np.convolve(agreeing, np.ones(4))[1:] + 4 * len(spans) * after_stop
    cuts = [0]
    while length - cuts[-1] > _PIECE:
        low = cuts[-1] + _PIECE // 3
        cuts.append(low + int(scores[low : min(cuts[-1] + _PIECE, length - 10)].argmax()))
    return [positions[[*cuts, length]].tolist() for positions, _ in projected]
