"""The bilingual correction: a translation ends as its source does."""

import re
from collections.abc import Sequence
from functools import partial

from repass.data.language import Language
from repass.errors import RepassError
from repass.models.punctuation.message import WRITTEN, Mark, Message, is_chinese, read_message
from repass.text.style import Style

_ESCAPED_QUOTES = re.compile(r"(?: ?&(?:quot|apos);)+\s*$")


class FinalMark:
    """Gives each translation the final mark of its source, or none if the source has none.

    The I²R paper names a bilingual punctuation correction without describing it, and this is our
    reading. A question mark stays where the source has no mark, as the paper observes of human
    translators.

    Args:
        tokenized: Whether marks stand apart. By default, it is guessed.
        language: The text's language. By default, it is guessed.
    """

    needs_source = True
    guessed = ("tokenized",)

    def __init__(self, *, tokenized: bool | None = None, language: str | None = None) -> None:
        self._style = partial(Style, tokenized=tokenized, language=language)

    def __call__(self, lines: Sequence[str], source: Sequence[str]) -> list[str]:
        if len(lines) != len(source):
            cause = f"{len(lines)} translations, but {len(source)} source lines."
            raise RepassError(f"{cause} Give one source line for each.")
        style = self._style(lines)
        return [_agree(line, read_message(s), style) for line, s in zip(lines, source, strict=True)]


def _agree(line: str, source: Message, style: Style) -> str:
    quotes = _ESCAPED_QUOTES.search(line) if "&" in line else None
    cut = quotes.start() if quotes else len(line)
    message = read_message(line[:cut])
    if not (source.units and message.units):
        return line
    wanted, gap = source.gaps[-1].mark, message.gaps[-1]
    if wanted == Mark.PAUSE and not source.gaps[-1].runs and source.gaps[-1].insert_at is not None:
        wanted = Mark.NONE  # only an emoticon
    if wanted in (gap.mark, Mark.PAUSE) or (wanted, gap.mark) == (Mark.NONE, Mark.QUESTION):
        return line
    mark = _written(wanted, message, style.language) if wanted else ""
    if (wanted and not mark) or _needs_opening_mark(line, wanted, style.language):
        return line
    tail = cut - len(message.between[-1])
    if gap.single:
        at = tail + gap.runs[0][0]
        if wanted == Mark.NONE:
            return line[:tail] + line[tail:at].rstrip() + line[at + 1 :]
        return line[:at] + mark + line[at + 1 :]
    if gap.runs or gap.insert_at is None or wanted == Mark.NONE:
        return line
    if wanted == Mark.STOP and message.units[-1].endswith("."):
        return line  # an abbreviation's stop ends the sentence too
    return _add(mark, line, tail + gap.insert_at, style)


def _needs_opening_mark(line: str, wanted: Mark, language: Language) -> bool:
    """Spanish pairs ? with ¿, whose place in the line is not known."""
    asks = wanted in (Mark.QUESTION, Mark.EXCLAMATION)
    return "¿" in line or "¡" in line or (asks and language.base == "es")


def _add(mark: str, line: str, at: int, style: Style) -> str:
    if not style.tokenized:
        spaced = style.language.base == "fr" and mark in "?!"
        return line[:at] + "\u00a0" * spaced + mark + line[at:]
    while line.startswith((" )", " ]"), at):
        at += 2
    return f"{line[:at]} {mark}{line[at:]}"


def _written(mark: Mark, message: Message, language: Language) -> str:
    """Wide in a Chinese line, but not after a word that a decoder left untranslated."""
    chinese = is_chinese(message.units[-1]) and all(
        is_chinese(unit) or not text.isspace()
        for unit, text in zip(message.units, message.between, strict=True)
    )
    if chinese or language.wide:
        return WRITTEN[mark][chinese]
    own = language.comma, language.full_stop, language.question_mark, language.exclamation_mark
    return own[mark - Mark.COMMA]
