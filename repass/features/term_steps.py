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


class _Phrases:
    def __init__(self, listed: Iterable[str], language: Language) -> None:
        from repass.terms.matching import term_words  # slow to import

        self.split = lru_cache(1 << 16)(lambda text: tuple(term_words(text, language)))
        self._listed = list(listed)
        self.whole = set(filter(None, map(self.split, self._listed)))
        self.begun: dict[Phrase, float] = {(): 0.0}  # with the share of a term's letters
        for phrase in self.whole:
            for words in (phrase[:size] for size in range(1, len(phrase))):
                share = len("".join(words)) / len("".join(phrase))
                self.begun[words] = max(share, self.begun.get(words, 0.0))

    @cached_property
    def prefixes(self) -> Prefixes:
        shares = [
            (word, len(word) / len("".join(words)))
            for words in map(str.split, self._listed)
            for word in words
        ]
        return Prefixes.of_rewards(dict(sorted(shares, key=lambda pair: pair[1])))


class _State(NamedTuple):
    phrases: _Phrases
    pending: Phrase = ()  # the longest ending of the text that begins a term
    found: frozenset[Phrase] = frozenset()


class TermSteps:
    """Counts the `shared` terms and each segment's own; with `once`, only a term's first use.

    The first words of a term earn their share of it, which is taken back if the rest does not
    follow. So a beam keeps the term until it is complete.
    """

    def __init__(self, shared: Terms = (), once: bool = True) -> None:
        self._listed, self._once = shared, once

    def _terms_for_all(self, nbest: NBest) -> Terms:
        return self._listed

    def start(self, nbest: NBest) -> list[_State]:
        from repass.terms.files import checked_terms  # slow to import

        shared, language = phrases_of(self._terms_for_all(nbest)), Language.of(nbest.form.language)
        phrases = cache(lambda own: _Phrases([*shared, *own], language))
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
                score, found = score + len(new), found | new if self._once else found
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
