"""References: what the output should have been, and the choices that NIST's markup leaves open."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from repass.data.files import PathLike
from repass.data.language import split_unspaced
from repass.data.limits import NESTING
from repass.data.word_details import SPEAKERS, by_character
from repass.errors import RepassError

# For each segment, its one or more references.
References = Sequence[Sequence[str]]

_NOTHING = "@"
_LONGEST_CHOICE = 1000  # characters before its first slash
_MARK = re.compile(r"([{/]|\}(?!\w))")
_ONE_WORD = re.compile(r"\{[^{}/]+\}")  # such as {cough}
_OPTIONAL = re.compile(r"\([^()]+\)")


@dataclass(frozen=True)
class OptionalWord:
    """`(word)`: leaving it out is no error."""

    words: str


@dataclass(frozen=True)
class Choice:
    """`{ um / uh / @ }`: any one of these is right."""

    options: tuple["Parts", ...]


Piece = str | OptionalWord | Choice
Parts = tuple[Piece, ...]
Span = tuple[float, float]  # a start and an end, in seconds
Turns = tuple[tuple[str, str], ...]  # each a speaker, and what they said


@dataclass(frozen=True)
class Marked(Sequence[str]):
    """A segment's references with their choices, the spans that are not scored, and speakers.

    As plain texts, each reference takes its first options.
    """

    parts: tuple[Parts, ...]
    ignored: tuple[Span, ...] = ()
    turns: Turns = ()  # of the first reference, if it has several speakers

    def __getitem__(self, index: Any) -> Any:
        return [plain(parts) for parts in self.parts][index]

    def __len__(self) -> int:
        return len(self.parts)


def parts_of(references: Sequence[str]) -> tuple[Parts, ...]:
    return references.parts if isinstance(references, Marked) else tuple((r,) for r in references)


def ignored_spans(references: Sequence[str]) -> tuple[Span, ...]:
    return references.ignored if isinstance(references, Marked) else ()


def turns_of(references: Sequence[str]) -> Turns:
    return references.turns if isinstance(references, Marked) else ()


def speaker_turns(text: str, details: Mapping[str, Any]) -> Turns:
    """A row's runs of words by one speaker. Words with no label are those of the speaker ""."""
    words, labels = split_unspaced(text), by_character(text, details).get(SPEAKERS)
    if not isinstance(labels, list | tuple) or len(labels) != len(words):
        return (("", text),)
    runs = groupby(zip(labels, words, strict=True), lambda pair: pair[0])
    return tuple(
        ("" if who is None else str(who), " ".join(w for _, w in run)) for who, run in runs
    )


def has_choices(every: Sequence[Parts]) -> bool:
    return not all(isinstance(part, str) for parts in every for part in parts)


def group(every: Sequence[Parts], ignored: Sequence[Span] = (), turns: Turns = ()) -> Sequence[str]:
    """A segment's references: plain texts, unless they have choices, ignored spans or speakers."""
    turns = turns if len({speaker for speaker, _ in turns}) > 1 else ()
    if ignored or turns or has_choices(every):
        return Marked(tuple(every), tuple(ignored), turns)
    return tuple(map(plain, every))


def merged(each: Sequence[Sequence[str]]) -> Sequence[str]:
    """One segment's references from several files."""
    spans = [span for own in each for span in ignored_spans(own)]
    return group([parts for own in each for parts in parts_of(own)], spans, turns_of(each[0]))


def rewritten(references: Sequence[str], rewrite: Callable[[str], str]) -> Sequence[str]:
    """Each run of words between marks is rewritten on its own. Speakers' turns are left out."""

    def changed(part: Piece) -> Piece:
        if isinstance(part, Choice):
            return Choice(tuple(tuple(map(changed, option)) for option in part.options))
        return rewrite(part) if isinstance(part, str) else OptionalWord(rewrite(part.words))

    every = [tuple(map(changed, parts)) for parts in parts_of(references)]
    return group(every, ignored_spans(references))


def plain(parts: Parts) -> str:
    def text(part: Piece) -> str:
        if isinstance(part, Choice):
            return plain(part.options[0])
        return part if isinstance(part, str) else part.words

    return " ".join(filter(None, map(text, parts)))


def markup(parts: Parts) -> str:
    """The reverse of `parse_markup`."""

    def text(part: Piece) -> str:
        if isinstance(part, Choice):
            return "{ " + " / ".join(markup(option) or _NOTHING for option in part.options) + " }"
        return part if isinstance(part, str) else f"({part.words})"

    return " ".join(map(text, parts))


def parse_markup(text: str) -> Parts:
    """Raises ValueError with the cause."""
    # Each open brace has a list of options, and the text itself is a list of one.
    opened: list[list[list[Piece]]] = [[[]]]
    for found in re.finditer(r"[^ \t]+", text):
        word = found[0]
        opens = word[0] == "{" and _opens_choice(text, found.start())
        tight = (len(opened) > 1 or opens) and not _ONE_WORD.fullmatch(word)
        for token in filter(None, _MARK.split(word)) if tight else [word]:
            if token == "{":
                opened.append([[]])
                if len(opened) > NESTING:
                    raise ValueError(f"alternatives nest more than {NESTING} deep")
            elif token == "}":
                if len(opened) == 1:
                    raise ValueError("a '}' closes no '{'")
                options = opened.pop()
                opened[-1][-1].append(Choice(tuple(map(_in_runs, options))))
            elif token == "/" and len(opened) > 1:
                opened[-1].append([])
            elif token != _NOTHING:
                optional = token[0] == "(" and _OPTIONAL.fullmatch(token)
                opened[-1][-1].append(OptionalWord(token[1:-1]) if optional else token)
    if len(opened) > 1:
        raise ValueError("a '{' has no '}'")
    return _in_runs(opened[0][0])


def _opens_choice(text: str, at: int) -> bool:
    """A brace before a letter is a letter too, as in Buckwalter's Arabic, unless a slash parts
    what follows it."""
    depth = 0
    for mark in _MARK.findall(text, at, at + _LONGEST_CHOICE):
        depth += {"{": 1, "}": -1}.get(mark, 0)
        if depth == 0 or (depth, mark) == (1, "/"):
            break
    return (depth, mark) == (1, "/") or text[at + 1 : at + 2] in " \t{"


def parse_reference(text: str, path: PathLike, line: int) -> Parts:
    """As `parse_markup`, for a line of a file."""
    try:
        return parse_markup(text)
    except ValueError as error:
        cause = f"{error}. Alternatives are written {{ um / uh / @ }}."
        raise RepassError(cause, path, line) from None


def _in_runs(items: Sequence[Piece]) -> Parts:
    parts: list[Piece] = []
    for words, run in groupby(items, lambda item: isinstance(item, str)):
        own = list(run)
        parts += [" ".join(map(str, own))] if words else own
    return tuple(parts)
