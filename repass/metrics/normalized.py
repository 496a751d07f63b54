"""Any metric, on hypotheses and references that are first rewritten alike."""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from typing import cast

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.limits import check_lengths
from repass.data.nbest import NBest
from repass.data.references import References, rewritten
from repass.errors import RepassError, excerpt
from repass.metrics.base import Metric, Rewriting
from repass.metrics.inputs import check_references

_STRAIGHT = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")


def straight_quotes(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


def basic(text: str) -> str:
    """Whisper's normaliser for any language. Vowel signs stay, though Whisper's own drops them."""
    return _normalize(text, "basic")


def whisper(text: str) -> str:
    """Whisper's normaliser for English."""
    return _normalize(text, "whisper")


@lru_cache(1 << 18)  # a tuning loop meets the same texts again
def _normalize(text: str, name: str) -> str:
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
    def __init__(self, metric: Metric, name: str, rewrite: Callable[[str], str]) -> None:
        super().__init__(metric)
        self._label, self._rewrite = name, rewrite

    def signature(self, references: References) -> str:
        own = self._metric.signature(references).replace("|normalize:none", "")
        return f"{own}|normalize:{self._label}"

    def counts(self, nbest: NBest, references: References) -> Floats:
        check_references(nbest, references)
        return self._metric.counts(self._list(nbest), self._references(references))

    def for_set(self, references: References) -> Metric:
        bound = self._metric.for_set(self._references(references))
        return Normalized(bound, self._label, self._rewrite)

    def expected_score(self, nbest: NBest, posterior: Floats) -> Floats:
        return self._metric.expected_score(self._list(nbest), posterior)

    def _list(self, nbest: NBest) -> NBest:
        return nbest.with_texts([self._rewrite(text) for text in nbest.in_words().texts], Form())

    def _references(self, references: References) -> References:
        return [rewritten(own, self._rewrite) for own in references]
