"""The `numbers` step."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Literal

import regex

from repass.data.form import Case
from repass.data.language import HAN
from repass.data.masking import rewrite_masked
from repass.text.numbers import english
from repass.text.numbers.ambiguity import is_ambiguous
from repass.text.numbers.finder import NumeralFinder
from repass.text.numbers.grammar import translate
from repass.text.numbers.words import NUMERALS
from repass.text.style import Style

_SIGN = regex.compile(
    f"[{NUMERALS}〇○◯壹贰貳弍叁叄参參肆伍陆陸柒捌玖拾佰仟萬億兩０-９]"
    f"|[第负負约約近之下] ?[0-9]|[0-9] ?[{HAN}％]"
)
_CHINESE = f"[{HAN}○◯]"
_FIGURES = (
    "(?<![A-Za-z0-9:/])[0-9０-９]+"
    r"(?:(?:[.,．]|(?<=[０-９])，| , (?=[0-9]{3}\b)| \. (?=[0-9]{1,2}\b))[0-9０-９]+)*(?: ?[%％])?"
)
# Possessive, so that a long line is never searched twice.
_PIECE = f"(?:{_CHINESE}++(?:[OoＯ]{{1,3}}(?={_CHINESE}))?|{_FIGURES})"
_RUN = regex.compile(f"{_PIECE}(?:(?: ?[-~～－] ?| )?{_PIECE})*+")


class Numbers:
    """Translates Chinese numerals into English.

    Args:
        style: Write 7 and 1,300,000,000, or seven and 1.3 billion.
        case: The text's case. By default, it is guessed.
    """

    guessed = ("case",)

    def __init__(
        self, *, style: Literal["digits", "prose"] = "digits", case: Case | None = None
    ) -> None:
        self._style, self._case = style, case

    def __call__(self, lines: Sequence[str]) -> list[str]:
        todo = [line for line in lines if not line.isascii() and _SIGN.search(line)]
        style = Style(lines, case=self._case)
        changed = rewrite_masked(lambda masked: [self._line(m, style) for m in masked], todo)
        done = dict(zip(todo, changed, strict=True))
        return [done.get(line, line) for line in lines]

    def _line(self, line: str, style: Style) -> str:
        pieces: list[str] = []
        done = 0
        for run in _RUN.finditer(line):
            for first, last, text in _numerals(run[0], self._style):
                start, end = run.start() + first, run.start() + last
                if is_ambiguous(line, start, end, text):
                    continue
                before = " " if start > 0 and line[start - 1].isalnum() else ""
                after = " " if line[end : end + 1].isalnum() else ""
                if start == done and pieces and pieces[-1] == " ":
                    before = ""
                pieces += [line[done:start], before, style.cased(text), after]
                done = end
        return "".join(pieces) + line[done:]


@lru_cache(maxsize=1 << 14)
def _numerals(run: str, style: str) -> tuple[tuple[int, int, str], ...]:
    """Remembered, since the hypotheses of a list repeat the same few runs."""
    if run.isascii() or not _SIGN.search(run):
        return ()
    return tuple(NumeralFinder(run, partial(_translate, style=style)).numerals())


@lru_cache(maxsize=1 << 14)
def _translate(text: str, style: str) -> str | None:
    return translate(text, english.prose if style == "prose" else english.figures)
