"""Cutting Chinese into words."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import regex

from repass.data.files import read_lines
from repass.errors import RepassError, excerpt, suggest
from repass.models.jieba_loader import new_jieba
from repass.models.punctuation.spans import HAN_OR_KANA, LETTER, may_hold_spans, whole_spans
from repass.plugins.find import find, users_code

Cut = Callable[[str], Iterable[str]]

_CHARACTER = regex.compile(rf"{LETTER}+|\.{{2,}}|\S\p{{M}}*")
# jieba knows ASCII and common Han only, and would cut café or Москва into letters.
_FOREIGN = regex.compile(rf"([{HAN_OR_KANA}]\p{{M}}+|(?<!{LETTER})[A-Za-z0-9]*+{LETTER}+)")
_ENTRY = re.compile(r"(\S+)(?:\s+([0-9]{1,18}))?(?:\s+[A-Za-z]+)?")


class Segment:
    """Cuts Chinese into words.

    Placeholders, tags, addresses and numbers stay whole. A user's segmenter gets the text between
    them. It is a function from a text to its words, or a class whose instances are.

    Args:
        method: jieba, characters, or FILE.py:NAME for a function that returns words.
        dictionary: More words, in jieba's format.
    """

    def __init__(
        self, *, method: str = "jieba", dictionary: Path | None = None, root: Path = Path()
    ) -> None:
        if dictionary is not None and method != "jieba":
            raise RepassError(f"only jieba takes a dictionary. Drop it, or the method '{method}'.")
        self._cut: Cut
        if method == "jieba":
            self._cut = _jieba(dictionary)
        elif method == "characters":
            self._cut = _CHARACTER.findall
        elif ":" in method or method.endswith(".py"):
            self._cut = _plug_in(method, root)
        else:
            advice = suggest(method, ["jieba", "characters", "FILE.py:NAME"])
            raise RepassError(f"unknown way to segment '{method}'. {advice}")

    def __call__(self, lines: Sequence[str]) -> list[str]:
        return [" ".join(self._words(line)) for line in lines]

    def _words(self, line: str) -> Iterator[str]:
        done = 0
        for start, end, _ in whole_spans(line):
            span = line[start:end]
            # A plain run such as 3D goes to the segmenter, whose words may hold it.
            if not (span.isascii() and span.isalnum()):
                yield from self._between_spans(line[done:start])
                yield span
                done = end
        yield from self._between_spans(line[done:])

    def _between_spans(self, text: str) -> list[str]:
        return " ".join(self._cut(text)).split() if text.strip() else []


def _jieba(dictionary: Path | None) -> Cut:
    tokenizer = new_jieba()
    for number, line in enumerate(read_lines(dictionary) if dictionary else [], 1):
        if entry := _ENTRY.fullmatch(line.strip()):
            word, count = entry.groups()
            if count is None or int(count):
                tokenizer.add_word(word, count)
            elif word in tokenizer.FREQ:  # `add_word` would ban it from every other tokenizer too
                tokenizer.FREQ[word] = 0
        elif line.strip():
            cause = f"{excerpt(line)} is not a word, perhaps with a count and a part of speech."
            raise RepassError(f"{cause} Write it as in '云计算 5 n'.", dictionary, number)

    def cut(text: str) -> Iterator[str]:
        for at, piece in enumerate(_FOREIGN.split(text) if may_hold_spans(text) else [text]):
            yield from [piece] if at % 2 else tokenizer.cut(piece)

    return cut


def _plug_in(name: str, root: Path) -> Cut:
    found = find("step", name, root.joinpath)
    with users_code(f"making {name}"):
        theirs: Any = found() if inspect.isclass(found) else found

    def cut(text: str) -> list[str]:
        with users_code(f"segmenting with {name}"):
            words = theirs(text)
            if isinstance(words, Iterable):
                words = [words] if isinstance(words, str) else list(words)
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise RepassError(f"{name} gave {excerpt(str(words))}. Return the words as strings.")
        if "".join("".join(words).split()) != "".join(text.split()):
            cause = f"{name} turned {excerpt(text)} into {excerpt(' '.join(words))}."
            raise RepassError(f"{cause} A segmenter may only cut: return every character.")
        return words

    return cut
