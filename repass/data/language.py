"""All that differs among languages: word spacing, BLEU's tokeniser, casing, marks and quotes.

A language is named by a code, or detected from the script of a whole set. No other module tests
for Han characters: use the functions and character classes here.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from repass.data.word_lists import NO_LISTS, WORD_LISTS, WordLists
from repass.errors import RepassError, excerpt

# The insides of character classes, for patterns of the `regex` library (not `re`).
HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}ーｰﾞﾟ"
HANGUL = r"\p{Hangul}"
SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN + r"\p{Tibetan}〆"  # written with no spaces between words
WIDE_MARKS = r"\u3001-\u3004\u3008-\u3020\u30fb\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
SENTENCE_MARKS = r"\p{Sentence_Terminal}…"  # what ends a sentence in any script

UNKNOWN = "und"  # BCP 47's code for an undetermined language

_SAMPLE = 2000  # lines
_ASCII_WORD = re.compile(r"\w+")
_BEYOND_LATIN = re.compile("[^\\0-\u036f\u1e00-\u1eff\u2000-\u2bff]")  # quicker than `regex`
_UNSPACED_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Hira", "Kana"}
_UNSPACED_SCRIPTS |= {"Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_WIDE_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Hira", "Kana"}
_DOTLESS_I = {"tr", "az", "crh", "gag"}  # I pairs with ı, and İ with i
_COMPOUNDING = {"de", "nl", "af", "sv", "da", "no", "nb", "nn", "is", "fi", "et", "hu"}
_COUNTRIES = {"cn": "zh", "jp": "ja", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "vn": "vi"}

# The full stop, question mark, exclamation mark and comma; by language, else by script.
_MARKS = {
    "el": ".;!,", "ur": "۔؟!،", "mr": ".?!,", "Arab": ".؟!،", "Deva": "।?!,", "Beng": "।?!,",
    "Guru": "।?!,", "Orya": "।?!,", "Armn": "։?!,", "Ethi": "።?!፣", "Khmr": "។?!,",
    "Mymr": "။?!၊", "Tibt": "།?!།", "Jpan": "。？！、", "Hans": "。？！，", "Hant": "。？！，",
    "Hani": "。？！，",
}  # fmt: skip
_QUOTES = {
    **dict.fromkeys(["de", "cs", "sk", "sl", "bg", "lt", "et", "is"], "„“"),
    **dict.fromkeys(["pl", "hu", "ro"], "„”"),
    **dict.fromkeys(["fr", "es", "it", "ca", "ru", "uk", "be", "el", "no", "nb", "fa"], "«»"),
    **dict.fromkeys(["sv", "fi"], "””"),
    **dict.fromkeys(["Jpan", "Hant"], "「」"),
}

# For detection: what a script is called in `regex`, and the code that it implies.
_SCRIPT_CODES = {
    "Han": "zh", "Hangul": "ko", "Thai": "th", "Lao": "lo", "Khmer": "km", "Myanmar": "my",
    "Tibetan": "bo", "Greek": "el", "Armenian": "hy", "Georgian": "ka", "Tamil": "ta",
    "Telugu": "te", "Kannada": "kn", "Malayalam": "ml", "Gujarati": "gu", "Gurmukhi": "pa",
    "Sinhala": "si", "Cyrillic": "und-Cyrl", "Arabic": "und-Arab", "Hebrew": "und-Hebr",
    "Devanagari": "und-Deva", "Bengali": "und-Beng", "Ethiopic": "und-Ethi",
}  # fmt: skip
# Roughly how many letters make a word, in the scripts where spaces do not show it.
_WORD_LENGTH = {"Han": 1.5, "Kana": 2, "Thai": 3, "Lao": 3, "Khmer": 3, "Myanmar": 2, "Tibetan": 3}


@dataclass(frozen=True)
class Language:
    """The writing rules of a language. Get one from `Language.of` or `detect_language`.

    `Language()` is the unknown language, which has Unicode's neutral rules and not English ones.
    """

    code: str = UNKNOWN  # in standard form, such as "pt-BR"; this is what files store
    base: str | None = None  # the language alone, such as "pt"; None if unknown
    script: str | None = None  # ISO 15924, such as "Latn" or "Hant"; None if unknown

    @staticmethod
    def of(code: "str | Language | None") -> "Language":
        """The language of a code such as en, zh-TW, pt_BR, deu or zho_Hans."""
        if isinstance(code, Language):
            return code
        return Language() if code is None or code == UNKNOWN else _parse(str(code))

    def __str__(self) -> str:
        return self.code

    @property
    def spaced(self) -> bool:
        """Whether spaces separate words. They do in Korean, and do not in Thai."""
        return self.script not in _UNSPACED_SCRIPTS

    @property
    def wide(self) -> bool:
        """Whether punctuation is full-width, as in Chinese and Japanese."""
        return self.script in _WIDE_SCRIPTS

    @property
    def compounds(self) -> bool:
        """Whether words are freely joined into one, as in German."""
        return self.base in _COMPOUNDING

    @property
    def word_lists(self) -> WordLists:
        """The unknown language gets the English lists, which seldom match other languages."""
        return WORD_LISTS.get(self.base or "en", NO_LISTS)

    @property
    def bleu_tokenizer(self) -> str:
        """sacrebleu's choice for Chinese, Japanese and Korean; `char` for other unspaced text."""
        if self.script in ("Hans", "Hant", "Hani"):
            return "zh"
        if self.script in ("Kore", "Hang"):
            return "ko-mecab"
        return "ja-mecab" if self.wide else "13a" if self.spaced else "char"

    @property
    def full_stop(self) -> str:
        """Empty for Thai and Lao, which end a sentence with a space."""
        return "" if self.script in ("Thai", "Laoo") else self._marks[0]

    @property
    def question_mark(self) -> str:
        return self._marks[1]

    @property
    def exclamation_mark(self) -> str:
        return self._marks[2]

    @property
    def comma(self) -> str:
        return self._marks[3]

    @property
    def quotes(self) -> tuple[str, str]:
        """The usual opening and closing quotation marks."""
        pair = _QUOTES.get(self.base or "") or _QUOTES.get(self.script or "", "“”")
        return pair[0], pair[1]

    @property
    def _marks(self) -> str:
        return _MARKS.get(self.base or "") or _MARKS.get(self.script or "", ".?!,")

    def ends_sentence(self, mark: str) -> bool:
        """Whether a character ends a sentence: any script's mark, or this language's own."""
        return mark in (self._marks[0], self._marks[1]) or _matches(SENTENCE_MARKS, mark)

    def lower(self, text: str) -> str:
        """İ becomes a plain i in every language; `str.lower` would add a combining dot."""
        if self.base in _DOTLESS_I:
            text = text.replace("I\u0307", "i").replace("I", "ı")
        return text.replace("İ", "i").lower()

    def upper(self, text: str) -> str:
        return (text.replace("i", "İ") if self.base in _DOTLESS_I else text).upper()

    def capitalize(self, word: str) -> str:
        """The word with its first character as a capital. The rest is left as it is."""
        if self.base in _DOTLESS_I and word.startswith("i"):
            return "İ" + word[1:]
        if self.base == "nl" and word.startswith("ij"):
            return "IJ" + word[2:]
        return word[:1].title() + word[1:]

    def space_between(self, left: str, right: str) -> str:
        """What joins two words: a space, or nothing where an unspaced script needs none.

        Two Latin words are spaced in any language, and two Han words in none but Korean.
        """
        if not left or not right or left[-1].isspace() or right[0].isspace():
            return ""
        edges = left[-1], right[0]
        if (left[-1] + right[0]).isascii() or self.script in ("Kore", "Hang"):
            return " "
        if any(_matches(WIDE_MARKS, edge) for edge in edges):
            return ""
        unspaced = [is_unspaced(edge) for edge in edges]
        return "" if all(unspaced) or (self.wide and any(unspaced)) else " "

    def join(self, words: Iterable[str]) -> str:
        pieces: list[str] = []
        for word in filter(None, words):
            pieces += [self.space_between(pieces[-1], word), word] if pieces else [word]
        return "".join(pieces)


