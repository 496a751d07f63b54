"""The steps `tokenize`, `retokenize`, `lowercase` and `detokenize`."""

import re
from collections.abc import Sequence
from functools import partial

from repass.data.conversion import change_case
from repass.data.detokenizing import detokenize
from repass.data.form import unescape
from repass.data.masking import rewrite_masked, spans_but_escapes
from repass.text.style import Convention, Style

# The conventions differ only in English negation: Moses has `don 't`, the Penn Treebank `do n't`.
_APOSTROPHE = "(['’]|&apos;)"
_NEGATION: dict[Convention, tuple[re.Pattern[str], str]] = {
    "penn": (re.compile(rf"(?<=[a-z])(n) {_APOSTROPHE}(t)(?!\S)", re.IGNORECASE), r" \1\2\3"),
    "moses": (re.compile(rf"(?<=[a-z]) (n){_APOSTROPHE}(t)(?!\S)", re.IGNORECASE), r"\1 \2\3"),
}


class Tokenize:
    """Moses' tokeniser, without escapes.

    Args:
        convention: Moses' `don 't`, or the Penn Treebank's `do n't`.
        normalize: Straighten quotes and dashes first.
        language: The text's language. By default, it is guessed.
    """

    def __init__(
        self,
        *,
        convention: Convention = "moses",
        normalize: bool = True,
        language: str | None = None,
    ) -> None:
        from repass.data.tokenizing import tokenize  # slow to import

        self._tokenize = partial(tokenize, normalize=normalize)
        self._convention = convention
        self._style = partial(Style, language=language)

    def __call__(self, lines: Sequence[str]) -> list[str]:
        done = self._tokenize(lines, self._style(lines).language)
        return done if self._convention == "moses" else Retokenize(convention="penn")(done)


class Retokenize:
    """Converts tokenised English to one convention.

    Args:
        convention: Moses' `don 't`, or the Penn Treebank's `do n't`.
    """

    def __init__(self, *, convention: Convention = "moses") -> None:
        self._pattern, self._replacement = _NEGATION[convention]

    def __call__(self, lines: Sequence[str]) -> list[str]:
        todo = list(filter(self._pattern.search, lines))
        done = dict(zip(todo, rewrite_masked(self._rewrite, todo, spans_but_escapes), strict=True))
        return [done.get(line, line) for line in lines]

    def _rewrite(self, lines: Sequence[str]) -> list[str]:
        return [self._pattern.sub(self._replacement, line) for line in lines]


class Lowercase:
    """Puts letters in lower case, by the language's rules.

    Args:
        language: The text's language. By default, it is guessed.
    """

    by_word = True

    def __init__(self, *, language: str | None = None) -> None:
        self._style = partial(Style, language=language)

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return change_case(lines, self._style(lines).language.lower)


class Detokenize:
    """Joins tokens into ordinary text.

    Args:
        language: The text's language. By default, it is guessed.
        unescape: Undo Moses' escapes. By default, it is guessed.
    """

    guessed = ("unescape",)

    def __init__(self, *, language: str | None = None, unescape: bool | None = None) -> None:
        self._style = partial(Style, language=language, unescape=unescape)

    def __call__(self, lines: Sequence[str]) -> list[str]:
        style = self._style(lines)
        return detokenize(list(map(unescape, lines)) if style.unescape else lines, style.language)
