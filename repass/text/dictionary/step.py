"""The `dictionary` step."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Literal

from repass.errors import missing_extra
from repass.text.dictionary.inflection import plural
from repass.text.dictionary.lexicon import FUNCTION_WORDS
from repass.text.dictionary.names import name_of, romanize
from repass.text.dictionary.reading import bundled_cedict, read_dictionary
from repass.text.han import CLASSIFIERS, HAN, UNITS, measure_at
from repass.text.look import MARK, Look

Piece = str | tuple[str, ...]  # text that stays, or the senses of a word
After = Literal["one", "many", "title"] | None  # what a word follows

_CHINESE = re.compile(f"[{HAN}]")
# Letters and digits that touch the characters may be part of a headword, as in T恤.
_RUN = re.compile(
    f"(?:(?<![A-Za-z0-9])[A-Za-z0-9]++)?[{HAN}](?:[{HAN}A-Za-z0-9]|(?<=[{HAN}]) (?=[{HAN}]))*+"
)
# After a word in the same token, these are suffixes, complements of a verb or postpositions.
# English says them elsewhere or not at all, so a gloss in their place does harm.
_ENDINGS = frozenset("上下里裡中到完出来來去成于於起掉住为為者界级級式版性化感子儿兒头頭型些地")
_ESSENTIAL = "不没沒无無别別未非我你他她太很最"  # negation, person and degree
_WORD = 5  # characters; a longer token is text that nobody segmented
_DOUBLED = re.compile(f"^([{HAN}])(?:\\1([{HAN}])\\2|[一了]?\\1)$")  # 顺顺利利, 洗一洗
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


class Dictionary:
    """Translate the words that are left in Chinese, by longest match, and Chinese punctuation.

    `dictionary` is a TSV or CC-CEDICT file; without one, the `chinese` extra's CC-CEDICT is used.
    `lm` is an n-gram model that chooses among a word's senses, where otherwise the first is
    taken. Names are written in pinyin unless `names` is false; `unknown` is for all the rest.
    With `brief`, a token that the dictionary knows only in parts gives just its main ones;
    that is the default only where no `dictionary` is given.
    """

    def __init__(
        self,
        dictionary: Path | None = None,
        *,
        lm: Path | None = None,
        names: bool = True,
        unknown: Literal["keep", "drop", "romanize"] = "keep",
        brief: bool | None = None,
    ) -> None:
        self._words = read_dictionary(dictionary or bundled_cedict())
        if (names or unknown == "romanize") and not find_spec("pypinyin"):
            raise missing_extra("chinese", "pinyin (for names, or for unknown=romanize)")
        self._names, self._unknown = names, unknown
        self._brief = dictionary is None if brief is None else brief
        self._chooser = None
        if lm is not None:
            from repass.text.dictionary.senses import SenseChooser  # loads numba

            self._chooser = SenseChooser(lm, inflect=self._words.general)
        self._senses = lru_cache(maxsize=1 << 16)(lambda word: tuple(self._words.senses(word)))
        self._pieces = lru_cache(maxsize=1 << 14)(lambda *run: tuple(self._translate(*run)))

    def __call__(self, lines: Sequence[str]) -> list[str]:
        todo = {line: self._split(line) for line in set(lines) if _needs_work(line)}
        done = {}
        for line, chosen in zip(todo, self._choose(list(todo.values())), strict=True):
            new = (isinstance(piece, tuple) for piece in todo[line])
            done[line] = Look.of(line).join(list(zip(chosen, new, strict=True)))
        return [done.get(line, line) for line in lines]

    def _choose(self, lines: list[list[Piece]]) -> list[list[str]]:
        if self._chooser and lines:
            return self._chooser.choose(lines)
        return [[p if isinstance(p, str) else p[0] for p in line] for line in lines]

    def _split(self, line: str) -> list[Piece]:
        pieces: list[Piece] = []
        done = 0
        for run in _RUN.finditer(line):
            pieces.append(line[done : run.start()])
            pieces += self._pieces(run[0], _after(line[max(0, run.start() - 24) : run.start()]))
            done = run.end()
        return [piece for piece in (*pieces, line[done:]) if piece]

    def _translate(self, run: str, after: After) -> Iterator[Piece]:
        """A word may be part of a token or several whole ones; a name is one whole token."""
        tokens = run.split(" ")
        if self._words.general:
            tokens = [t if t in self._words else _DOUBLED.sub(r"\1\2", t) for t in tokens]
        text = "".join(tokens)
        starts = dict(zip(accumulate(map(len, tokens), initial=0), [*tokens, ""], strict=True))
        at, left = 0, ""
        while at < len(text):
            size, piece = self._match(text, at, starts, after)
            if left and (piece is not None or at in starts):
                yield self._leftover(left)
                left = ""
            if at and at in starts:
                yield " "
            if piece is None:
                left += text[at]
            else:
                yield piece
            after = _after(piece) if isinstance(piece, str) else None
            at += size
        if left:
            yield self._leftover(left)

    def _match(
        self, text: str, at: int, starts: dict[int, str], after: After
    ) -> tuple[int, Piece | None]:
        """The length of what starts here and what it becomes, which is None if it is unknown."""
        word = self._longest(text, at, starts)
        counted = after in ("one", "many") and self._words.general
        if counted and len(measure := measure_at(text, at)) >= len(word):
            if measure in UNITS:
                return len(measure), (UNITS[measure] if after == "one" else plural(UNITS[measure]),)
            if measure in CLASSIFIERS:
                return len(measure), ("",)
        token = starts.get(at, "")
        may_name = self._names and (len(word) < len(token) or after == "title")
        if may_name and (name := name_of(token, self._words, titled=after == "title")):
            return len(token), (name,)
        if self._words.general and word in _ENDINGS and _ends_word(at, starts):
            return 1, ("",)
        if self._brief and len(word) == 1 and self._is_minor(text, at, starts):
            return 1, ("", *self._senses(word))
        if word:
            return len(word), self._senses(word)
        latin = _LATIN.match(text, at)
        return (len(latin[0]), latin[0]) if latin else (1, None)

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
            content = word not in _ESSENTIAL and word not in _ENDINGS and word not in FUNCTION_WORDS
            if (len(word) > 1 and not other <= at < other + len(word)) or (other > at and content):
                return True
        return False

    def _leftover(self, text: str) -> Piece:
        if self._unknown == "keep":
            return text
        return ("",) if self._unknown == "drop" else (romanize(text),)


def _ends_word(at: int, starts: dict[int, str]) -> bool:
    """Whether this is the last character of a token that is short enough to be one word."""
    return at not in starts and at + 1 in starts and any(at - n in starts for n in range(1, _WORD))


def _needs_work(line: str) -> bool:
    if line.isascii():
        return False
    # A mark among no letters is more likely part of an emoticon.
    return bool(_CHINESE.search(line) or (MARK.search(line) and _LATIN.search(line)))


def _after(before: str) -> After:
    """Whether the text ends in a title or a number, and whether that takes a plural."""
    before = before.lower()
    if _TITLE.search(before):
        return "title"
    return "one" if _ONE.search(before) else "many" if _MANY.search(before) else None
