"""Where a line of text may be broken, and how much each break would disturb a reader."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise

from repass.data.language import SENTENCE_MARKS, closes_phrase, has_unspaced, is_unspaced, pattern
from repass.data.word_lists import NO_LISTS, WORD_LISTS, WordLists

SENTENCE, CLAUSE, PHRASE, ANYWHERE, BOUND, NEVER = 0.0, 2.0, 4.5, 8.0, 14.0, 60.0

_SHORT = 6  # characters; so short a run of an unspaced script is a word already
_CLOSERS = "\"'”’»)]」』） "
_ABBREVIATION = re.compile(r"(?:Mrs?|Ms|Dr|Prof|St|Mme|Sra?|vs|(?:\w\.)+\w)\.")


def breakable_words(text: str) -> list[str]:
    """Each with the space before it. ICU finds the words of unspaced scripts, with their marks."""
    words = [
        f" {word}" for word in re.findall(r"[^\0- \x7f\x85\u2028\u2029]+", text) if word.strip()
    ]
    if has_unspaced(text):
        words = [part for word in words for part in _cut(word)]
    return [words[0][1:], *words[1:]] if words else []


def _cut(word: str) -> list[str]:
    from icu4py.breakers import LineBreaker, WordBreaker  # only unspaced scripts need it

    if len(word) <= _SHORT + 1 or not has_unspaced(word):
        return [word]
    words, lines = (
        {*accumulate(map(len, kind(word, "und")))} for kind in (WordBreaker, LineBreaker)
    )
    return [word[a:b] for a, b in pairwise(sorted({0, *words & lines} - {1}))]


def ends_sentence(word: str, following: str) -> bool:
    stops = _after(word, NO_LISTS) == SENTENCE and _before(following, NO_LISTS) != NEVER
    return stops and not following.lstrip()[:1].islower()


def break_cost(word: str, following: str, lists: WordLists = WORD_LISTS["en"]) -> float:
    """One of the constants above, or near it."""
    after, before = _after(word, lists), _before(following, lists)
    if NEVER in (after, before):
        return NEVER
    if after <= CLAUSE:
        return SENTENCE if ends_sentence(word, following) else CLAUSE
    if following[0] == " " and not word.isascii() and is_unspaced(word[-1]):
        return CLAUSE  # as between Thai's clauses
    if word.lstrip()[0].isupper() and following.lstrip()[:1].isupper():  # a name
        return BOUND
    return after if after == BOUND else before + after - ANYWHERE


@lru_cache(1 << 16)
def _after(word: str, lists: WordLists) -> float:
    word = word.strip()
    last = word.rstrip(_CLOSERS)[-1:]
    if word in ("«", "“", "„", "(", "¿", "¡", "$"):
        return NEVER
    lower = word.lower()
    if lower in lists.lead_in or lower in lists.start_phrase or _ABBREVIATION.fullmatch(word):
        return BOUND
    if not last:
        return CLAUSE
    if last.isalnum():
        leads = (
            word in lists.weak_starts or word[0].isdecimal() or re.fullmatch(lists.modifiers, word)
        )
        return ANYWHERE + 3 * bool(leads)
    if pattern(f"[{SENTENCE_MARKS}]").match(last):
        return SENTENCE
    return CLAUSE if pattern(r"[\p{Terminal_Punctuation}–—]").match(last) else ANYWHERE


@lru_cache(1 << 16)
def _before(word: str, lists: WordLists) -> float:
    word = word.strip()
    if not any(map(str.isalnum, word)):
        return ANYWHERE if _after(word, lists) == NEVER else NEVER
    if word.rstrip(".,?") in lists.units:
        return BOUND
    if is_unspaced(word):
        return BOUND if closes_phrase(word) else ANYWHERE + 2 * (len(word) == 1)
    if word in lists.weak_starts:
        return PHRASE + 2
    return PHRASE if word.lower() in lists.start_phrase else ANYWHERE
