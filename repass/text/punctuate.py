"""Punctuation correction under the I²R paper's two rules, and punctuation from nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from repass.models.punctuation.message import (
    Gap,
    Mark,
    Message,
    is_chinese,
    read_message,
)
from repass.models.punctuation.spans import TITLES

_BATCH = 1000
_RANK = {Mark.NONE: 0, Mark.COMMA: 1, Mark.STOP: 2, Mark.QUESTION: 3, Mark.EXCLAMATION: 3}
_DIGIT = "[0-9零〇一二两三四五六七八九十百千万亿]"
_NUMERAL = re.compile(rf"{_DIGIT}(?:(?:点|分之)?{_DIGIT})+|百分之{_DIGIT}")
_TITLE = re.compile(TITLES)
_NARROW = str.maketrans("，？！", ",?!")
_WIDE = str.maketrans(",.?!", "，。？！")


class Punctuate:
    """Corrects or predicts commas, full stops, question and exclamation marks.

    Correction follows the two rules of the I²R paper (section 2.7.2). A mark only moves along none,
    comma, full stop, question or exclamation mark. At the end of a message, none or a comma only
    becomes a question mark. We read the first rule as keeping an exclamation mark from becoming a
    question mark.

    Args:
        model: The model's file.
        mode: Correct the writer's marks, or replace them all.
        half_width: Write , ? and ! half-width.
    """

    trainer = "punctuation"

    def __init__(
        self, model: Path, mode: Literal["correct", "raw"] = "correct", half_width: bool = False
    ) -> None:
        from repass.models.punctuation.model import PunctuationModel  # loads numba

        self._model = PunctuationModel.load(model)
        self._raw = mode == "raw"
        self._half_width = half_width

    def __call__(self, lines: Sequence[str]) -> list[str]:
        starts = range(0, len(lines), _BATCH)
        return [done for start in starts for done in self._batch(lines[start : start + _BATCH])]

    def _batch(self, lines: Sequence[str]) -> Iterator[str]:
        messages = [read_message(line) for line in lines]
        covered = list(filter(self._model.covers, messages))
        hints = [hint for message in covered for hint in self._hints(message)]
        predicted = iter(self._model.predict(covered, hints, best_f1=self._raw) if covered else ())
        for line, message in zip(lines, messages, strict=True):
            if self._model.covers(message):
                yield self._rewrite(message, islice(predicted, len(message.units)))
            else:
                yield line

    def _hints(self, message: Message) -> list[Mark]:
        """What the model is told: where the writer paused, but not with which mark."""
        if self._raw:
            return [Mark.UNKNOWN] * len(message.units)
        *inside, _ = message.marks()
        bare = Mark.UNLIKELY if any(inside) else Mark.UNKNOWN
        hints = [mark if mark == Mark.SPACE else Mark.PAUSE if mark else bare for mark in inside]
        return [*hints, Mark.UNLIKELY]

    def _rewrite(self, message: Message, predicted: Iterable[int]) -> str:
        between = message.between.copy()
        edit = _replace if self._raw else _correct
        width = _NARROW if self._half_width else {} if self._raw else _width_of_line(message)
        for at, mark in enumerate(predicted):
            if (mark or between[at]) and not _takes_no_mark(message, at):
                form = self._written(message, at, mark).translate(width)
                between[at] = edit(message, at, Mark(mark), form)
        return message.lead + "".join(map(str.__add__, message.units, between))

    def _written(self, message: Message, at: int, mark: int) -> str:
        if mark == Mark.NONE or (mark == Mark.STOP and message.units[at].endswith(".")):
            return ""
        following = message.units[at + 1 : at + 2] or message.units[-2:]
        chinese = any(map(is_chinese, [message.units[at], *following]))
        return self._model.written[chinese][mark - 1]


def _correct(message: Message, at: int, mark: Mark, form: str) -> str:
    """The text of a gap under the paper's two rules."""
    text, gap = message.between[at], message.gaps[at]
    if gap.runs and not gap.single:
        return text  # an ellipsis or a run such as ?! was meant
    typed = gap.mark if gap.single else Mark.NONE
    if _RANK[mark] <= _RANK[typed] or not form:
        return text
    if at == len(message.units) - 1 and (typed == Mark.STOP or mark != Mark.QUESTION):
        return text
    return _put(form, text, gap)


def _replace(message: Message, at: int, _: Mark, form: str) -> str:
    """The text of a gap with the predicted mark, whatever was typed."""
    done = _put(form, message.between[at], message.gaps[at])
    neighbors = message.units[at : at + 2]
    if not done and len(neighbors) == 2 and not any(map(is_chinese, neighbors)):
        return message.between[at]  # the mark is all that keeps two words apart
    return done


def _width_of_line(message: Message) -> dict[int, int]:
    """Converts a mark to the width of the line's own commas, question and exclamation marks."""
    pairs = zip(message.between, message.gaps, strict=True)
    typed = {text[gap.runs[0][0]] for text, gap in pairs if gap.runs}
    if not typed.isdisjoint("，？！"):
        return _WIDE
    return {} if typed.isdisjoint(",?!") else _NARROW


def _put(mark: str, text: str, gap: Gap) -> str:
    """The gap's text with this mark, which may be empty, in place of those that it has."""
    if not gap.runs:
        return (
            text if gap.insert_at is None else text[: gap.insert_at] + mark + text[gap.insert_at :]
        )
    for start, end in reversed(gap.runs):
        if mark and start == gap.runs[0][0]:
            return text[:start] + mark.lstrip() + text[end:]
        is_token = text[start - 1 : start] == " " and not text[end : end + 1].strip()
        text = text[: start - is_token] + text[end:]
    return text


def _takes_no_mark(message: Message, at: int) -> bool:
    """Whether the gap lies inside a number, as in 三百五十, 3万 or 1,5, or after a title."""
    text, units = message.between[at], message.units
    if at + 1 == len(units) or len(text) > 1:
        return False
    if _TITLE.fullmatch(units[at]):
        return True
    if text:
        return not text.isspace() and units[at][-1].isdigit() and units[at + 1][0].isdigit()
    before, after = "".join(units[max(at - 2, 0) : at + 1]), "".join(units[at + 1 : at + 4])
    return any(n.start() < len(before) < n.end() for n in _NUMERAL.finditer(before + after))
