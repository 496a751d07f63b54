"""Cutting the Chinese in a line into words, each with its senses."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import Literal

import regex

from repass.data.language import HAN, is_han
from repass.text.dictionary.inflection import plural
from repass.text.dictionary.lexicon import FUNCTION_WORDS, Glossary
from repass.text.dictionary.names import name_of, romanize
from repass.text.measure_words import CLASSIFIERS, UNITS, measure_at
from repass.text.numbers.words import NUMERALS

Piece = str | tuple[str, ...]  # text that stays, or the senses of a word
After = Literal["one", "many", "title", "preposition"] | None  # what a word follows
Unknown = Literal["keep", "drop", "romanize"]

# Letters and digits that touch the characters may be part of a headword, as in T恤.
_RUN = regex.compile(
    f"(?:(?<![A-Za-z0-9])[A-Za-z0-9]++)?[{HAN}](?:[{HAN}A-Za-z0-9]|(?<=[{HAN}]) (?=[{HAN}]))*+"
)
# After a word of content in the same token, these are suffixes or complements of a verb, and
# do not have their own senses. Those with no English only mark grammar.
_ENDINGS = {
    **dict.fromkeys("到来來成于於住为為性化子儿兒头頭些地里裡中", ""),
    "上": "on", "下": "down", "出": "out", "起": "up", "去": "away", "掉": "off",
    "完": "completely", "者": "person", "界": "circles", "级": "level", "級": "level",
    "式": "style", "版": "version", "感": "feeling", "型": "type",
}  # fmt: skip
# After a noun these are postpositions, which English puts first.
_POSTPOSITIONS = {"上": "on", "下": "under", "里": "in", "裡": "in", "中": "in"}
_PREPOSITION = re.compile(r"\b(?:in|on|at|into|onto|from|to|of|inside|under|through)(?: the)? ?$")
_WANTS = ("想", "不想", "想要", "打算")  # take "to" before a verb
_MODIFIERS = "新旧舊大小左右真假红紅白黑冷热熱老长長短高"  # 新密码 is 新 and 密码, not 新密 and 码
_ESSENTIAL = "不没沒无無别別未非我你他她太很最"  # negation, person and degree
_WORD = 5  # characters; a longer token is text that nobody segmented
_DOUBLED = regex.compile(f"^([{HAN}])(?:\\1([{HAN}])\\2|[一了]?\\1)$")  # 顺顺利利, 洗一洗
_LATIN = re.compile("[A-Za-z0-9]+")
_TITLE = re.compile(r"\b(?:(?:mr|mrs|ms|dr)(?: ?\.)?|miss|professor) ?$")
_ONE = re.compile(
    r"(?:(?<![\d.,])1|\b(?:one|first|second|third|\d+(?:st|nd|rd|th)"
    r"|(?:four|fif|six|seven|eigh|nin|ten)th)) ?$"
)
_MANY = re.compile(
    r"(?:\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|\w+llion|hundred|thousand"
    r"|(?:dozen|hundred|thousand|\w+llion)s of)) ?$"
)


class Glosser:
    """The options are those of the `dictionary` step."""

    def __init__(self, words: Glossary, *, names: bool, unknown: Unknown, brief: bool) -> None:
        self._words, self._names, self._unknown, self._brief = words, names, unknown, brief
        self._senses = lru_cache(maxsize=1 << 16)(lambda word: tuple(words.senses(word)))
        self._pieces = lru_cache(maxsize=1 << 14)(self._translate)

    def pieces(self, line: str) -> list[Piece]:
        pieces: list[Piece] = []
        done = 0
        for run in _RUN.finditer(line):
            pieces.append(line[done : run.start()])
            pieces += self._pieces(run[0], _after(line[max(0, run.start() - 24) : run.start()]))
            done = run.end()
        return [piece for piece in (*pieces, line[done:]) if piece]

    def _translate(self, run: str, after: After) -> list[Piece]:
        """A word may be part of a token or several whole ones; a name is one whole token."""
        tokens = run.split(" ")
        if self._words.general:
            tokens = [t if t in self._words else _DOUBLED.sub(r"\1\2", t) for t in tokens]
        text = "".join(tokens)
        starts = dict(zip(accumulate(map(len, tokens), initial=0), [*tokens, ""], strict=True))
        pieces: list[Piece] = []
        at, left = 0, ""
        previous, before_previous = "", after  # the token's last word, and what that follows
        while at < len(text):
            size, piece = self._match(text, at, starts, after)
            if left and (piece is not None or at in starts):
                pieces.append(self._leftover(left))
                left = ""
            if at and at in starts:
                pieces.append(" ")
                previous = ""
            word = text[at : at + size]
            if piece is None:
                left += word
            elif self._is_ending(word, previous) and _ends_word(at, starts):
                complement = word in "上下中" and self._words.is_verb(previous)
                if complement or word not in _POSTPOSITIONS:
                    pieces.append((_ENDINGS[word], ""))
                elif before_previous != "preposition" or word == "下":
                    pieces.insert(-1, (_POSTPOSITIONS[word],))
            elif previous in _WANTS and self._words.is_verb(word):
                pieces += [("to",), piece]
            else:
                pieces.append(piece)
            previous, before_previous = word if isinstance(piece, tuple) else "", after
            after = _after(piece) if isinstance(piece, str) else _after_gloss(piece)
            at += size
        return [*pieces, self._leftover(left)] if left else pieces

    def _match(
        self, text: str, at: int, starts: dict[int, str], after: After
    ) -> tuple[int, Piece | None]:
        """The length of what starts here and what it becomes, which is None if it is unknown."""
        word = self._longest(text, at, starts)
        token = starts.get(at, "")
        if len(word) == 2 and len(token) == 3 and token[0] in _MODIFIERS:
            word = token[0] if self._words.general and token[1:] in self._words else word
        counted = after in ("one", "many") and self._words.general
        if counted and len(measure := measure_at(text, at)) >= len(word):
            if measure in UNITS:
                return len(measure), (UNITS[measure] if after == "one" else plural(UNITS[measure]),)
            if measure in ("块", "塊") and text[at + 1 : at + 2] in ("", "一"):  # no noun follows
                return 1, ("yuan", "piece")
            if measure in CLASSIFIERS:
                return len(measure), ("",)
        may_name = self._names and (len(word) < len(token) or after == "title")
        if may_name and (name := name_of(token, self._words, titled=after == "title")):
            return len(token), (name,)
        if len(word) < len(token) and not counted and self._is_opaque(token):
            return len(token), None
        if self._brief and len(word) == 1 and self._is_minor(text, at, starts):
            return 1, ("", *self._senses(word))
        if word:
            return len(word), self._senses(word)
        latin = _LATIN.match(text, at)
        return (len(latin[0]), latin[0]) if latin else (1, None)

    def _is_ending(self, word: str, previous: str) -> bool:
        """去 is an ending in 拿去, but a verb in 我去 and 不想去."""
        content = previous not in _WANTS and _is_content(previous)
        return self._words.general and word in _ENDINGS and content

    def _is_opaque(self, token: str) -> bool:
        """Whether a token is a name or slang, whose characters do not add up to its meaning.

        Such a token holds three lone characters of content, or one of them twice.
        """
        if not self._words.general or len(token) > _WORD:
            return False
        lone, at = [], 0
        while at < len(token):
            word = self._longest(token, at, {}) or token[at]
            if len(word) == 1 and _is_content(word) and word not in _ENDINGS:
                lone.append(word)
            at += len(word)
        lone = [word for word in lone if is_han(word) and word not in NUMERALS]
        return len(lone) > 2 or len(set(lone)) < len(lone)

    def _longest(self, text: str, at: int, starts: dict[int, str]) -> str:
        for word in self._words.headwords.at(text[at : at + 40].lower(), 0):
            end = at + len(word)
            whole = (at in starts and end in starts) or not any(
                inner in starts for inner in range(at + 1, end)
            )
            cuts_latin = end < len(text) and text[end - 1 : end + 1].isascii()
            if whole and not cuts_latin and self._senses(word):
                return word
        return ""

    def _is_minor(self, text: str, at: int, starts: dict[int, str]) -> bool:
        """Whether a lone character's token has a longer word, or a later one of content."""
        first = next((n for n in range(at, at - _WORD, -1) if n in starts), None)
        if first is None or len(starts[first]) > _WORD or text[at] in _ESSENTIAL:
            return False
        for other in range(first, first + len(starts[first])):
            word = self._longest(text, other, starts)
            content = _is_content(word) and word not in _ENDINGS
            if (len(word) > 1 and not other <= at < other + len(word)) or (other > at and content):
                return True
        return False

    def _leftover(self, text: str) -> Piece:
        if self._unknown == "keep":
            return text
        return ("",) if self._unknown == "drop" else (romanize(text),)


def _is_content(word: str) -> bool:
    return word not in _ESSENTIAL and word not in FUNCTION_WORDS


def _ends_word(at: int, starts: dict[int, str]) -> bool:
    """Whether this is the last character of a token that is short enough to be one word."""
    return at not in starts and at + 1 in starts and any(at - n in starts for n in range(1, _WORD))


def _after(before: str) -> After:
    """Whether the text ends in a title, a preposition, the number one or another number."""
    before = before.lower()
    if _TITLE.search(before):
        return "title"
    if _PREPOSITION.search(before):
        return "preposition"
    return "one" if _ONE.search(before) else "many" if _MANY.search(before) else None


def _after_gloss(senses: tuple[str, ...] | None) -> After:
    return "preposition" if senses and _PREPOSITION.match(senses[0]) else None
