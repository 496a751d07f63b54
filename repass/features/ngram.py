"""The n-gram language model as a feature."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from repass.data.arrays import Floats, Ids, Ints
from repass.data.nbest import NBest
from repass.features.base import OwnFigures
from repass.features.language_model import Casing, text_needs, without_markers
from repass.features.oov import oov_rate
from repass.models.ngram.load import load_scorer
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import EOS, UNK
from repass.models.prefixes import Prefixes


class Ngram:
    """Log probability under an n-gram model. The column `oov` counts unknown words.

    The probability includes both sentence markers.

    Args:
        model: An ARPA file, a KenLM binary or a repass model.
        case: The case of the text that the model reads.
    """

    figures = OwnFigures()

    def __init__(self, model: Path, *, case: Casing = "auto") -> None:
        self._name = Path(model).name
        self._model = load_scorer(model)
        self.needs = text_needs(self._model.form, case)

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike]:
        log_probs, unknown, lengths = self._model.score(without_markers(nbest.texts))
        known = [self._model.counts[0]] if isinstance(self._model, NgramModel) else []
        rate = oov_rate(self._name, int(unknown.sum()), int(lengths.sum()), *known)
        self.figures = {"oov_rate": rate}
        return {"ngram": log_probs, "oov": unknown.astype(float)}

    def encode(self, words: Sequence[str]) -> Ids:
        return self._model.ids(words)

    def start(self, nbest: NBest) -> Ints:
        return np.full(len(nbest), self._model.start)

    def step(self, states: Ints, words: Ids) -> tuple[Mapping[str, ArrayLike], Ints]:
        """A state is all of the history that can still matter, so merging on it loses nothing."""
        log_probs, after = self._model.advance(states, words)
        return {"ngram": log_probs, "oov": words == UNK}, after

    def end(self, states: Ints) -> Floats:
        return self._model.advance(states, np.full(len(states), EOS))[0]

    def prefixes(self, state: int) -> Prefixes:
        return self._prefixes

    @cached_property
    def _prefixes(self) -> Prefixes:
        """An unfinished word counts as the likeliest word that it may become."""
        if len(words := self._model.words) <= EOS + 1:  # a KenLM binary need not list them
            return Prefixes.of_rewards({})
        unigrams = self._model.advance(np.zeros(len(words), np.int64), self.encode(words))[0]
        return Prefixes.of_model(words[EOS + 1 :], unigrams[EOS + 1 :], unigrams[UNK])
