"""Which language a text is in, by langid.py's model (Lui and Baldwin, 2012)."""

from collections import Counter
from collections.abc import Sequence

from repass.data.language import Language
from repass.data.protected import split_protected

_SAMPLE = 300  # texts
_READ = 300  # characters of each
_MARGIN = 4.0  # by which another language must be likelier: in natural logs, over √bytes
# Languages that the model confuses, each with the one that stands for it.
_KIN = {"yue": "zh", "wuu": "zh", "ary": "ar", "arz": "ar", "pcm": "en", "hbo": "he", "grc": "el"}
_KIN |= {"bs": "hr", "sr": "hr", "ms": "id", "nn": "no", "nb": "no", "fil": "tl"}
_NO_LANGUAGE = "zxx"


def language_of(texts: Sequence[str], given: Language | None = None) -> str | None:
    """The code of a whole set's language: the given one, or else that of most of its text."""
    if given and given.base:
        return given.base
    votes = Counter[str]()
    for text in texts[:: len(texts) // _SAMPLE | 1]:  # an odd step, to meet both of two systems
        text = " ".join(split_protected(text[:_READ])[::2]).strip()
        if text and (code := next(iter(_scores(text)))) != _NO_LANGUAGE:
            votes[code] += min(len(text), 60)
    return next((code for code, count in votes.items() if count > 0.6 * votes.total()), None)


def is_other_language(text: str, code: str) -> bool:
    """Whether the text is clearly not in this language. Never, if the model does not know it."""
    scores, code = _scores(text := text[:_READ]), _KIN.get(code, code)
    best, size = next(iter(scores)), len(text.encode(errors="replace"))
    margin = scores[best] - scores.get(code, scores[best])
    return best != _NO_LANGUAGE and margin > _MARGIN * size**0.5


def _scores(text: str) -> dict[str, float]:
    """Best first."""
    from py3langid import rank  # its model takes a second to load

    scores: dict[str, float] = {}
    for code, score in rank(text):
        scores.setdefault(_KIN.get(code, code), score)
    return scores
