"""The grammar of whole numeral expressions, from the plain spelling to English.

expression = [约 | 近] span [左右 | 出头]
span       = simple [(到 | 至 | - | ~) simple]
simple     = date | year | time | ordinal | [负 | 零下] quantity | digits
quantity   = percentage | fraction | discount | amount | several | parts
amount     = number | two neighbours (五六百) | number with 多, 余, 来 or 几
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from repass.text.numbers import clock, english
from repass.text.numbers.cardinals import digit_string, integer, neighbors, number

Writer = Callable[[Decimal], str]

_HEDGES = {"大约": "about", "约": "about", "将近": "nearly", "近": "nearly", "": ""}
_HEDGES_AFTER = {"左右": "about", "上下": "about", "出头": "just over", "": ""}
_HEDGED = re.compile(f"({'|'.join(_HEDGES)})(.+?)({'|'.join(_HEDGES_AFTER)})")
_MAGNITUDE = "[十百千]?万?亿?"


class Amount(NamedTuple):
    ends: tuple[Decimal, ...]  # one value, or the two of a range
    hedge: str = ""

    def write(self, writer: Writer) -> str:
        return self.hedge + " to ".join(writer(end) for end in self.ends)


def translate(text: str, writer: Writer) -> str | None:
    """The English for a text that is one expression, or None. `writer` spells plain amounts."""
    found = _HEDGED.fullmatch(text)
    if not found:
        return None
    hedge = _HEDGES[found[1]] or _HEDGES_AFTER[found[3]]
    body = _with_one(found[2]) if found[1] else found[2]
    result = _simple(body, writer) or _span(body, writer)
    return f"{hedge} {result}" if hedge and result else result


def _span(text: str, writer: Writer) -> str | None:
    """Two ends, which may share what is written once: 三到五万, 百分之十到二十."""
    found = re.fullmatch("([^到至~-]+)[到至~-]([^到至~-]+)", text)
    if not found:
        return None
    low, high = found.groups()
    for prefix in ("百分之", "千分之", "第"):
        if low.startswith(prefix) and not high.startswith(prefix):
            high = prefix + high
    if (start := number(low)) is not None:
        low += _shared_ending(start, low, high)
    # 到 is also "arrive", so the ends must be of one kind, and must rise.
    start, end = number(low), number(high)
    if start is not None and end is not None and start >= end:
        return None
    first, last = _simple(low, writer), _simple(high, writer)
    if not first or not last or any((mark in first) != (mark in last) for mark in ":%"):
        return None
    return f"{first} to {last}"


def _shared_ending(start: Decimal, low: str, high: str) -> str:
    """The longest ending of `high` without which it is still the greater, and of like size."""
    ending = re.search(f"(?:{_MAGNITUDE}|[成点时%年月])$", high)
    for cut in range(ending.start() if ending else len(high), len(high)):
        end = number(high[:cut])
        if end is None or start >= end:
            continue
        if high[cut] in "成点时%月" or clock.year(high):
            return high[cut:]
        if end <= start * 100 and number(low + high[cut:]):
            return high[cut:]
    return ""


def _simple(text: str, writer: Writer) -> str | None:
    if result := clock.date(text) or clock.year(text) or clock.time(text) or _ordinal(text):
        return result
    if signed := re.fullmatch("(百分之)?(?:负|零下)(.+)", text):
        result = _quantity((signed[1] or "") + signed[2], english.figures)
        if result and re.fullmatch(r"[0-9]\S*", result):
            return f"-{result}"
        return result and f"minus {result}"
    return _quantity(text, writer) or _digits(text)


def _ordinal(text: str) -> str | None:
    amount = _amount(text[1:]) if text.startswith("第") else None
    if not amount or amount.hedge or any(end != int(end) for end in amount.ends):
        return None
    return " or ".join(english.ordinal(int(end)) for end in amount.ends)


def _digits(text: str) -> str | None:
    """Two digits are mostly a date or a name (五一, 九八), unless one is a zero or 幺."""
    if text[0] in "Oo" or (len(text) < 3 and not re.fullmatch("[零幺].|.[零幺]", text)):
        return None
    return digit_string(text)


def _quantity(text: str, writer: Writer) -> str | None:
    if amount := _amount(text):
        return amount.write(writer)
    return _percentage(text) or _fraction(text) or _discount(text) or _several(text) or _parts(text)


def _amount(text: str) -> Amount | None:
    if re.fullmatch("[百千]万亿?|[十百千万]亿", text):
        text = _with_one(text)
    if (value := number(text)) is not None:
        return Amount((value,))
    if ends := neighbors(text):
        return Amount(ends)
    # The hedge stands where the next digit would: 三十多万, 一百几十.
    found = re.fullmatch(
        "(.*[十百千万亿0廿卅]|.+[百千万亿][一二三四五六七八九])(?:([多余来])|[几数][十百千]?)(万?亿?)",
        text,
    )
    if found and (value := number(_with_one(found[1]) + found[3])):
        return Amount((value,), "about " if found[2] == "来" else "more than ")
    if re.fullmatch("上(?:[百千]万?亿?|万亿?|亿)", text) and (value := number("一" + text[1:])):
        return Amount((value,), "more than ")
    return None


def _with_one(text: str) -> str:
    """Where a numeral is certain, its leading 一 may be left out: 千分之五, 百余."""
    return "一" + text if text.startswith(("百", "千", "万", "亿")) and "分" not in text else text


def _percentage(text: str) -> str | None:
    if text in ("百分百", "百分之百"):
        return "100%"
    if text in ("百分之几", "百分之几十"):
        return "a few percent" if text.endswith("几") else "tens of percent"
    if found := re.fullmatch("百分之(.+)|(.+)%", text):
        amount = _amount(found[1] or found[2])
        return amount.write(_percent) if amount else None
    found = re.fullmatch("(.{1,3})成([一二三四五六七八九1-9半多]?)", text)
    tenths = _amount(found[1]) if found else None
    if not found or not tenths or tenths.hedge or not 0 < tenths.ends[-1] <= 10:
        return None
    extra = 5 if found[2] == "半" else integer(found[2]) or 0
    ends = tuple((end * 10 + extra).normalize() for end in tenths.ends)
    return Amount(ends, "more than " if found[2] == "多" else "").write(_percent)


def _percent(value: Decimal) -> str:
    return f"{english.figures(value)}%"


def _fraction(text: str) -> str | None:
    """The denominator comes first: 三分之二. 又 adds a whole number.

    The I²R paper prints 三点五分之三四 as 3.4/3.5, which looks like a misprint for
    三点五分之三点四. Its own input gives 34/3.5 here.
    """
    found = re.fullmatch("(?:(.+)又)?(.+)分之(.+)", text)
    below = number(_with_one(found[2])) if found else None
    if not found or not below:
        return None
    above = _amount(found[3])
    if (not above or below != int(below)) and (digits := digit_string(found[3])):
        above = Amount((Decimal(digits),))
    if not above:
        return None
    if not found[1]:
        return above.write(lambda end: english.fraction(end, below))
    whole = integer(found[1])
    return None if whole is None else above.write(lambda end: f"{whole} {end:f}/{below:f}")


def _discount(text: str) -> str | None:
    """折 counts the tenths that are still paid: 八折 is 20% off, and 打七五折 25% off."""
    digit = "([一二三四五六七八九1-9])"
    found = re.fullmatch(f"(?:打[了个]?)?{digit}(?:[点.]?{digit})?折", text)
    if not found:
        return None
    return f"{100 - 10 * (integer(found[1]) or 0) - (integer(found[2] or '') or 0)}% off"


def _parts(text: str) -> str | None:
    """A measure word can stand for the decimal point: 一米八, 三年半. The word itself stays."""
    found = re.fullmatch("(.+?)(?:([个年天岁米块斤])半|([米块])(.{1,2}))", text)
    whole = integer(found[1]) if found else None
    if not found or whole is None:
        return None
    places = "5" if found[2] else found[4] if found[4].isdecimal() else digit_string(found[4])
    return places and f"{whole}.{places} {found[2] or found[3]}"


def _several(text: str) -> str | None:
    found = re.fullmatch(f"(好?几|数)({_MAGNITUDE})", text)
    size = integer("一" + found[2]) if found and found[2] else None
    return english.several(len(str(size)) - 1, few=found[1] != "数") if found and size else None
