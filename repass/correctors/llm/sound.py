"""How alike two phrases sound."""

import re
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from repass.correctors.terms.lexicon import Lexicon, Sound, lexicon_of
from repass.data.language import Language

_VOWELS = re.compile("[aiu]+")  # as `Sound.classes` has them
_FRENCH = {
    "(?<=.)e[rz]$|(?<=.)ees?$|(?<![^cdlmst])es$|est?$(?<=^.est)|^est?$|ai(?:ent)?|ei": "E",
    "(?<=..)(?:es?|[dgpt]?[sx]?)$|^h": "",
    "e?au": "o",
    "(?:E|[iu])[mn](?![aeiouE])": "in",
    "[ae][mn](?![aeiouE])": "an",
}


class _French(Lexicon):
    """It has many homophones, since most endings are silent."""

    def _sound(self, word: str) -> Sound:
        spelt = super()._sound(word.replace("ç", "s")).letters
        for letters, sound in _FRENCH.items():
            spelt = re.sub(letters, sound, spelt)
        return super()._sound(spelt)


def likeness(old: Sequence[str], new: Sequence[str], language: Language) -> float:
    """From 0 to 1, by the reading that makes them most alike."""
    return max(_likeness(own, old, new) for own in _readings(language))


def are_homophones(old: Sequence[str], new: Sequence[str], language: Language) -> bool:
    """In the likeliest reading only, since "can't" would sound like "can" in French."""
    had, has = map(_readings(language)[0].sound_of, (old, new))
    return had.phones == has.phones or had.letters == has.letters


def _likeness(lexicon: Lexicon, *sides: Sequence[str]) -> float:
    """The mean over three ways to hear, of which the last tells no vowels apart."""
    sounds = map(lexicon.sound_of, sides)
    levels = ((own.phones, own.classes, _VOWELS.sub("a", own.classes)) for own in sounds)
    return fmean(map(Levenshtein.normalized_similarity, *levels))


@cache
def _readings(language: Language) -> list[Lexicon]:
    """A few words do not show which language they are in."""
    french, english = _French(Language.of("fr")), Language.of("en")
    if language.script is None:
        return [lexicon_of(english), Lexicon(language), french]
    return [*[french] * (language.base == "fr"), lexicon_of(language), Lexicon(language)]
