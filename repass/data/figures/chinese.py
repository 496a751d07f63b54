"""Numbers in Han characters, a token a character. Japanese writes them in the same way."""

from collections.abc import Sequence
from decimal import Decimal

from repass.data.figures.digits import Amount

NUMERALS = {**{numeral: n for n, numeral in enumerate("零一二三四五六七八九")}, "〇": 0, "两": 2}
PLACES = {"十": 10, "百": 100, "千": 1000}
SCALES = {"万": 10**4, "亿": 10**8, "億": 10**8}
LINKS = {"点"}


def read_number(tokens: Sequence[str], at: int) -> Amount | None:
    """Such as 三百零五, 一点五亿, or a year, which is read out digit by digit."""
    digits = _numerals(tokens, at)
    if 3 <= len(digits) <= 20 and digits[0] != "0":
        return Decimal(digits), at + len(digits)
    found: Amount | None = None
    total, limit = Decimal(0), 10**16
    while section := _section(tokens, at + (found is not None and tokens[at] == "零")):
        value, end = section
        scale = 1
        while SCALES.get(tokens[end], 0) > scale:  # 万亿 is a scale too
            scale, end = scale * SCALES[tokens[end]], end + 1
        if value * scale >= limit or (found and end == at + 1 and tokens[at] in NUMERALS):
            break
        total, limit, at = total + value * scale, scale, end
        found = total, end
    return found


def _section(tokens: Sequence[str], at: int) -> Amount | None:
    """A number below ten thousand.

    A last numeral that could mean two things is left out: 三千一 is 3100, but not in 三千一个月.
    """
    value, limit, end = 0, 10**4, at
    while True:
        start = end + (end > at and tokens[end] == "零")
        numeral = NUMERALS.get(tokens[start])
        after = start + (numeral is not None)
        place = PLACES.get(tokens[after], 1)
        if place >= limit or (place == 1 and numeral is None):
            break
        if place == 1 and end > at and start == end and limit > 10:
            break
        value += (1 if numeral is None else numeral) * place
        limit, end = place, after + (place > 1)
    if end == at:
        return None
    decimals = _numerals(tokens, end + 1)[:12] if tokens[end] == "点" else ""
    if decimals and tokens[end + 1 + len(decimals)] not in ("十", "分"):  # not a time of day
        return Decimal(f"{value}.{decimals}"), end + 1 + len(decimals)
    return Decimal(value), end


def _numerals(tokens: Sequence[str], at: int) -> str:
    digits = ""
    while tokens[at + len(digits)] in NUMERALS and len(digits) <= 20:
        digits += str(NUMERALS[tokens[at + len(digits)]])
    return digits
