"""The bilingual correction: a translation ends as its source does."""

import re
from collections.abc import Sequence

from repass.errors import RepassError
from repass.models.punctuation.message import WRITTEN, Mark, Message, is_unspaced, read_message

_SPLIT = re.compile(r" (?:[,.?!;:，。？！]|'(?:s|t|m|d|re|ve|ll)|n't)(?!\S)")
_ATTACHED = re.compile(r"\w[,?!;]|\w\w'\w")
_ESCAPED_QUOTES = re.compile(r"(?: ?&(?:quot|apos);)+\s*$")


class FinalMark:
    """Give each translation the final mark of its source, or none if that has none.

    A question mark stays where the source has no mark. `tokenized` says whether an added mark
    follows a space; left unset, each line is judged by its look.
    """

    needs_source = True

    def __init__(self, *, tokenized: bool | None = None) -> None:
        self._tokenized = tokenized

    def __call__(self, lines: Sequence[str], source: Sequence[str]) -> list[str]:
        if len(lines) != len(source):
            cause = f"{len(lines)} translations, but {len(source)} source lines."
            raise RepassError(f"{cause} Give one source line for each.")
        return [self._agree(line, read_message(s)) for line, s in zip(lines, source, strict=True)]

    def _agree(self, line: str, source: Message) -> str:
        quotes = _ESCAPED_QUOTES.search(line) if "&" in line else None
        cut = quotes.start() if quotes else len(line)
        message = read_message(line[:cut])
        if not (source.units and message.units):
            return line
        wanted, gap = source.gaps[-1].mark, message.gaps[-1]
        if wanted == Mark.PAUSE and not source.gaps[-1].runs and source.gaps[-1].room is not None:
            wanted = Mark.NONE  # only an emoticon
        if wanted in (gap.mark, Mark.PAUSE) or (wanted, gap.mark) == (Mark.NONE, Mark.QUESTION):
            return line
        tail = cut - len(message.between[-1])
        if gap.single:
            at = tail + gap.runs[0][0]
            if wanted == Mark.NONE:
                return line[:tail] + line[tail:at].rstrip() + line[at + 1 :]
            return line[:at] + _written(wanted, message) + line[at + 1 :]
        if gap.runs or gap.room is None or wanted == Mark.NONE:
            return line
        if wanted == Mark.STOP and message.units[-1].endswith("."):
            return line  # an abbreviation's stop ends the sentence too
        return self._add(_written(wanted, message), line, tail + gap.room)

    def _add(self, mark: str, line: str, at: int) -> str:
        tokenized = _looks_tokenized(line) if self._tokenized is None else self._tokenized
        if not tokenized:
            return line[:at] + mark + line[at:]
        while line.startswith((" )", " ]"), at):
            at += 2
        return f"{line[:at]} {mark}{line[at:]}"


def _written(mark: Mark, message: Message) -> str:
    """Wide in a Chinese line, but not after a word that a decoder left untranslated."""
    chinese = is_unspaced(message.units[-1]) and all(
        is_unspaced(unit) or not text.isspace()
        for unit, text in zip(message.units, message.between, strict=True)
    )
    return WRITTEN[mark][chinese]


def _looks_tokenized(line: str) -> bool:
    """With no other sign, lower case is taken for a decoder's output."""
    return bool(_SPLIT.search(line)) or (line.islower() and not _ATTACHED.search(line))
