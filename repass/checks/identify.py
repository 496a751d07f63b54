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
        if text and (code := _likeliest(text)) != _NO_LANGUAGE:
            votes[code] += min(len(text), 60)
    return next((code for code, count in votes.items() if count > 0.6 * votes.total()), None)


def is_other_language(text: str, code: str) -> bool:
    """Whether the text is clearly not in this language. Never, if the model does not know it."""
    from py3langid import rank

    text, code = text[:_READ], _KIN.get(code, code)
    if _likeliest(text) in (code, _NO_LANGUAGE):
        return False
    scores = rank(text)
    own = (score for name, score in scores if _KIN.get(name, name) == code)
    margin = scores[0][1] - next(own, scores[0][1])
    return bool(margin > _MARGIN * len(text.encode(errors="replace")) ** 0.5)


def _likeliest(text: str) -> str:
    from py3langid import classify  # its model takes a second to load

    code: str = classify(text)[0]
    return _KIN.get(code, code)
