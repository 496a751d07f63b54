"""Term lists in a search: terms as they are listed, with an advance for a term's beginning."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from repass.data.language import Language
from repass.data.nbest import NBest
from repass.models.prefixes import Prefixes
from repass.terms import TERMS, Terms
from repass.terms.phrases import phrases_of

Phrase = tuple[str, ...]

_FULL = 8  # bytes of UTF-8, from which a term is worth a whole reward in biasing


class _Phrases:
    def __init__(self, listed: Iterable[str], language: Language, biasing: bool) -> None:
        from repass.terms.matching import term_words  # slow to import

        self.split = lru_cache(1 << 16)(lambda text: tuple(term_words(text, language)))
        self._listed, self._biasing = list(listed), biasing
        self.whole = set(filter(None, map(self.split, self._listed)))
        self.begun: dict[Phrase, float] = {(): 0.0}  # with their letters' share of a term's worth
        for phrase in self.whole:
            for words in (phrase[:size] for size in range(1, len(phrase))):
                share = self.worth(phrase) * len("".join(words)) / len("".join(phrase))
                self.begun[words] = max(share, self.begun.get(words, 0.0))

    def worth(self, words: Sequence[str]) -> float:
        return min(len("".join(words).encode()) / _FULL, 1.0) if self._biasing else 1.0

    @cached_property
    def prefixes(self) -> Prefixes:
        shares = [
            (word, self.worth(words) * len(word) / len("".join(words)))
            for words in map(str.split, self._listed)
            for word in words
        ]
        return Prefixes.of_rewards(dict(sorted(shares, key=lambda pair: pair[1])))


class _State(NamedTuple):
    phrases: _Phrases
    pending: Phrase = ()  # the longest ending of the text that begins a term
    found: frozenset[Phrase] = frozenset()


class TermSteps:
    """Counts the `shared` terms and each segment's own, once each.

    In `biasing`, every use counts, and a short term counts less, since it resembles many words.
    The first words of a term earn their share of it, which is taken back if the rest does not
    follow. So a beam keeps the term until it is complete.
    """

    def __init__(self, shared: Terms = (), biasing: bool = False) -> None:
        self._listed, self._biasing = shared, biasing

    def _terms_for_all(self, nbest: NBest) -> Terms:
        return self._listed

    def start(self, nbest: NBest) -> list[_State]:
        from repass.terms.files import checked_terms  # slow to import

        shared, language = phrases_of(self._terms_for_all(nbest)), Language.of(nbest.form.language)
        phrases = cache(lambda own: _Phrases([*shared, *own], language, self._biasing))
        contexts = zip(nbest.ids, nbest.context or [{}] * len(nbest), strict=True)
        each = (checked_terms(own.get(TERMS), f"segment '{name}'") for name, own in contexts)
        return [_State(phrases(tuple(phrases_of(own)))) for own in each]

    def step(
        self, states: Sequence[_State], words: Sequence[str]
    ) -> tuple[list[float], list[_State]]:
        scores, after = [], []
        for (phrases, pending, found), word in zip(states, words, strict=True):
            score = -phrases.begun[pending]
            for part in phrases.split(word):
                endings = [(*pending, part)[at:] for at in range(len(pending) + 2)]
                new = phrases.whole.intersection(endings) - found
                score += sum(map(phrases.worth, new))
                found = found if self._biasing else found | new
                pending = next(filter(phrases.begun.__contains__, endings))
            scores.append(score + phrases.begun[pending])
            after.append(_State(phrases, pending, found))
        return scores, after

    def end(self, states: Sequence[_State]) -> list[float]:
        return [-state.phrases.begun[state.pending] for state in states]

    def key(self, state: _State) -> Phrase:
        return state.pending

    def prefixes(self, state: _State) -> Prefixes:
        return state.phrases.prefixes
