"""Joining tokens into ordinary text, in any language.

Moses' detokeniser deletes Korean spaces, knows only some marks, and pairs quotes by counting
them. This one goes by Unicode's classes, and a test holds it equal to Moses' on English.
"""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

import regex

from repass.data.emoticons import EMOTICON
from repass.data.language import HAN, KANA, WIDE_MARKS, Language
from repass.data.masking import ADDRESS, CLOSE, OPEN, TOKEN, rewrite_masked
from repass.data.protected import Span, protected_spans

# Words of French, Italian and Catalan that lose their vowel before another: l'eau.
ELIDED = "(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|un|(?:a|da|de|ne|su|que)ll|quest)"


class Joins(Enum):
    """The sides on which a token touches its neighbours."""

    NEITHER = 0
    LEFT = 1
    RIGHT = 2
    BOTH = 3


_LEFT, _RIGHT = (Joins.LEFT, Joins.BOTH), (Joins.RIGHT, Joins.BOTH)
_TOKENS = re.compile(r"[^ \t]+")  # a no-break space is part of its token
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}%‰٪…²³™®]+")
_OPENING = regex.compile(r"[\p{Ps}¿¡]+")
_CURRENCY = regex.compile(r"\p{Sc}")
_EMOTICON = regex.compile(EMOTICON)
_WIDE = regex.compile(f"[{HAN}{KANA}{WIDE_MARKS}]")
_CLITIC = re.compile(r"(?i:[stmdn]|re|ve|ll)")
_ELIDED = re.compile(ELIDED)
_TOKENIZED_BRACES = re.compile(r"\{ [^{}$]* \}")
# Each opening quote, and those that can close it.
_QUOTES = {
    '"': '"', "'": "'", "“": "”", "„": "“”\"", "‘": "’'", "‚": "‘’", "«": "»", "»": "«", "‹": "›",
    "›": "‹", "”": "”", "’": "", "``": "''", "`": "'`", "''": "''",
}  # fmt: skip
_AFTER_SPACE: dict[str | None, set[str]] = {
    "fr": set("?!:;%"),
    **{code: {"%"} for code in ("de", "cs", "sk", "sv", "fi")},
}
_TAGS = OPEN + CLOSE


def detokenize(lines: Sequence[str], language: Language) -> list[str]:
    """Only spaces are removed, and the `@-@` of a split hyphen. Escapes are not undone."""
    return rewrite_masked(lambda texts: [_join(text, language) for text in texts], lines, _spans)


def _spans(line: str) -> list[Span]:
    """`{ name }` is a placeholder that a tokeniser has cut, so it is joined like other tokens."""
    spans = protected_spans(line)
    return [span for span in spans if not _TOKENIZED_BRACES.fullmatch(line, span.start, span.end)]


def _join(line: str, language: Language) -> str:
    """Paired tags go with the tokens inside them, and have no say in the spacing."""
    written: list[str] = []
    opening = ""
    for token in _TOKENS.findall(line):
        closes = not token.strip(CLOSE)
        if not token.strip(OPEN) or (closes and (opening or not written)):
            opening += token
        elif closes:
            written[-1] += token
        else:
            written.append(opening + token)
            opening = ""
    tokens = [token.strip(_TAGS) or token for token in written]
    joins = _joins(tokens, language)
    words = list(filter(str.isalpha, tokens)) if language.wide else ()
    if words and 2 * sum(map(str.isascii, words)) > len(words):
        language = Language()  # a sentence of Latin words keeps its spaces in any text
    pieces = written[:1]
    for at in range(1, len(tokens)):
        if joins[at - 1] not in _RIGHT and joins[at] not in _LEFT:
            pieces.append(_space(tokens[at - 1][-1], tokens[at][0], language))
        pieces.append("-" if written[at] == "@-@" else written[at])
    return "".join(pieces) + opening


def _space(left: str, right: str, language: Language) -> str:
    """Thai and its like keep their spaces, which may end phrases."""
    if left.isascii() and right.isascii():
        return " "
    if left in (ADDRESS, TOKEN) and right.isalnum():
        return " "
    return language.space_between(left, right) if _WIDE.search(left + right) else " "


def _joins(tokens: list[str], language: Language) -> list[Joins]:
    joins = []
    waiting: list[str] = []  # the quotes that are open
    for at, token in enumerate(tokens):
        if token.isalnum():
            joins.append(Joins.NEITHER)
            continue
        before, after = tokens[at - 1] if at else "", tokens[at + 1] if at + 1 < len(tokens) else ""
        if token in ("'", "’") and _inside_word(before, after, language, tokens.count(token)):
            joins.append(Joins.BOTH)
        elif token in _QUOTES:
            side = _quote(token, before, tokens[at + 1 :], waiting, language)
            joins.append(Joins.NEITHER if language.base == "fr" and token in "«»‹›" else side)
        elif at == 0 and token[0] == "'":  # Moses leaves a line's first quote on its word
            waiting.append("'")
            joins.append(Joins.NEITHER)
        elif (between := _between(token, before, after)) is not None:
            joins.append(between)
        else:
            joins.append(_by_class(token, language))
    return joins


