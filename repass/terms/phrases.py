"""A listed phrase's written and spoken forms, and where a text has a phrase word for word."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from repass.data.language import UNSPACED, Language, pattern
from repass.data.units import fold
from repass.terms import Terms

Key = tuple[str, ...]  # a phrase's words, as they are compared

_SPOKEN = re.compile(r"\s*[(（]\s*sounds like\b\s*[:：]?(.*)[)）]\s*$", re.IGNORECASE)
_LETTERS = rf"[^\W_{UNSPACED}]+"
_WORD = rf"(?=[{UNSPACED}])\X|{_LETTERS}(?:['’]{_LETTERS})*(?:\+\+?|#)?|&"  # C++ is not C
_ASCII_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*(?:\+\+?|#)?|&")


def written(term: str) -> str:
    """Without what follows in `Nguyen (sounds like: win, new yen)`."""
    return (_SPOKEN.sub("", term) if term.endswith((")", "）", " ")) else term).strip()


def spoken(term: str) -> list[str]:
    found = _SPOKEN.search(term)
    return [own.strip() for own in re.split("[,;|，、]", found[1]) if own.strip()] if found else []


def listed(terms: Terms) -> list[str]:
    """A list's terms, or a glossary's translations."""
    if not isinstance(terms, Mapping):
        return list(terms)
    return [term for own in terms.values() for term in ([own] if isinstance(own, str) else own)]


def phrases_of(terms: Terms) -> list[str]:
    """The distinct written forms."""
    return list(dict.fromkeys(filter(None, map(written, listed(terms)))))


def find_words(text: str) -> Iterator[re.Match[str]]:
    """A hyphen parts two words, and an apostrophe does not. An unspaced character is a word."""
    return (_ASCII_WORD if text.isascii() else pattern(_WORD)).finditer(text)


def key_of(text: str, language: Language) -> Key:
    if text.isascii() and language.lower("I") == "i":
        return tuple(_ASCII_WORD.findall(text.lower()))
    return tuple(word_key(word[0], language) for word in find_words(text))


@lru_cache(1 << 16)
def word_key(word: str, language: Language) -> str:
    return unicodedata.normalize("NFC", fold(word, language))


class Phrases:
    def __init__(self, keys: Iterable[Key]) -> None:
        self._keys = set(filter(None, keys))
        self._sizes: dict[str, set[int]] = {}  # by first word
        for key in self._keys:
            self._sizes.setdefault(key[0], set()).add(len(key))

    def longest(self, words: Sequence[str], at: int) -> int:
        """The number of words of the longest phrase that starts here, or 0."""
        sizes = (size for size in self._sizes.get(words[at], ()) if at + size <= len(words))
        return max((n for n in sizes if tuple(words[at : at + n]) in self._keys), default=0)


def occurrences(words: Sequence[str], *lists: Phrases) -> Iterator[tuple[int, int]]:
    """Each one's start and end. A phrase that lies inside a longer one does not count."""
    reached = 0
    for at in range(len(words)):
        if (end := at + max(own.longest(words, at) for own in lists)) > max(at, reached):
            yield at, end
            reached = end
