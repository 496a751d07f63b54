"""English, by CMUdict and the trigram model that PocketSphinx comes with."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from anyascii import anyascii

from repass.correctors.terms.lexicon import Lexicon, Sound
from repass.data.figures.english import CARDINALS
from repass.data.language import Language
from repass.errors import log
from repass.terms.phrases import find_words

# A phone is written as one letter, and the diphthongs and ER as two.
_PHONES = {
    "AA": "a", "AE": "A", "AH": "@", "AO": "O", "AW": "au", "AY": "ai", "EH": "e", "ER": "@r",
    "EY": "E", "IH": "I", "IY": "i", "OW": "o", "OY": "Oi", "UH": "U", "UW": "u", "CH": "C",
    "DH": "D", "HH": "h", "JH": "J", "NG": "N", "SH": "S", "TH": "T", "ZH": "Z",
}  # fmt: skip
_CLASSES = str.maketrans("A@eEIyOoUwbdDTgvzCJZmN", "aaaiiiuuuuptttkfsSSSnn", "h")
_V, _C = "[aeiouy]", "[^aeiouy]"
_LONG = rf"(?={_C}(?:e[sd]?|ing|ely|ers?)$)"  # as before the silent e of "make"
# How a word that the dictionary lacks is read: at each place, by the first pattern that matches.
_RULES = {
    "^mc": "m@k", "^[kg]n": "n", "^wr": "r", "^ps": "s", "^x": "z", "mb$": "m",
    "[cst]i(?=on|ou|a)": "S", "ough": "o", "augh": "O", "eigh": "E", "igh": "ai", "^gh": "g",
    "gh": "", "tch|cz": "C", "sch|sh|sz": "S", "ch(?=[rl])|ck|cc(?![eiy])": "k", "ch": "C",
    "ph": "f", "th": "T", "wh": "w", "zh": "Z", "dge?|d?j|g(?=[eiy])": "J", "ng(?![aeiouylr])": "N",
    "que$": "k", "qu": "kw", "gue$|gu(?=[ei])": "g", "s?c(?=[eiy])": "s", "[cq]": "k", "x": "ks",
    "(?<=[^cs])h(?![aeiouy])": "", f"(?<={_V})s(?={_V})|(?<=[bdglmnrvwe])s$": "z",
    f"(?<={_C})le(?=s?$)": "@l",
    "(?<=..[^aeioutd])e(?=d$)|(?<=..[^aeioucgsxzh])e(?=s$)|(?<=..[^aeiou])e(?=$|ly$)": "",
    "eaux?|oa|oe$|ow$": "o", "ous$": "@s", "ee|ea|ie|ey$": "i", "ai|ay|ei|ey|ae": "E",
    "oo|ew|eu|ue|ui": "u", "ou|ow": "au", "oi|oy": "Oi", "au|aw": "O", "[eiuy]r+(?![aeiouy])": "@r",
    "(?<=...)[ao]r$": "@r", "a(?=r)": "a", "o(?=r)": "O", f"a{_LONG}|a(?=tion)": "E",
    f"e{_LONG}": "i", f"[iy]{_LONG}": "ai", f"o{_LONG}|o(?=s?$|{_C}{_V})": "o",
    f"u(?=$|{_C}{_V})": "u", f"y(?={_V})": "y", f"[iy](?=$|{_V})": "i",
    "(?<=...)[aeo](?=[lmn]s?$|n[ct])|a$|u": "@", "a": "A", "o": "a", "[iy]": "I",
}  # fmt: skip
_RULE = re.compile("|".join(f"({rule})" for rule in _RULES))
_READINGS = ["", *_RULES.values()]
_DOUBLE = re.compile(r"(.)(?=\1)")
_SUFFIXES = {"'s": "z", "s": "z", "'": "", "ed": "d", "d": "d", "ing": "IN", "ly": "li"}
_NUMBERS = {str(value): word for word, value in CARDINALS.items()}
_NATS = math.log(1.0001)  # the unit of the model's scores
_UNLISTED = 1.0  # what a word costs more for not being in the model


class EnglishSpelling(Lexicon):
    def find_words(self, text: str) -> Iterator[re.Match[str]]:
        return find_words(text)

    def word_key(self, word: str) -> str:
        return "and" if word == "&" else word.lower() if word.isascii() else super().word_key(word)

    def numbers(self, words: Sequence[str]) -> list[str]:
        return super().numbers([str(CARDINALS.get(word, word)) for word in words])

    def inflected(self, term: str, heard: str) -> tuple[int, int]:
        ending = re.search(r"(?<=..)('s|'ll|'d|(?<=[sxz])es|(?<=[cs]h)es|(?<!s)s)$", heard)
        return 0, len(ending[1]) if ending else 0


class English(EnglishSpelling):
    weights, reach = "english", 2

    def _sound(self, word: str) -> Sound:
        word = anyascii(word).lower()
        phones = _DOUBLE.sub("", self._phones(word))
        return Sound(word.replace("'", ""), phones, _DOUBLE.sub("", phones.translate(_CLASSES)))

    def _phones(self, word: str) -> str:
        if known := self._listed(word):
            return known
        if len(parts := re.findall(r"\d\d?|[a-z']+|[+#]", word)) != 1 or word.isdecimal():
            names = {"+": "plus", "#": "sharp", **_NUMBERS}
            spoken = (names.get(part.lstrip("0") or "0", part).split("-") for part in parts)
            return "".join(self._phones(each) for own in spoken for each in own)
        if not re.search(_V, word):
            return "".join(map(self._listed, word))
        for suffix, sound in _SUFFIXES.items():
            stem = word.removesuffix(suffix)
            if len(stem) > 3 and (known := self._listed(stem)):
                return known + sound
        for cut in range(len(word) - 4, 3, -1):
            if (first := self._listed(word[:cut])) and (second := self._listed(word[cut:])):
                return first + second
        return _RULE.sub(lambda rule: _READINGS[rule.lastindex or 0], word.replace("'", ""))

    def _listed(self, word: str) -> str:
        phones = self._dictionary.get(word)
        return "".join(_PHONES.get(p) or p.lower() for p in phones.split()) if phones else ""

    def cost(self, words: Sequence[str]) -> float:
        total, history = 0.0, list[str]()
        for word in words:
            cost = -_NATS * self._model.prob(history := [word, *history[:2]])
            total += cost if cost < 100 else self.word_cost(word) + _UNLISTED
        return total

    @cached_property
    def _dictionary(self) -> dict[str, str]:
        lines = _file("cmudict-en-us.dict").read_text(encoding="utf-8").splitlines()
        return dict(line.split(" ", 1) for line in lines)

    @cached_property
    def _model(self) -> Any:
        from pocketsphinx import NGramModel

        return NGramModel.readfile(str(_file("en-us.lm.bin")))


def _file(name: str) -> Path:
    """Not by `get_model_path`, which follows an environment variable to other models."""
    import pocketsphinx

    return Path(pocketsphinx.__file__).with_name("model") / "en-us" / name


def english(language: Language) -> Lexicon:
    if find_spec("pocketsphinx"):
        return English(language)
    log.warning("Terms are matched by spelling alone. For their sound, pip install pocketsphinx.")
    return EnglishSpelling(language)
