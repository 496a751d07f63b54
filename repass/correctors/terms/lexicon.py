"""How a language's words sound, how common they are, and which endings they take."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from anyascii import anyascii

from repass.data.language import Language, is_han
from repass.terms.phrases import Key, find_words, word_key

UNKNOWN_WORD = 20.0  # the cost of a word that no frequency list has, in nats

_SPELLINGS = re.compile(
    r"(ph|pf)|(ck|qu?|c(?![eihy]))|(t?sch|sh|ch|sz|cz)|(c|t?z)|(w)|([yj]|ie)|(x)"
)
_SOUNDS = "", "f", "k", "c", "s", "v", "i", "ks"  # for each group of that pattern
_SILENT = re.compile(r"(?<=.)h|(.)(?=\1)")
_CLASSES = str.maketrans("bdgvmceo", "ptkfnsiu")
# Every other language with spaces may add any ending, in place of a last vowel.
_ENDINGS = dict.fromkeys(["fr", "es", "pt", "ca", "it"], "e?s") | {
    "de": "e?[snrm]?",
    "nl": "s|e?n?",
}
_FUZZY_PINYIN = re.compile(r"(?<=[zcs])h|(?<=n)g$")


class Sound(NamedTuple):
    """Three strings, of which each tells less apart than the one before."""

    letters: str
    phones: str
    classes: str  # of phones that are easily confused


class Lexicon:
    """By spelling, for any language. Costs are negative natural logs of probabilities."""

    weights = "spelling"  # the name of the set in weights.json
    reach = 0  # how many words on each side bear on a phrase's cost

    def __init__(self, language: Language) -> None:
        self.language = language
        self.sound = lru_cache(1 << 18)(self._sound)
        self.word_cost = lru_cache(1 << 18)(self._word_cost)

    def find_words(self, text: str) -> Iterator[re.Match[str]]:
        """An apostrophe parts two words, as in "d'Okonkwo" and "Okonkwo'nun"."""
        return find_words(text.replace("'", "-").replace("’", "-"))

    def word_key(self, word: str) -> str:
        return word_key(word, self.language)

    def key(self, text: str) -> Key:
        return tuple(self.word_key(word[0]) for word in self.find_words(text))

    def sound_of(self, words: Sequence[str]) -> Sound:
        if len(words) == 1:
            return self.sound(words[0])
        return Sound(*map("".join, zip(*map(self.sound, words), ("", "", ""), strict=True)))

    def _sound(self, word: str) -> Sound:
        letters = "".join(filter(str.isalnum, anyascii(word).lower()))
        phones = _SILENT.sub("", _SPELLINGS.sub(lambda m: _SOUNDS[m.lastindex or 0], letters))
        return Sound(letters, phones, phones.translate(_CLASSES))

    def numbers(self, words: Sequence[str]) -> list[str]:
        return re.findall(r"\d+", " ".join(words))

    def inflected(self, term: str, heard: str) -> tuple[int, int]:
        """If the heard word has an ending: how many of the term's last letters that replaces, and
        how many letters it has. Else two zeros."""
        if not self.language.spaced or not heard.isalpha():
            return 0, 0
        known = _ENDINGS.get(self.language.base or "")
        cut = int(not known and len(term) > 3 and anyascii(term[-1]) in "aeiouy")
        last = term[: len(term) - cut][-1 if self.language.script == "Kore" else -2 :]
        found = re.fullmatch(rf".+{re.escape(last)}({known or '.{1,4}'})", heard)
        found = found or (re.fullmatch(".{3,}(s)", heard) if known else None)
        return (cut, len(found[1])) if found and found[1] else (0, 0)

    def cost(self, words: Sequence[str]) -> float:
        return sum(map(self.word_cost, words))

    def costs(self, words: Sequence[str]) -> list[float]:
        """Each word's, out of context."""
        return list(map(self.word_cost, words))

    def cost_between(self, before: Key, words: Key, after: Key) -> float:
        """What the words add to the cost of their context."""
        return self.cost(before + words + after) - self.cost(before) - self.cost(after)

    def _word_cost(self, word: str) -> float:
        """In a language without a list, every word passes for a fairly common one."""
        if not self.frequencies or word.isdecimal():
            return 10.0 if self.language.spaced else 3.0
        frequency = self.frequencies.get(word) or self.frequencies.get(self._as_listed(word))
        return -math.log(frequency) if frequency else UNKNOWN_WORD

    def _as_listed(self, word: str) -> str:
        from wordfreq.preprocess import preprocess_text

        name: Any = self._list_name  # a code will do, though the library's types say otherwise
        return word if word.isascii() else str(preprocess_text(word, name))

    @cached_property
    def frequencies(self) -> dict[str, float]:
        import wordfreq

        known = self._list_name in wordfreq.available_languages()
        return wordfreq.get_frequency_dict(self._list_name) if known else {}

    @property
    def _list_name(self) -> str:
        base = self.language.base or ""
        return {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "bs": "sh"}.get(base, base)


class Unspaced(Lexicon):
    """Its "words" are characters."""

    reach = 3

    def cost(self, words: Sequence[str]) -> float:
        """That of the likeliest way to group the characters."""
        best = [0.0]
        for end in range(1, len(words) + 1):
            groups = ((at, "".join(words[at:end])) for at in range(max(0, end - 8), end - 1))
            known = [best[at] + self.word_cost(w) for at, w in groups if w in self.frequencies]
            best.append(min([best[-1] + self.word_cost(words[end - 1]), *known]))
        return best[-1]

    def costs(self, words: Sequence[str]) -> list[float]:
        """A phrase counts as one word."""
        return [min(self.cost(words), UNKNOWN_WORD)]


class Chinese(Unspaced):
    """By pinyin: with its tone, without, and without what southern accents merge."""

    weights = "chinese"

    def _sound(self, word: str) -> Sound:
        if not is_han(word):
            return super()._sound(word)
        from pypinyin import Style, lazy_pinyin

        toned: str = lazy_pinyin(word, Style.TONE3, neutral_tone_with_five=True)[0]
        plain = toned.rstrip("12345")
        return Sound(toned, plain, re.sub("^n", "l", _FUZZY_PINYIN.sub("", plain)))


@cache
def lexicon_of(language: Language) -> Lexicon:
    if language.base == "en":
        from repass.correctors.terms.english import english

        return english(language)
    if language.base == "zh":
        return Chinese(language)
    return Lexicon(language) if language.spaced else Unspaced(language)
