"""What a text looks like (case, punctuation, subword marks)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from repass.data.subwords import Subwords as Subwords
from repass.data.subwords import detect_subwords

Case = Literal["lower", "upper", "mixed"]
Punctuation = Literal["attached", "split", "none"]

FORM_SAMPLE = 2000
_FEW_WORDS = 5
_EXCERPT = 2000  # characters
_SPLIT = re.compile(r"(?:^| )[.,?!;:](?= |$)", re.MULTILINE)
_ATTACHED = re.compile(r"[^\W\d_]{2}[.,?!;:][\"”]?(?= |$)|(?:\d\.|\w[?!])[\"”]?$", re.MULTILINE)
# Moses' escapes. The ampersand is escaped first and undone last.
_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ESCAPED = re.compile("|".join(_ESCAPES.values()))
_NOT_ESCAPED = re.compile(
    r"""['"<>[\]]|&(?![#\w]+;|@@| [#\w]+ ;)"""
    r"|\w&(?:amp|lt|gt|quot);|&(?:amp|lt|gt|quot);(?!\w+;)\w"
)
_TAG = re.compile(r"(?<!\S)(?:<+/?(?i:unk|s|eos)>+|\[[A-Z]+\])(?!\S)")  # a decoder's own


@dataclass(frozen=True)
class Form:
    """The look of a text. For case and punctuation, `None` is "unknown" or "any will do"."""

    case: Case | None = None
    punctuation: Punctuation | None = None
    subwords: Subwords | None = None
    escaped: bool = False  # has Moses' escapes, such as &apos;
    language: str | None = None


def detect_form(texts: Sequence[str]) -> Form:
    """Judge the form from an even sample of the texts."""
    sample = list(map(_excerpts, sample_of(texts)))
    joined = "\n".join(sample)
    punctuation = _detect_punctuation(unescape(joined), len(sample))
    return Form(
        case="lower" if _plainly_lower(joined) else detect_case(joined.split()),
        punctuation=punctuation,
        subwords=detect_subwords(sample, punctuation != "attached"),
        escaped=_is_escaped(sample, punctuation != "attached"),
    )


def sample_of(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: max(1, len(texts) // FORM_SAMPLE)]


def _excerpts(text: str) -> str:
    """Of a whole recording, ten runs of words that are evenly spaced."""
    if len(text) <= 20 * _EXCERPT:
        return text
    runs = (text[at : at + _EXCERPT] for at in range(0, len(text), len(text) // 10 + 1))
    return " ".join(run[run.find(" ") + 1 :].rsplit(" ", 1)[0] for run in runs)


class FormSample:
    """An even sample of a file's texts, which is the same however the file is cut into parts."""

    def __init__(self) -> None:
        self.count, self._step = 0, 1
        self._texts: list[str] = []
        self.with_escape: list[str] = []  # the first, as escapes can be too rare for the sample

    def add(self, texts: Sequence[str]) -> None:
        self._texts += texts[-self.count % self._step :: self._step]
        self.count += len(texts)
        while len(self._texts) >= FORM_SAMPLE:
            self._texts, self._step = self._texts[::2], self._step * 2
        if not self.with_escape and has_escapes("\n".join(texts)):
            self.with_escape = [next(filter(has_escapes, texts))]

    def form(self) -> Form:
        missed = [text for text in self.with_escape if text not in self._texts]
        return detect_form(self._texts + missed)


def _plainly_lower(text: str) -> bool:
    """A short cut for `detect_case`."""
    return text.islower() and re.search(r"(?<!\S)[a-z]", text) is not None


def detect_case(words: Sequence[str]) -> Case | None:
    """Tokens such as <unk> and [NOISE] do not count, nor does one stray word in 200."""
    words = [word for word in words if word[:1] not in "<[&"]
    cased = [word for word in words if word.lower() != word.upper()]
    if not cased:
        return None
    if sum(not word.islower() for word in cased) * 200 <= len(cased):
        return "lower"
    if len(cased) < _FEW_WORDS and 2 * len(cased) < len(words):
        return None  # an acronym or a name, in a sentence of a script without case
    if sum(not word.isupper() for word in cased) * 200 > len(cased):
        return "mixed"
    return "upper" if len(cased) > 2 else None  # a lone "OK" shows nothing


def _detect_punctuation(joined: str, lines: int) -> Punctuation | None:
    split = attached = list[str]()
    if any(mark in joined for mark in ".,?!;:"):  # far quicker than the patterns
        split, attached = _SPLIT.findall(joined), _ATTACHED.findall(joined)
    if (len(split) + len(attached)) * 50 <= lines:
        # A few lines without a mark, or a script with other marks, prove nothing.
        return "none" if lines >= 20 and not re.search("[。，？！।؟]", joined) else None
    # French sets a space before ? ! ; and :, so stops and commas decide if there are any.
    stops = [sum("." in m or "," in m for m in marks) for marks in (split, attached)]
    apart, joined_on = stops if any(stops) else (len(split), len(attached))
    return "split" if apart >= joined_on else "attached"


def _is_escaped(sample: Sequence[str], tokenized: bool) -> bool:
    """Moses' tokeniser escapes every special character, and sets most of them apart as tokens.

    Text that has them bare, or entities inside its words, is somebody's own markup.
    """
    escaped = [*filter(has_escapes, sample)]
    if not escaped or not (tokenized or any(" &apos;" in text for text in escaped)):
        return False
    return len(escaped) > sum(bool(_NOT_ESCAPED.search(_TAG.sub("", text))) for text in sample)


def has_escapes(text: str) -> bool:
    return "&" in text and _ESCAPED.search(text) is not None


def escape(text: str) -> str:
    for character, code in _ESCAPES.items():
        text = text.replace(character, code)
    return text


def unescape(text: str) -> str:
    if "&" in text:
        for character, code in reversed(_ESCAPES.items()):
            text = text.replace(code, character)
    return text
