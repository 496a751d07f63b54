"""From weights to an N-best list: search each piece, measure its paths, and write them."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from repass.combine.memt.beam import Piece, Scores, measure, search
from repass.combine.memt.coverage import used_up
from repass.combine.memt.inputs import Inputs
from repass.combine.memt.lattice import best_paths
from repass.combine.memt.ngram_stats import NgramStats
from repass.combine.memt.ngrams import FIRST, ORDER, SIZE
from repass.combine.memt.results import Results
from repass.combine.memt.styles import evenly_spaced
from repass.combine.memt.switches import any_switches, supported_switches
from repass.data.arrays import Floats, Ids, Ints, offsets_of, take_groups
from repass.data.nbest import SCORE

# The columns. `expected` sums the n-grams' probabilities, clipped as BLEU clips. `novel` counts the
# n-grams that no input has, and `deviation` is the distance from the inputs' usual length.
EXPECTED = tuple(f"expected{order}" for order in range(1, ORDER + 1))
NOVEL = tuple(f"novel{order}" for order in range(2, ORDER + 1))
GENERAL = (*EXPECTED, *NOVEL, "lm", "oov", "length", "deviation")
# Where those are in a vector of weights. The systems' columns follow them.
_EXPECTED, _NOVEL = slice(ORDER), slice(ORDER, len(EXPECTED + NOVEL))
_OTHERS = slice(_NOVEL.stop, len(GENERAL))
_SYSTEM_ORDERS = 2  # the orders that have a column for each system
_ROOM = 1.05  # pruning expects an output so much longer than the inputs' mean
_BATCH = 32  # segments that are written at once
_MOST_TOKENS = 200_000  # in one segment's list


def system_columns(systems: tuple[str, ...]) -> list[str]:
    """The words and pairs shared with each system. Tuning leaves them at 0, for later passes."""
    return [f"match{n}_{system}" for n in range(1, _SYSTEM_ORDERS + 1) for system in systems]


class Limits(NamedTuple):
    """Of the search."""

    beam: int
    radius: int
    anywhere: bool  # whether it may switch at any word, and not only where the inputs support it


class _Paths(NamedTuple):
    """Best first."""

    tokens: Ints
    offsets: Ints
    features: Floats  # [paths, columns]
    totals: Floats


class Decoder:
    """For one set, with each item's probability and each place's spelling decided.

    With `by_system`, the list has the columns of each system's matches too. With `originals`, it
    has the inputs as they were written, and not only with voted case and spacing.
    """

    def __init__(
        self,
        inputs: Inputs,
        probs: Floats,
        spelled: Ints,
        limits: Limits,
        by_system: bool = False,
        originals: bool = False,
    ) -> None:
        self._spelled, self._limits, self._originals = spelled, limits, originals
        self.columns = [*GENERAL, *(system_columns(inputs.systems) if by_system else ())]
        values = [probs[:, None], np.ones((len(probs), 1))]
        values += [inputs.stats.support.toarray()] if by_system else []
        self._values = np.hstack(values, dtype=np.float32)
        self._unknown = inputs.lm.unknown
        # Only what the search reads, since this is sent to the workers.
        self._links, self._ngrams = inputs.links, inputs.ngrams
        self._lengths = inputs.stats.lengths
        self._inputs = inputs.without_caches()

    def decode(
        self,
        weights: Mapping[str, float],
        size: int,
        top: int | None = None,
        span: range | None = None,
    ) -> Results:
        """For each segment, the `top` of the search's best `size` hypotheses and the inputs."""
        inputs = self._inputs
        vector = np.array([weights.get(name, 0.0) for name in self.columns])
        matrix = self._matrix(vector)
        segments = np.array(span or range(len(inputs.segments)))
        texts, features, sizes = [], [], []
        for batch in np.array_split(segments, -(-len(segments) // _BATCH)):
            found = [self._search(segment, vector, matrix, size) for segment in batch.tolist()]
            for paths, rows in zip(found, self._write(batch, found), strict=True):
                texts += list(rows)[:top]
                features.append(paths.features[list(rows.values())[:top]])
                sizes.append(len(features[-1]))
        table = np.concatenate(features)
        columns = [_totals(table, vector), *table.T.copy()]
        return Results(sizes, texts, dict(zip([SCORE, *self.columns], columns, strict=True)))

    def mean_gain(self, weights: Mapping[str, float], stats: NgramStats) -> float:
        """What the expected matches add for each word of the inputs."""
        vector = np.array([weights[n] if n in EXPECTED else 0 for n in self.columns])
        gains = self._gains(self._matrix(vector), slice(None))
        return float((gains * stats.shares).sum() / max((stats.lengths + 1).sum(), 1))

    def _search(self, segment: int, vector: Floats, matrix: Floats, size: int) -> _Paths:
        pieces = range(*self._inputs.sequences.segments[segment : segment + 2])
        wanted = size if self._inputs.unanimous[segment] is None else 0
        return _join([self._paths(piece, vector, matrix, wanted) for piece in pieces], size, vector)

    def _write(self, segments: Ints, found: list[_Paths]) -> Iterator[dict[str, int]]:
        """For each segment, the distinct texts that keep the constraints, and their best paths."""
        inputs, bounds = self._inputs, offsets_of([len(paths.totals) for paths in found])
        tokens = np.concatenate([paths.tokens for paths in found])
        offsets = offsets_of(np.concatenate([np.diff(paths.offsets) for paths in found]))
        written = inputs.writer.arrange(tokens, offsets)[0]
        passing = inputs.constraints.passing(written, bounds, inputs.segments[segments])
        texts = written.texts()
        if self._originals and not self._limits.anywhere:
            jumps = offsets_of(np.diff(tokens) != 1)  # an original has none
            for row, (first, end) in enumerate(pairwise(offsets.tolist())):
                if first < end and jumps[first] < jumps[end - 1]:
                    texts[row] = evenly_spaced(texts[row])
        for segment, (first, end) in zip(segments.tolist(), pairwise(bounds.tolist()), strict=True):
            rows: dict[str, int] = {}
            for row in np.flatnonzero(passing[first:end]).tolist():
                rows.setdefault(texts[first + row], row)
            if (unanimous := inputs.unanimous[segment]) is not None:
                rows = {unanimous: 0}
            elif not rows:  # as when the pieces of a long segment break a pair of tags
                safest = inputs.constraints.safest_input(inputs.segments[segment])
                rows = {inputs.words.take(np.array([safest])).texts()[0]: 0}
            yield rows

    def _matrix(self, vector: Floats) -> Floats:
        """The weight of each value of an item, by its order. To lack an item is to be novel."""
        weights = np.zeros((ORDER, self._values.shape[1]))
        weights[:, 0], weights[1:, 1] = vector[_EXPECTED], -vector[_NOVEL]
        weights[:_SYSTEM_ORDERS, 2:] = vector[len(GENERAL) :].reshape(_SYSTEM_ORDERS, -1)
        return weights

    def _gains(self, matrix: Floats, items: slice) -> Floats:
        """What each item adds to a hypothesis that has it."""
        orders = self._ngrams.items[items, SIZE]
        return np.asarray((matrix @ self._values[items].T)[orders - 1, np.arange(len(orders))])

    def _paths(self, number: int, vector: Floats, matrix: Floats, size: int) -> _Paths:
        """A piece's sequences, and the search's best `size` paths."""
        inputs, (model, lm_words) = self._inputs, self._inputs.lm
        starts = inputs.sequences.bounds[inputs.sequences.pieces[number] :]
        starts = starts[: inputs.sequences.pieces[number + 1] - inputs.sequences.pieces[number] + 1]
        span, own = slice(starts[0], starts[-1]), slice(*self._ngrams.bounds[number : number + 2])
        items, ending = self._ngrams.items[own], self._ngrams.ending[span]
        unigrams, starts = items[ending[:, 0], FIRST], starts - starts[0]
        piece = Piece(starts, unigrams, items, lm_words[span], model.start)
        mean, unknown = self._lengths[number], self._unknown[span]
        links, written = self._links[span], inputs.sequences.tokens[span]

        places, offsets = np.arange(starts[-1]), starts
        if size:
            scores = _scores(vector, self._gains(matrix, own), ending, unknown, starts, mean)
            if self._limits.anywhere:
                switches = any_switches(links)
            else:
                flags = np.where(written < 0, 0, inputs.words.flags[written])
                switches = supported_switches(starts, links, unigrams, flags)
            sets = used_up(starts, links, self._limits.radius)
            lattice = search(piece, switches, sets, model.trie, scores, self._limits.beam)
            found, bounds = best_paths(*lattice, size, len(scores.endings))
            places = np.concatenate([found, places])
            offsets = np.concatenate([bounds, bounds[-1] + starts[1:]])

        sums = np.zeros((len(offsets) - 1, ORDER, self._values.shape[1]))
        log_probs = measure(piece, model.trie, self._values[own], places, offsets, sums)
        lengths = np.diff(offsets) - 1
        features = np.column_stack(
            [
                sums[:, :, 0],
                _ngram_counts(lengths) - sums[:, 1:, 1],
                log_probs * np.log(10),
                np.add.reduceat(unknown[places], offsets[:-1]),
                lengths,
                abs(lengths - mean),
                sums[:, :_SYSTEM_ORDERS, 2:].reshape(len(sums), -1),
            ]
        )
        tokens = self._spelled[span][places]
        if self._originals:  # each follows its respelt twin, with which it ties
            features = np.concatenate([features, features[1 - len(starts) :]])
            tokens, offsets = np.r_[tokens, written], np.r_[offsets, offsets[-1] + starts[1:]]
        totals = _totals(features, vector)
        order = np.argsort(-totals, kind="stable")
        taken, offsets = take_groups(offsets, order)
        tokens = tokens[taken]
        offsets -= np.arange(len(offsets))  # without the ends
        return _Paths(tokens[tokens >= 0], offsets, features[order], totals[order])


def _ngram_counts(lengths: Ints) -> Ints:
    """Shape [texts, orders from 2], boundaries included."""
    return np.asarray(np.maximum(lengths[:, None] + 3 - np.arange(2, ORDER + 1), 0))


def _totals(features: Floats, vector: Floats) -> Floats:
    return np.asarray((features * vector).sum(axis=1))  # not BLAS, so that equal rows tie


def _scores(
    vector: Floats, gains: Floats, ending: Ids, unknown: Floats, starts: Ints, mean: float
) -> Scores:
    novel = vector[_NOVEL]
    lm, oov, length, deviation = vector[_OTHERS]
    # Each step pays for its n-grams as if they were novel; the endings make the sum exact.
    per_word = length + novel.sum()
    lengths = np.arange(int(1.1 * np.diff(starts).max()) + 2)
    endings = deviation * abs(lengths - mean) + (_ngram_counts(lengths) - lengths[:, None]) @ novel
    bonuses = per_word + oov * unknown
    own_gains = np.where(ending >= 0, gains[ending], 0).sum(axis=1) + bonuses
    return Scores(gains, bonuses, endings - per_word, lm * np.log(10), own_gains, _ROOM * mean)


def _join(pieces: list[_Paths], size: int, vector: Floats) -> _Paths:
    """Every piece's best path, and then the cheapest changes to one piece."""
    if len(pieces) == 1:
        return pieces[0]
    if not pieces:
        no_tokens = np.zeros(0, np.int64)
        return _Paths(no_tokens, offsets_of([0]), np.zeros((1, len(vector))), np.zeros(1))
    best = [piece.tokens[: piece.offsets[1]] for piece in pieces]
    whole, cuts = np.concatenate(best), list(pairwise(offsets_of([len(part) for part in best])))
    size = min(size, _MOST_TOKENS // (len(whole) + 1) + 1)
    changes = sorted(
        (piece.totals[0] - piece.totals[rank], at, rank)
        for at, piece in enumerate(pieces)
        for rank in range(1, len(piece.totals))
        if rank <= size and (piece.features[rank] != piece.features[rank - 1]).any()  # no repeat
    )
    texts, features = [whole], [np.sum([piece.features[0] for piece in pieces], axis=0)]
    for _, at, rank in changes[: size - 1]:
        (tokens, offsets, own, _), (start, end) = pieces[at], cuts[at]
        texts.append(np.r_[whole[:start], tokens[offsets[rank] : offsets[rank + 1]], whole[end:]])
        features.append(features[0] + (own[rank] - own[0]))
    table, offsets = np.array(features), offsets_of([len(text) for text in texts])
    return _Paths(np.concatenate(texts), offsets, table, _totals(table, vector))
