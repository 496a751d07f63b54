"""The n-gram model as the rest of repass uses it: in natural logs, on whole arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from repass.data.arrays import Bools, Floats, Ids, Ints, offsets_of
from repass.data.files import PathLike
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError
from repass.models.modelfile import damaged_model
from repass.models.ngram import trie as kernels
from repass.models.ngram.trie import BOS, EOS, HUGE, UNK, Trie
from repass.models.ngram.vocabulary import DAMAGED, Vocabulary
from repass.models.scores import TextScores, count_by_text

LN10 = math.log(10)
_ROUNDING = 1e-9  # a surplus this little below zero is zero in single precision

Seed = int | np.random.Generator


class Sentences(NamedTuple):
    """Sentence i is `ids[offsets[i]:offsets[i + 1]]`, without markers."""

    ids: Ids
    offsets: Ints
    log_probs: Floats  # with `</s>` if the sentence is complete, else of its words alone
    complete: Bools  # false where it would have gone on past the greatest length


@dataclass(frozen=True, eq=False, repr=False)
class NgramModel:
    """A back-off model of any order. Words 0, 1 and 2 are `<unk>`, `<s>` and `</s>`.

    Sampling may give `<unk>` and never gives `<s>`. If an ARPA file's probabilities do not sum
    to one, as those of `estimate_ngram` do, words are drawn in proportion to them.
    """

    vocabulary: Vocabulary
    trie: Trie
    counts: tuple[int, ...]  # n-grams of each order
    form: Form
    path: PathLike = "n-gram model"  # for messages

    @property
    def order(self) -> int:
        return len(self.counts)

    @cached_property
    def words(self) -> Sequence[str]:
        """The spelling of each word number. Scoring and sampling do without it."""
        return self.vocabulary.spell()

    @property
    def start(self) -> int:
        """The state at the start of a sentence. State 0 is that of no history."""
        return BOS + 1 if self.order > 1 else 0

    def ids(self, words: Sequence[str]) -> Ids:
        """Each word's number, which is that of `<unk>` if the model lacks it."""
        found = self.vocabulary.find(words)
        if (found == DAMAGED).any():
            raise damaged_model(self.path)
        return np.maximum(found, UNK)

    def encode(self, texts: Sequence[str]) -> tuple[Ids, Ints]:
        """Texts as word numbers and offsets."""
        tokens = number_words(texts)
        return self.ids(tokens.words)[tokens.ids], tokens.offsets

    def score(self, texts: Sequence[str]) -> TextScores:
        """Score texts as whole sentences, between `<s>` and `</s>`."""
        ids, offsets = self.encode(texts)
        unknown = count_by_text(ids == UNK, offsets)
        return TextScores(self._score(ids, offsets), unknown, np.diff(offsets))

    def score_ids(self, ids: ArrayLike, offsets: ArrayLike) -> Floats:
        """The log probability of each `ids[offsets[i]:offsets[i + 1]]`; the markers are added."""
        words, bounds = np.array(ids, np.int32), np.array(offsets, np.int64)
        _check_range("word", words, self.vocabulary.size)
        _check_range("offset", bounds, len(words) + 1)
        return self._score(words, bounds)

    def _score(self, words: Ids, bounds: Ints) -> Floats:
        size = 1 << min(len(words).bit_length(), kernels.MEMO_BITS)
        memo, totals = (np.full((size, 2), -1), np.empty(size)), np.empty(len(bounds) - 1)
        kernels.score_sentences(self.trie, self.start, words, bounds, memo, totals)
        return self._natural(totals)

    def states(self, histories: ArrayLike) -> Ints:
        """The state after each row of words, latest last; pad short rows on the left with `<s>`."""
        rows = np.asarray(histories)
        states = np.zeros(len(rows), np.int64)
        for column in range(max(0, rows.shape[1] - self.order + 1), rows.shape[1]):
            states = self.advance(states, rows[:, column])[1]
        return states

    def advance(self, states: ArrayLike, words: ArrayLike) -> tuple[Floats, Ints]:
        """Each word's log probability in its state, and the state after it. Shapes broadcast."""
        pair = np.broadcast_arrays(states, words)
        before, ids = (np.array(array, np.int64, order="C").ravel() for array in pair)
        _check_range("state", before, len(self.trie.backoffs))
        _check_range("word", ids, self.vocabulary.size)
        log_probs, after = np.empty(len(ids)), np.empty(len(ids), np.int64)
        kernels.step_all(self.trie, before, ids, log_probs, after)
        return self._natural(log_probs).reshape(pair[0].shape), after.reshape(pair[0].shape)

    def draw(self, states: ArrayLike, seed: Seed) -> Ints:
        """A word for each state, in the shape of `states`."""
        before = np.array(states, np.int64, order="C").ravel()
        _check_range("state", before, len(self.trie.backoffs))
        uniforms = np.random.default_rng(seed).random(len(before))
        words = np.empty(len(before), np.int64)
        sums, interpolated = self._surpluses
        draw = kernels.draw_from_mixture if interpolated else kernels.draw_by_bisection
        draw(self.trie, sums, self.order, before, uniforms, words)
        return words.reshape(np.shape(states))

    def sample_sentences(self, count: int, max_length: int, seed: Seed) -> Sentences:
        """Draw sentences word by word. One that does not end by `max_length` words is cut there."""
        rng = np.random.default_rng(seed)
        log_probs, lengths = np.zeros(count), np.zeros(count, np.int64)
        alive, states = np.arange(count), np.full(count, self.start)
        columns: list[tuple[Ints, Ints]] = []
        while True:
            words = self.draw(states, rng)
            scores, states = self.advance(states, words)
            going, full = words != EOS, len(columns) >= max_length
            log_probs[alive] += np.where(going & full, 0.0, scores)
            alive, states = alive[going], states[going]
            if full or not len(alive):
                break
            columns.append((alive, words[going]))
            lengths[alive] += 1
        offsets = offsets_of(lengths)
        ids = np.empty(offsets[-1], np.int32)
        for position, (rows, words) in enumerate(columns):
            ids[offsets[rows] + position] = words
        return Sentences(ids, offsets, log_probs, ~np.isin(np.arange(count), alive))

    def check(self) -> None:
        """Read every array for damage, as work that follows indices unchecked must do first."""
        words, log_probs, suffixes, backoffs, children = self.trie
        bounds = self.vocabulary.bounds
        if not (
            (children[1:] >= children[:-1]).all()
            and (bounds[1:] >= bounds[:-1]).all()
            and 0 <= words.min() <= words.max() < self.vocabulary.size
            and bounds[0] == suffixes.min() == suffixes[0] == 0
            and (suffixes[1:] < np.arange(1, len(words), dtype=np.int32)).all()
            and all(-HUGE <= part.min() <= part.max() <= HUGE for part in (log_probs, backoffs))
        ):
            raise damaged_model(self.path)

    @cached_property
    def _surpluses(self) -> tuple[Floats, bool]:
        self.check()
        sums = np.zeros(len(self.trie.words))
        return sums, kernels.sum_surpluses(self.trie, sums) >= -_ROUNDING

    def _natural(self, log10s: Floats) -> Floats:
        if not np.isfinite(log10s).all():
            raise damaged_model(self.path)
        return log10s * LN10


def _check_range(name: str, numbers: Ids | Ints, limit: int) -> None:
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < limit:
        found = f"{numbers.min()} to {numbers.max()}"
        raise RepassError(f"{name} numbers run from {found}, where 0 to {limit - 1} are possible.")
