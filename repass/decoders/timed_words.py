"""From a recogniser's timed tokens to words, and from those to a row's details."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from repass.data.formats.shared.timing import Word, as_details
from repass.data.language import split_unspaced
from repass.data.references import Span
from repass.data.word_details import CONFIDENCES

_SLIVER = 0.1  # seconds


class Timed(NamedTuple):
    """A token or a word. A token that is only the first bytes of a character has no text."""

    text: str
    start: float  # in seconds
    end: float
    probability: float


def words_of(tokens: Sequence[Timed], pool: Callable[[list[float]], float]) -> tuple[Timed, ...]:
    """`pool` makes a word's probability of its tokens'. Its marks add neither time nor doubt."""
    text, owners, first = "".join(token.text for token in tokens), list[range](), 0
    for at, token in enumerate(tokens):
        owners += [range(first, at + 1)] * len(token.text)
        first = at + 1 if token.text else first
    words, end = [], 0
    for word in split_unspaced(text):
        start = text.index(word, end)
        every = range(start, end := start + len(word))
        spoken = [at for at in every if text[at].isalnum()] or every
        own = tokens[owners[spoken[0]].start : owners[spoken[-1]].stop]
        words.append(Timed(word, own[0].start, own[-1].end, pool([t.probability for t in own])))
    return tuple(words)


def placed(words: Iterable[Timed], offset: float, speech: Sequence[Span]) -> tuple[Timed, ...]:
    """On the recording's clock. Whisper starts a word where the last one ended, so a word that runs
    over a pause keeps its last side, unless that is a mere sliver."""

    def place(word: Timed) -> Timed:
        whole = word.start + offset, word.end + offset
        parts = [(max(whole[0], start), min(whole[1], end)) for start, end in speech]
        start, end = max(parts[::-1], key=lambda p: min(p[1] - p[0], _SLIVER), default=whole)
        return Timed(word.text, *((start, end) if start < end else whole), word.probability)

    return tuple(map(place, words))


def word_details(words: Sequence[Timed]) -> dict[str, Any]:
    """Times are in hundredths of a second, and no word is certain."""
    rounded = (
        Word(text, round(start, 2), round(end, 2), min(round(probability, 3), 0.999))
        for text, start, end, probability in words
    )
    return {CONFIDENCES: []} | as_details([*rounded])