def is_han(text: str) -> bool:
    """Whether the text starts with a Han character."""
    return _matches(HAN, text[:1])


def is_unspaced(text: str) -> bool:
    """Whether the text starts with a character of a script that has no spaces between words."""
    return _matches(UNSPACED, text[:1])


def has_han(text: str) -> bool:
    return not text.isascii() and pattern(f"[{HAN}]").search(text) is not None


def has_unspaced(text: str) -> bool:
    return not text.isascii() and pattern(f"[{UNSPACED}]").search(text) is not None


def closes_phrase(word: str) -> bool:
    """Whether it is a Japanese or Chinese particle or ending, which belongs to the word before."""
    return pattern(r"\p{Hiragana}|[的了吗呢们地得着过]\W*$").match(word) is not None


def split_unspaced(text: str) -> list[str]:
    """Each grapheme of an unspaced script, each full-width mark, and each other word."""
    if text.isascii():
        return text.split()
    alone = UNSPACED + WIDE_MARKS
    return list(pattern(rf"(?=[{alone}])\X|[^\s{alone}]+").findall(text.replace("\u200b", " ")))


def plain_words(text: str) -> list[str]:
    """Without case or punctuation. In an unspaced script, each grapheme counts as a word."""
    words = _ASCII_WORD if text.isascii() else pattern(rf"(?=[{UNSPACED}])\X|[^\W{UNSPACED}]+")
    return list(words.findall(unicodedata.normalize("NFC", text).lower()))


