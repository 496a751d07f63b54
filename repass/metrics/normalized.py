"""Any metric, on hypotheses and references that are first rewritten alike."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import cast

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.language import Language, fold_han, pattern
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References, rewritten
from repass.errors import RepassError, excerpt
from repass.metrics.base import Metric, Rewriting, WordDetailMetric
from repass.metrics.inputs import check_references, may_be_english, reference_language

_STRAIGHT = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_APOSTROPHES = _STRAIGHT | str.maketrans("ʼ´＇", "'''")
_NOT_LATIN = r"(?:[^\P{L}\p{Latin}\p{Common}]\p{M}*)+"
_PRIVATE = 0xF0000  # where the two planes for private use begin


def straight_quotes(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


def _basic(text: str, language: Language) -> str:
    """Whisper's normaliser for any language. Vowel signs stay, though Whisper's own drops them."""
    return _run(language.lower(text), "basic")


def _whisper(text: str, language: Language) -> str:
    """As in Whisper's evaluation: its English normaliser for English, and else its basic one.

    The English one strips every combining mark, and so the vowels of Hindi or Thai. Words of
    other scripts are therefore hidden from it, in the private use area.
    """
    if not may_be_english(language):
        return _basic(text.translate(_APOSTROPHES), language)
    if text.isascii():
        return _run(text, "whisper")
    text = unicodedata.normalize("NFC", text.translate(_APOSTROPHES))
    hidden = pattern(_NOT_LATIN).sub(lambda run: "".join(map(_hide, run[0].lower())), text)
    return "".join(map(_reveal, _run(hidden, "whisper")))


def _hide(character: str) -> str:
    return chr(_PRIVATE + ord(character)) if ord(character) < 0x20000 else character


def _reveal(character: str) -> str:
    return chr(ord(character) - _PRIVATE) if ord(character) >= _PRIVATE else character


NORMALIZERS: dict[str, Callable[[str, Language], str]] = {
    "basic": _basic,
    "whisper": _whisper,
    "quotes": lambda text, _: straight_quotes(text),
    "simplified": lambda text, _: fold_han(text),
}


@lru_cache(1 << 18)  # a tuning loop meets the same texts again
def _run(text: str, name: str) -> str:
    check_lengths([len(text)], 1_000_000, "characters", f"the normaliser '{name}'")
    try:
        return _normalizer(name)(text).strip()
    except (ValueError, ArithmeticError, AssertionError):  # as at a number of 5,000 digits
        cause = f"the normaliser '{name}' fails on {excerpt(text)}. Correct that, or use another."
        raise RepassError(cause) from None


@cache
def _normalizer(name: str) -> Callable[[str], str]:
    if name == "whisper":
        made = import_module("whisper_normalizer.english").EnglishTextNormalizer()
    else:
        made = import_module("whisper_normalizer.basic").BasicTextNormalizer(preserve_marks=True)
    return cast("Callable[[str], str]", made)


class Normalized(Rewriting):
    """`names` are keys of `NORMALIZERS`, which are applied in turn."""

    def __init__(self, metric: Metric, names: Sequence[str], language: str | None = None) -> None:
        super().__init__(metric)
        self._names, self._language = names, language

    def around(self, metric: Metric) -> Metric:
        """Another metric, normalised alike."""
        return Normalized(metric, self._names, self._language)

    def signature(self, references: References) -> str:
        own = self._metric.signature(references).replace("|normalize:none", "")
        label = "+".join(self._names)
        if not may_be_english(reference_language(references, self._language)):
            return f"{own}|normalize:{label.replace('whisper', 'whisper-basic')}"
        return f"{own}|normalize:{label}" + "|quotes:straight" * ("whisper" in self._names)

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        language = reference_language(references, self._language or nbest.form.language)
        rewrite = partial(self._rewrite, language)
        if isinstance(self._metric, WordDetailMetric):
            bound = self._metric.normalizing(rewrite)
            return bound.counts(nbest.with_language(language), references)
        normalized = [rewritten(own, rewrite) for own in references]
        return self._metric.counts(self._list(nbest, language), normalized)

    def for_set(self, references: References) -> Metric:
        language = reference_language(references, self._language)
        rewrite = partial(self._rewrite, language)
        bound = self._metric.for_set([rewritten(own, rewrite) for own in references])
        return Normalized(bound, self._names, language.code)

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        language = Language.of(self._language or nbest.language)
        return self._metric.expected_score(self._list(nbest, language), posterior)

    def _list(self, nbest: NBest, language: Language) -> NBest:
        texts = [self._rewrite(language, text) for text in nbest.in_words().texts]
        return nbest.with_texts(texts, Form(language=language.code))

    def _rewrite(self, language: Language, text: str) -> str:
        for name in self._names:
            text = NORMALIZERS[name](text, language)
        return text
