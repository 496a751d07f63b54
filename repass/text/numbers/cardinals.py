"""The values of Chinese cardinals, decimals and digit strings.

Every function takes text in the spelling that `plain` gives, and returns None for anything
that is not wholly such a numeral.
"""

import re
from decimal import Decimal

_DIGITS = "零一二三四五六七八九"
_PLACES = {"十": 10, "百": 100, "千": 1000}
_SCALES = {"兆": 10**12, "亿": 10**8, "万": 10**4}

# One character for one, so that places in the plain spelling are places in the text.
_SIMPLIFIED = str.maketrans(
    "萬億兩點負餘幾數來時鐘過約號將貳陸參", "万亿两点负余几数来时钟过约号将贰陆参"
)
_PLAIN = _SIMPLIFIED | str.maketrans(
    "〇○◯壹贰貳弍叁叄参參肆伍陆陸柒捌玖拾佰仟０１２３４５６７８９．，％～－Ｏ",
    "零零零一二二二三三三三四五六六七八九十百千0123456789.,%~-O",
)
_TENS = str.maketrans({"廿": "二十", "卅": "三十", "卌": "四十"})
_FIGURES = str.maketrans(_DIGITS + "幺两Oo", "0123456789" + "1200")
# Decimal arithmetic is exact to 28 places, so the length of what gets scaled is bounded.
_ARABIC = re.compile(r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{1,10})?")
_DIGIT = "[1-9一二三四五六七八九两]"
_GROUP = re.compile(
    rf"(?:(?P<千>{_DIGIT})千)?(?:[零0]?(?P<百>{_DIGIT})百)?(?:[零0]?(?P<十>(?!两){_DIGIT}?)十)?"
    rf"(?P<zero>零{{0,2}})(?P<rest>{_DIGIT}|[0-9]{{2,3}})?"
)


def simplified(text: str) -> str:
    """The traditional characters that numerals use, as simplified ones."""
    return text.translate(_SIMPLIFIED)


def plain(text: str) -> str:
    """Financial, traditional and full-width characters as the everyday ones."""
    return text.translate(_PLAIN)


def digit_string(text: str) -> str | None:
    """Digits read one by one, as in 幺三八. A letter O or a figure 0 may stand for 〇."""
    return text.translate(_FIGURES) if re.fullmatch(f"[{_DIGITS}幺Oo0]+", text) else None


def integer(text: str) -> int | None:
    value = number(text)
    return None if value is None or value != int(value) else int(value)


def number(text: str) -> Decimal | None:
    """A cardinal or decimal in characters, figures or both: 一万五, 三点一四, 3.5万."""
    if _ARABIC.fullmatch(text):
        return Decimal(text.replace(",", ""))
    if text == "零":
        return Decimal(0)
    text = text.translate(_TENS)
    if found := re.fullmatch(r"([^点.]+)[点.]([^点.十百千万亿]+)([百千]?万?亿?)", text):
        return _decimal(*found.groups())
    value = _cardinal(text)
    return None if value is None else Decimal(value)


def _decimal(whole: str, places: str, scale: str) -> Decimal | None:
    digits = places if re.fullmatch("[0-9]+", places) else digit_string(places)
    before = integer(whole)
    if before is None or digits is None:
        return None
    value = Decimal(f"{before}.{digits}")
    if not scale:
        return value
    factor = _cardinal("一" + scale)
    if factor is None or len(f"{before}{digits}") > 15:
        return None
    return (value * factor).normalize()


def _cardinal(text: str, limit: int = 10**16) -> int | None:
    """A positive whole number below `limit`: what is before its greatest scale, and after."""
    value: int | None
    if re.fullmatch(r"[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15}", text):
        value = int(text.replace(",", ""))
    elif name := next((name for name in _SCALES if name in text), None):
        head, _, tail = text.partition(name)
        # Alone, 兆 is a trillion in Taiwan and a million (bytes, watts) on the mainland.
        if name == "兆" and "亿" not in tail:
            return None
        count = _cardinal(head, 10**8 if name == "亿" else 10**4 if tail else 10**8)
        rest = _remainder(tail, _SCALES[name])
        value = None if not count or rest is None else count * _SCALES[name] + rest
    else:
        value = _group(text)
    return value if value and value < limit else None


def _remainder(text: str, scale: int) -> int | None:
    """A lone digit takes the next unit down (一万五), unless 零 marks a gap (一万零五)."""
    if not text:
        return 0
    if re.fullmatch(_DIGIT, text):
        return None if text == "两" else int(text.translate(_FIGURES)) * scale // 10
    return _cardinal(text.removeprefix("零"), scale)


def _group(text: str) -> int | None:
    """A number below 10,000."""
    if counted := re.fullmatch("([1-9][0-9]{1,2})([百千])", text):  # as in accounts: 250千
        return int(counted[1]) * _PLACES[counted[2]]
    found = _GROUP.fullmatch(text)
    if not found or text[:1] in "零0":
        return None
    value, last = 0, 0
    for name in "千百十":
        if found[name] is not None:
            last = _PLACES[name]
            value += int(found[name].translate(_FIGURES) or 1) * last
    zero, rest = found["zero"], found["rest"]
    if rest is None:
        return None if zero else value
    ones = int(rest.translate(_FIGURES))
    if not last:
        return ones
    if ones >= last or (zero and last == 10) or (rest == "两" and not zero):
        return None  # 二十两 is twenty taels
    return value + (ones if zero or len(rest) > 1 else ones * last // 10)


def neighbors(text: str) -> tuple[Decimal, Decimal] | None:
    """The ends of a range written with two successive digits in one place: 一百三四十."""
    pairs = list(re.finditer("一[二两]|[二两]三|三[四五]|四五|五六|六七|七八|八九", text))
    if len(pairs) != 1 or "点" in text:
        return None
    head, pair, tail = text[: pairs[0].start()], pairs[0][0], text[pairs[0].end() :]
    low, high = (number(head + digit + tail) for digit in pair.replace("两", "二"))
    return None if low is None or high is None else (low, high)