def text_length(text: str) -> int:
    """Roughly how many Latin letters say as much, so that a translation is about as long."""
    if text.isascii() or not _BEYOND_LATIN.search(text):
        return len(text)
    han, syllables = (len(pattern(f"[{own}]").findall(text)) for own in (HAN, KANA + HANGUL))
    return len(text) + 2 * han + syllables


def fold_han(text: str) -> str:
    """Traditional characters as simplified ones, each on its own: for comparing, not printing."""
    return "".join(map(_simplified, text)) if has_han(text) else text


@lru_cache(1 << 16)
def _simplified(character: str) -> str:
    """Converted twice, since a few characters simplify to ones that simplify again."""
    return str(_opencc().convert(_opencc().convert(character))) if is_han(character) else character


@cache
def _opencc() -> Any:
    import opencc  # only Chinese text needs it

    return opencc.OpenCC("t2s.json")


@cache
def pattern(source: str) -> Any:
    """A compiled `regex` pattern. The library loads on first use, since it is slow to import."""
    import regex

    return regex.compile(source)


def detect_language(texts: Sequence[str]) -> Language:
    """The language that the script of a whole set implies, judged on an even sample of lines.

    Each line has one vote, shared among its words' scripts. A script needs over a third of the
    votes, so Latin words inside Chinese and a few stray lines change nothing. Han with kana is
    Japanese. Latin names no language, and Cyrillic, say, only its script ("und-Cyrl").
    """
    votes: dict[str, float] = dict.fromkeys([*_SCRIPT_CODES, "Kana", "other"], 0.0)
    for line in texts[:: max(1, len(texts) // _SAMPLE)]:
        words = _words_by_script(line[:500])
        total = sum(words.values())
        for script, count in words.items():
            votes[script] += count / total
    needed = sum(votes.values()) / 3 + 1e-9
    del votes["other"]
    kana = votes.pop("Kana")
    votes["Han"] += kana
    if votes["Hangul"] > votes["Han"] / 2:  # Korean may write many of its nouns in Han
        votes["Hangul"] += votes.pop("Han")
    script = max(votes, key=votes.__getitem__)
    if votes[script] < needed:
        return Language()
    japanese = script == "Han" and kana > votes["Han"] / 10
    return Language.of("ja" if japanese else _SCRIPT_CODES[script])


def _words_by_script(line: str) -> dict[str, float]:
    if line.isascii() or not _BEYOND_LATIN.search(line):
        return {"other": 1} if any(map(str.isalpha, line)) else {}
    words: dict[str, float] = {}
    # A Latin word runs on through ASCII marks, so that a URL or a placeholder counts once.
    runs = pattern(rf"[{UNSPACED}]|\p{{Latin}}[\p{{Latin}}\p{{M}}!-~]*|[^\W\d_{UNSPACED}]+")
    for first, count in Counter(run[0] for run in runs.findall(line)).items():
        if first.isalpha():
            script = _script_of(first)
            words[script] = words.get(script, 0) + count / _WORD_LENGTH.get(script, 1)
    return words


@lru_cache(1 << 16)
def _script_of(letter: str) -> str:
    if _matches(KANA, letter):
        return "Kana"
    return next((name for name in _SCRIPT_CODES if _matches(rf"\p{{{name}}}", letter)), "other")


@lru_cache(1 << 16)
def _matches(characters: str, character: str) -> bool:
    return pattern(f"[{characters}]").match(character) is not None


@cache
def _parse(code: str) -> Language:
    import langcodes  # most runs name no language

    problem = f"{excerpt(code)} is not a language code."
    try:
        tag = langcodes.Language.get(code.strip()).prefer_macrolanguage()
    except ValueError:
        tag = None
    if tag is None or not code.strip()[:2].isalpha() or len(tag.language or "") > 3:
        raise RepassError(f"{problem} Give one such as en, de, zh-TW or pt_BR.")
    if tag.language in _COUNTRIES:
        raise RepassError(f"{problem} Did you mean '{_COUNTRIES[tag.language]}'?")
    known = tag.language is not None and langcodes.tag_is_valid(tag.language)
    script = tag.script or (tag.maximize().script if known else None)
    return Language(tag.to_tag(), tag.language, script)
