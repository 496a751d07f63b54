"""English tokens, in Moses' convention (`don 't`) and the Penn Treebank's (`do n't`)."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from repass.data.form import unescape
from repass.models.punctuation.spans import ADDRESS, FACE, UNSPACED, may_hold_spans

Convention = Literal["moses", "penn"]

_APOSTROPHE = "(['’]|&apos;)"
_NEGATION: dict[Convention, tuple[re.Pattern[str], str]] = {
    "penn": (re.compile(rf"(?<=[a-z])(n) {_APOSTROPHE}(t)(?!\S)", re.IGNORECASE), r" \1\2\3"),
    "moses": (re.compile(rf"(?<=[a-z]) (n){_APOSTROPHE}(t)(?!\S)", re.IGNORECASE), r"\1 \2\3"),
}
_HANGUL_AND_THAI = "\uac00-\ud7a3\u0e01-\u0e4e"
# Moses would cut these at every character, or join them to the word before.
_WHOLE_IN_TEXT = re.compile(rf"{ADDRESS}|{FACE}|[{UNSPACED}{_HANGUL_AND_THAI}]+")
_WHOLE_IN_TOKENS = re.compile(rf"(?<!\S)(?:{FACE})(?!\S)")
# What Moses' detokeniser leaves apart.
_LOOSE = re.compile(
    r"(?<=\w) (/) (?=\w)|(?<=\d) (°) (?=[CFcf]\b)|(?<=\d:) (?=\d\d\b)| (?=[”’…²³])|(?<=‘) "
    r"""|(?<=[.?!]) (?=["']$)"""
)
_RUN = re.compile(r"[z\x00-\x1f]+")
_CURLY_CLITIC = re.compile(r"(?<=\w) ’ (?=(?:s|t|m|d|re|ve|ll)\b)", re.IGNORECASE)


class Tokenize:
    """Moses' tokeniser, without escapes. `normalize` first straightens quotes and dashes."""

    def __init__(self, *, convention: Convention = "moses", normalize: bool = True) -> None:
        from repass.text import moses  # slow to import

        self._convention = convention
        self._tokenize = moses.tokenize
        self._normalize = moses.normalize if normalize else str

    def __call__(self, lines: Sequence[str]) -> list[str]:
        done = [_around(_WHOLE_IN_TEXT, self._rewrite, line) for line in lines]
        return done if self._convention == "moses" else _in_convention(self._convention, done)

    def _rewrite(self, line: str) -> str:
        return self._tokenize(self._normalize(line))


class Retokenize:
    """Turn tokenised text of either convention into the one named."""

    def __init__(self, *, convention: Convention = "moses") -> None:
        self._convention = convention

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return _in_convention(self._convention, lines)


class Lowercase:
    """Put every letter in lower case."""

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return [line.lower() for line in lines]


class Detokenize:
    """Join tokens of either convention into ordinary text, and undo Moses' escapes."""

    def __init__(self) -> None:
        from repass.text import moses  # slow to import

        self._detokenize = moses.detokenize

    def __call__(self, lines: Sequence[str]) -> list[str]:
        tokens = _in_convention("moses", [unescape(line) for line in lines])
        return [_around(_WHOLE_IN_TOKENS, self._rewrite, line) for line in tokens]

    def _rewrite(self, line: str) -> str:
        if "’" in line:
            line = _CURLY_CLITIC.sub("’", line)
        return _LOOSE.sub(r"\1\2", self._detokenize(line))


def _in_convention(convention: Convention, lines: Sequence[str]) -> list[str]:
    pattern, replacement = _NEGATION[convention]
    return [pattern.sub(replacement, line) for line in lines]


def _around(whole: re.Pattern[str], rewrite: Callable[[str], str], line: str) -> str:
    """Rewrite the line with a plain word standing in for each match of `whole`."""
    if line.isascii() and not may_hold_spans(line):
        return rewrite(line)
    spans = whole.findall(line)
    if not spans:
        return rewrite(line)
    # The stand-in is longer than any run of its letter, even once control characters are dropped.
    stand_in = "Q" + "z" * (max(map(len, _RUN.findall(line)), default=0) + 1) + "Q"
    waiting = iter(spans)
    return re.sub(stand_in, lambda _: next(waiting), rewrite(whole.sub(f" {stand_in} ", line)))