def _inside_word(before: str, after: str, language: Language, count: int) -> bool:
    """Whether an apostrophe that stands alone was cut out of a word: isn ’ t, l ’ eau.

    `count` is how many the line has.
    """
    if not (before[-1:].isalnum() and after[:1].isalpha()):
        return False
    if language.base == "nl" and after in ("s", "t", "n"):  # also a word of its own: 's nachts
        return after == "s" and before[-1] in "aiouy"
    elides = language.base in (None, "fr", "it", "ca", "ga") and _ELIDED.fullmatch(before)
    # English and Greek words may end in one, and so may a German name such as Klaus.
    no_ending = language.base not in (None, "en", "el") and before[-1] not in "sxz"
    return bool(
        _CLITIC.fullmatch(after) or elides or (count == 1 and (no_ending or before in "Oo"))
    )


def _between(token: str, before: str, after: str) -> Joins | None:
    """For the signs whose spacing depends on their neighbours; None for all others."""
    if token == "@-@":
        return Joins.BOTH if before else None
    if token in ("/", "_", "\\"):
        inside = all(edge.isalnum() or edge == token for edge in (before[-1:], after[:1]))
        return Joins.BOTH if inside else None
    if token == "–" and before[-1:].isdigit() and after[:1].isdigit():
        return Joins.BOTH
    if token == "—" and before == token:  # the Chinese dash
        return Joins.LEFT
    if token == "..." and before == ",":
        return Joins.NEITHER
    if token == ":" and before[-1:].isdigit() and len(after) == 2 and after.isdigit():
        return Joins.BOTH
    if token == "°" and before[-1:].isdigit():
        return Joins.BOTH if after in ("C", "F", "c", "f") else Joins.LEFT
    if len(token) == 1 and _CURRENCY.match(token):  # $ 5, but 5 € und
        return Joins.NEITHER if before[-1:].isdigit() and not after[:1].isdigit() else Joins.RIGHT
    return None


@lru_cache(1 << 14)
def _by_class(token: str, language: Language) -> Joins:
    if not token.strip(_TAGS):  # one pair of tags ends and the next begins
        return Joins.BOTH
    if _EMOTICON.fullmatch(token):
        return Joins.NEITHER
    if _CLOSING.fullmatch(token) or token == "\\":
        spaced = token in _AFTER_SPACE.get(language.base, ())
        return Joins.NEITHER if spaced else Joins.LEFT
    if _OPENING.fullmatch(token):
        return Joins.RIGHT
    # In a language of Latin script other than English, 's and 't may be words of their own.
    clitics = language.base in (None, "en") or language.script != "Latn"
    if clitics and (token.lower() in ("n't", "n’t") or (token[0] in "'’" and token[1:2].isalpha())):
        return Joins.LEFT if token[-1] not in "'’" else Joins.NEITHER
    elides = language.base in ("fr", "it", "ca", "ga") or _ELIDED.fullmatch(token[:-1])
    return Joins.RIGHT if elides and token[-1] in "'’" and token[:-1].isalpha() else Joins.NEITHER


def _quote(
    quote: str, before: str, rest: list[str], waiting: list[str], language: Language
) -> Joins:
    """Whether a quote opens or closes. `waiting` is updated."""
    later = rest.count(quote)
    opened = next((at for at, mark in enumerate(waiting) if quote in _closers(mark)), None)
    # After a number it means inches or feet, if the other quotes then pair up.
    if quote in "\"'" and before[-1:].isdigit():
        unpaired = (later + (opened is None)) % 2
        if unpaired or (opened is None and _follows_number(quote, rest)):
            return Joins.LEFT
    if opened is not None:
        del waiting[opened:]
        return Joins.LEFT
    ends_earlier_line = language.quotes == ("„", quote) and "”" not in rest
    if ends_earlier_line or not _opens(quote, before, rest):
        return Joins.LEFT
    waiting.append(quote)
    return Joins.RIGHT


def _closers(opening: str) -> tuple[str, ...]:
    return ("''",) if _QUOTES[opening] == "''" else tuple(_QUOTES[opening])


def _follows_number(quote: str, rest: list[str]) -> bool:
    """As the second one does in: a 27 " or 32 " screen."""
    return quote in rest[1:] and rest[rest.index(quote, 1) - 1][-1].isdigit()


def _opens(quote: str, before: str, rest: list[str]) -> bool:
    """Whether a quote that closes nothing on its line opens a quotation."""
    if not rest or (before and _CLOSING.fullmatch(rest[0]) and rest[0] not in ("...", "…")):
        return False
    closed = any(closer in rest for closer in _closers(quote))
    if quote in ("”", "»", "›", "’", "''"):  # these open only in Swedish, German and the like
        return closed and not (quote == "”" and "“" in rest)
    if quote == "'" and before[-1:].isalpha():  # the boys ' room
        return closed and (before[-1] not in "sS" or _closes_alone(rest))
    return True


def _closes_alone(rest: list[str]) -> bool:
    """Whether an odd number of single quotes follows, and the first is no possessive."""
    first = rest.index("'")
    return rest.count("'") % 2 == 1 and not rest[first - 1].endswith(("s", "S"))
