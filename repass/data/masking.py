"""Hiding protected spans from code that rewrites text, and putting them back.

Each span is replaced by one character, its mask, which tells how the span sits in a sentence.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from repass.data.form import has_escapes
from repass.data.protected import Span, protected_spans, tag_side

# These two are letters without case, so that every tokeniser takes them as part of a word.
WORD = "\u01c2"  # a placeholder or an entity
ADDRESS = "\u01c1"  # a URL, an address or a mention: a word that must not run into the next
# These are Unicode's noncharacters, which are meant for such use.
OPEN, CLOSE = "\ufdd0", "\ufdd1"  # the tags of a pair
TOKEN = "\ufdd2"  # any other tag, or an emoticon

_MASK = re.compile(f"[{WORD}{ADDRESS}{OPEN}{CLOSE}{TOKEN}]")
_MASKS = {"placeholder": WORD, "entity": WORD, "emoticon": TOKEN, "tag": TOKEN}

Finder = Callable[[str], list[Span]]


def rewrite_masked(
    rewrite: Callable[[list[str]], Sequence[str]],
    lines: Sequence[str],
    find: Finder = protected_spans,
) -> list[str]:
    """The lines as `rewrite` changes them, with every span that `find` gives left as it was.

    `rewrite` must keep the masks in their order.
    """
    texts, hidden = list(lines), {}
    for row, spans in enumerate(map(find, lines)):
        if spans:
            texts[row], hidden[row] = mask(texts[row], spans)
    texts = list(rewrite(texts))
    for row, originals in hidden.items():
        texts[row] = _unmask(texts[row], originals)
    return texts


def masks_of(line: str, spans: Sequence[Span]) -> Iterator[str]:
    """The mask of each span. A tag opens only if the line closes it: `<unk>` does not."""
    sides = [tag_side(line[start:end]) if kind == "tag" else None for start, end, kind in spans]
    closed = {side[0] for side in sides if side and side[1]}
    for span, side in zip(spans, sides, strict=True):
        if side and side[0] in closed:
            yield CLOSE if side[1] else OPEN
        else:
            yield _MASKS.get(span.kind, ADDRESS)


def spans_but_escapes(line: str) -> list[Span]:
    """For a step that reads Moses' escapes as the marks that they stand for."""
    return [
        span
        for span in protected_spans(line)
        if span.kind != "entity" or not has_escapes(line[span.start : span.end])
    ]


def with_matches(line: str, spans: list[Span], pattern: Any) -> list[Span]:
    """The spans, and a pattern's matches between them. A match's kind is the name of its group."""
    every, done = [], 0
    for span in (*spans, Span(len(line), len(line), "")):
        matches = pattern.finditer(line, done, span.start)
        every += [*(Span(m.start(), m.end(), m.lastgroup) for m in matches), span]
        done = span.end
    return every[:-1]


def mask(line: str, spans: list[Span]) -> tuple[str, list[str]]:
    """The masked line, and what each mask hides. A mask that the line had hides itself."""
    pieces, hidden, done = [], [], 0
    for (start, end, _), character in zip(spans, masks_of(line, spans), strict=True):
        pieces += [line[done:start], character]
        hidden += [*_MASK.findall(line, done, start), line[start:end]]
        done = end
    return "".join(pieces) + line[done:], hidden + _MASK.findall(line, done)


def _unmask(text: str, hidden: list[str]) -> str:
    pieces = _MASK.split(text)
    return "".join(piece + span for piece, span in zip(pieces, [*hidden, ""], strict=True))
