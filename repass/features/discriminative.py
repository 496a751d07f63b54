"""The discriminative model's score, as one column."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.sides import SOURCE
from repass.features.base import Needs
from repass.models.discriminative import Cues, DiscriminativeModel, cues_of, word_features

State = tuple[Callable[[str], float], tuple[str, ...]]  # a word's score by the context; last words


class Discriminative:
    """The summed weights that a discriminative model gives to a hypothesis's n-grams.

    Args:
        model: The model's file.
    """

    costly = True

    def __init__(self, model: Path) -> None:
        self._model = DiscriminativeModel.load(model)
        keys = self._model.context
        self.needs = Needs(
            form=self._model.form,
            source=SOURCE in keys,
            context=tuple(key for key in keys if key != SOURCE),
            text_only=not keys,
        )

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        return {"discriminative": self._model.score(nbest)}

    def start(self, nbest: NBest) -> list[State]:
        scorer = cache(lambda cues: cache(partial(self._word_score, cues)))
        keys = self._model.context
        return [(scorer(cues_of(nbest, at, keys)), ("<s>",)) for at in range(len(nbest))]

    def step(
        self, states: Sequence[State], words: Sequence[str]
    ) -> tuple[list[float], list[State]]:
        pairs, kept = list(zip(states, words, strict=True)), max(self._model.order - 1, 1)
        scores = [alone(word) + self._ngram_score(last, word) for (alone, last), word in pairs]
        return scores, [(alone, (*last, word)[-kept:]) for (alone, last), word in pairs]

    def end(self, states: Sequence[State]) -> list[float]:
        return [
            self._ngram_score(last, "</s>") + (alone("") if last == ("<s>",) else 0.0)
            for alone, last in states
        ]

    def _word_score(self, cues: Cues, word: str) -> float:
        """An empty text has a score of its own, as "" here."""
        return self._sum(word_features(word.split(), cues))

    def _ngram_score(self, last: tuple[str, ...], word: str) -> float:
        starts = range(len(last) if self._model.order > 1 else 0)
        return self._sum([" ".join((*last[at:], word)) for at in starts])

    def _sum(self, names: Iterable[str]) -> float:
        return sum(self._model.weights.get(name, 0.0) for name in names)
