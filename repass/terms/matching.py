"""Finding terms in a text, as they are listed or inflected."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import snowballstemmer

from repass.data.language import UNSPACED, Language, pattern
from repass.data.nbest import NBest
from repass.data.units import fold
from repass.errors import RepassError
from repass.metrics.stems_synonyms import stemmer_for
from repass.terms import FOUND, INFLECTED, MISSING, TERMS, Terms
from repass.terms.files import checked_terms
from repass.terms.phrases import written

Usage = dict[str, list[str]]  # the terms that a hypothesis has and lacks, as its details list them

_WORD = rf"(?=[{UNSPACED}])\X|[^\W{UNSPACED}]+[+#]*"  # C++ is not C
_ROOT = 4  # letters, which cutting an ending must leave, and a part of a compound must have
_LONG = 6  # letters; so many are not in another word by chance
_ENDING = 3  # letters


class Match(NamedTuple):
    phrase: str
    start: int  # among the text's words
    end: int


class PhraseFinder:
    """Words match by Snowball's stem. They also match if they differ in a short ending, where the
    language has no stemmer or the finder is `lenient`."""

    def __init__(self, phrases: Iterable[str], language: str | None, lenient: bool = False) -> None:
        self._language = Language.of(language)
        self._stemmer = stemmer_for(language) if language else None
        self._cuts = lenient or self._stemmer is None
        self._phrases: dict[str, list[tuple[str, list[frozenset[str]]]]] = defaultdict(list)
        for phrase in map(written, phrases):
            forms = [self._forms(word, _ENDING - 1) for word in term_words(phrase, self._language)]
            for form in forms[0] if forms else ():
                self._phrases[form].append((phrase, forms))

    def find(self, text: str) -> Iterator[Match]:
        words = [self._forms(word, _ENDING) for word in term_words(text, self._language)]
        for at, first in enumerate(words):
            candidates = dict(own for form in first for own in self._phrases.get(form, ()))
            for phrase, forms in sorted(candidates.items()):
                span = words[at : at + len(forms)]
                if len(span) == len(forms) and not any(map(frozenset.isdisjoint, forms, span)):
                    yield Match(phrase, at, at + len(forms))

    def _forms(self, word: str, ending: int) -> frozenset[str]:
        return _forms(word, self._stemmer, ending * self._cuts, self._language.script == "Kore")


@lru_cache(1 << 16)
def _forms(word: str, stemmer: str | None, ending: int, syllables: bool) -> frozenset[str]:
    if not word.isalpha():
        return frozenset([word])
    sizes = range(max(len(word) - ending, 2 if syllables else _ROOT), len(word))
    stems = [_stemmer(stemmer).stemWord(word)] if stemmer else []
    return frozenset([word, *stems, *(word[:size] for size in sizes)])


@cache
def _stemmer(name: str) -> Any:
    return snowballstemmer.stemmer(name)


def term_words(text: str, language: Language) -> list[str]:
    return list(pattern(_WORD).findall(fold(text, language)))


class TermCheck:
    """Finds the `shared` terms, and those in each segment's context.

    An entry of a shared glossary counts where the source has its phrase, unless that is part of
    a longer entry's. The languages are codes, or None if unknown.
    """

    def __init__(self, shared: Terms, source: str | None, target: str | None) -> None:
        self._glossary = shared if isinstance(shared, Mapping) else {}
        self._sources = PhraseFinder(self._glossary, source)
        self._phrases = PhraseFinder(() if self._glossary else shared, target)
        self._target, self._language = target, Language.of(target)

    def usage(self, nbest: NBest) -> list[Usage]:
        """For each row of a list in whole words."""
        if self._glossary and nbest.source is None:
            raise RepassError(
                "a glossary needs each set's source. Give --source, and --dev-source."
            )
        found = []
        for at, name in enumerate(nbest.ids):
            own = checked_terms(nbest.context and nbest.context[at].get(TERMS), f"segment '{name}'")
            wanted = self._in_source(nbest.source[at]) if nbest.source and self._glossary else {}
            wanted |= own if isinstance(own, Mapping) else {}
            required = [[each] if isinstance(each, str) else each for each in wanted.values()]
            required = [[*map(written, each)] for each in required if any(map(str.strip, each))]
            listed = () if isinstance(own, Mapping) else own
            finders = [
                PhraseFinder((term for each in required for term in each), self._target, True),
                PhraseFinder(listed, self._target),
            ]
            texts = nbest.texts[nbest.offsets[at] : nbest.offsets[at + 1]]
            found += [self._usage(text, required, *finders) for text in texts]
        return found

    def _in_source(self, source: str) -> dict[str, str | Sequence[str]]:
        matches = list(self._sources.find(source))
        return {
            phrase: self._glossary[phrase]
            for phrase, start, end in matches
            if not any(a <= start and end <= b and b - a > end - start for _, a, b in matches)
        }

    def _usage(
        self, text: str, required: Sequence[Sequence[str]], terms: PhraseFinder, own: PhraseFinder
    ) -> Usage:
        words = f" {' '.join(term_words(text, self._language))} "
        matched = {match.phrase for match in terms.find(text)}

        def is_verbatim(term: str) -> bool:
            """It has every letter of the listed form, perhaps with an ending or in a compound."""
            if not (key := " ".join(term_words(term, self._language))):
                return term in text
            if len(key) >= (_ROOT if self._language.compounds else _LONG):
                return key in words
            if self._language.compounds and len(key) > 2 and key in words:  # Daten|typ|en
                return re.search(rf"(?: |\w{{4}}){re.escape(key)}\w{{0,2}} ", words) is not None
            return term in matched and f" {key}" in words

        phrases = (match.phrase for finder in (own, self._phrases) for match in finder.find(text))
        found, missing = list(dict.fromkeys(phrases)), list[str]()
        matched.update(found)
        for each in required:
            best = [*filter(is_verbatim, each), *filter(matched.__contains__, each)]
            (found if best else missing).append((best or each)[0])
        inflected = [term for term in found if not is_verbatim(term)]
        return {FOUND: found, INFLECTED: inflected, MISSING: missing}
