"""Finding the figures among a text's tokens, each with its sign, scale and unit."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from repass.data.figures import chinese, english
from repass.data.figures.digits import Amount, is_digits, read_digits
from repass.data.language import Language

ORDINAL = "th"  # the unit of an ordinal

_SYMBOLS = {
    **{symbol: symbol for symbol in "$€£¥₹₩₽₺₪฿%"},
    **{"usd": "$", "eur": "€", "gbp": "£", "٪": "%"},
}
_UNIT_WORDS = {
    "%": "percent, per cent",
    "$": "dollar, dollars, 美 元, 美 金",
    "€": "euro, euros, 欧 元",
    "£": "pound, pounds, 英 镑",
    "¥": "yen, yuan, 元, 円, 日 元, 块 钱",
    "¢": "cent, cents, ¢",
}
_UNITS = {(symbol,): unit for symbol, unit in _SYMBOLS.items()} | {
    tuple(name.split()): unit for unit, names in _UNIT_WORDS.items() for name in names.split(", ")
}
_PREFIXES = {("百", "分", "之"): "%", ("第",): ORDINAL}
_MINUS = ("-", "−")
_SCALES = english.SCALES | chinese.PLACES | chinese.SCALES
_SHORT_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
_SUFFIXED = re.compile(rf"([\d.,]+)(st|nd|rd|th|{'|'.join(_SHORT_SCALES)})")
_NUMBERS = {*english.CARDINALS, *english.ORDINALS, *_SCALES, *chinese.NUMERALS}
_PARTS = {*english.LINKS, *chinese.LINKS, *_MINUS}
_PARTS |= {token for tokens in (*_UNITS, *_PREFIXES) for token in tokens}
_PADDING = ("",) * 5  # so that no reader has to check for the end


class Figure(NamedTuple):
    start: int  # tokens
    end: int
    key: str  # the value, and a currency's symbol, "%" or `ORDINAL`; the same however it is written


def is_number(token: str) -> bool:
    """Every figure holds such a token."""
    return token in _NUMBERS or token[:1].isdecimal()


def is_part(token: str) -> bool:
    """Whether a token that is no number may yet be part of a figure."""
    return token in _PARTS


@lru_cache(1 << 16)
def find_figures(
    tokens: tuple[str, ...], spaced: tuple[bool, ...], language: Language
) -> tuple[Figure, ...]:
    """The tokens are folded keys, and `spaced` says which have a space or nothing before them.

    English number words count in English and where the language is unknown.
    """
    if language.base not in ("en", None):
        tokens = tuple(
            "" if t.isascii() and t[:1].isalpha() and t not in _SYMBOLS else t for t in tokens
        )
    tokens, spaced = tokens + _PADDING, spaced + (True,) * len(_PADDING)
    figures, at = [], 0
    while at < len(tokens) - len(_PADDING):
        figure = _read_figure(tokens, spaced, at, language)
        figures += [figure] if figure else []
        at = figure.end if figure else at + 1
    return tuple(figures)


def _read_figure(
    tokens: tuple[str, ...], spaced: Sequence[bool], start: int, language: Language
) -> Figure | None:
    negative = tokens[start] in _MINUS and spaced[start] and not spaced[start + 1]
    at = start + negative
    if tokens[at] in _SYMBOLS and tokens[at + 1][:1].isdecimal():
        unit, at = _SYMBOLS[tokens[at]], at + 1
    else:
        unit, at = _look_up(_PREFIXES, tokens, at)
    if not unit and (ordinal := _read_ordinal(tokens, at)) and not negative:
        return Figure(start, ordinal[1], f"{ordinal[0].normalize():f}{ORDINAL}")
    if not (amount := _read_amount(tokens, at, bool(unit), language)):
        return None
    value, end = amount
    # In "5 $20" the symbol belongs to the next figure.
    taken = tokens[end] in _SYMBOLS and spaced[end] and not spaced[end + 1]
    after, unit_end = _look_up(_UNITS, tokens, end)
    if after and unit in ("", after) and not (taken and tokens[end + 1][:1].isdecimal()):
        unit, end = after, unit_end
    if unit == "¢":
        value, unit = value / 100, "$"
    elif unit == "$" and (cents := _read_cents(tokens, end, language)):
        value, end = value + cents[0] / 100, cents[1]
    return Figure(start, end, f"{'-' * negative}{value.normalize():f}{unit}")


def _read_ordinal(tokens: Sequence[str], at: int) -> Amount | None:
    found = _SUFFIXED.fullmatch(tokens[at])
    if found and found[1].isdecimal() and found[2] not in _SHORT_SCALES:
        return Decimal(found[1]), at + 1
    return english.read_ordinal(tokens, at)


def _read_amount(
    tokens: tuple[str, ...], at: int, has_unit: bool, language: Language
) -> Amount | None:
    if has_unit and (short := _SUFFIXED.fullmatch(tokens[at])):  # $3m, but 3m may be a length
        found = _read_amount(
            (short[1], _SHORT_SCALES.get(short[2], ""), *_PADDING), 0, False, language
        )
        return (found[0], at + 1) if found and found[1] == 2 else None
    if is_digits(tokens[at]):
        if not (found := read_digits(tokens, at, language)):
            return None
        (value, end), scale = found, 1
        while _SCALES.get(tokens[end], 0) > scale:
            scale, end = scale * _SCALES[tokens[end]], end + 1
        return value * scale, end
    # "Twenty thirty percent" is a range.
    year = english.read_year(tokens, at)
    if year and tokens[year[1]] not in _SCALES and not _look_up(_UNITS, tokens, year[1])[0]:
        return year
    return english.read_cardinal(tokens, at) or chinese.read_number(tokens, at)


def _read_cents(tokens: tuple[str, ...], at: int, language: Language) -> Amount | None:
    """The end of "three dollars and fifty cents"."""
    if tokens[at - 1] not in ("dollar", "dollars"):
        return None
    found = _read_amount(tokens, at + (tokens[at] == "and"), False, language)
    if found and found[0] < 100 and _UNITS.get((tokens[found[1]],)) == "¢":
        return found[0], found[1] + 1
    return None


def _look_up(
    table: dict[tuple[str, ...], str], tokens: tuple[str, ...], at: int
) -> tuple[str, int]:
    """The unit that the tokens from `at` on name, or nothing; and where its name ends."""
    for end in (at + 3, at + 2, at + 1):
        if tokens[at:end] in table:
            return table[tokens[at:end]], end
    return "", at
