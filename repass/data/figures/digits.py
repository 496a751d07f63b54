"""Numbers in digits, of any script and with any separators."""

import re
from collections.abc import Sequence
from decimal import Decimal

from repass.data.language import Language

Amount = tuple[Decimal, int]  # a value, and the place of the token after it

# The languages whose decimal mark is certain. Spanish and Arabic, say, use both.
_DECIMAL_POINT = "en zh yue ja ko th hi bn ta te ur he ms fil sw km my"
_DECIMAL_COMMA = "de fr it pt nl ru uk be pl cs sk sl hr sr bg ro hu el tr da sv no nb fi et id vi"
_DECIMAL_MARKS = dict.fromkeys(_DECIMAL_POINT.split(), ".") | dict.fromkeys(
    _DECIMAL_COMMA.split(), ","
)
_SEPARATORS = str.maketrans("٫٬", ".'")
_NUMBER = re.compile(r"\d{1,24}(?:[.,'٫٬]\d{1,24}){0,8}")
_GROUPED = re.compile(r"(\d{1,3}([.,'])(?:\d{2,3}\2)*\d{3}|\d+)(?:(?!\2)[.,](\d+))?")
_AMBIGUOUS = re.compile(r"\d{1,3}([.,])\d{3}")
_NEXT_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?")


def is_digits(token: str) -> bool:
    return _NUMBER.fullmatch(token) is not None


def read_digits(tokens: Sequence[str], at: int, language: Language) -> Amount | None:
    """One token, or several where spaces separate the thousands, as in "1 250,50"."""
    if not is_digits(tokens[at]):
        return None
    end = at + 1
    if len(tokens[at]) <= 3 and int(tokens[at][0]):
        while tokens[end - 1].isdecimal() and end < at + 5 and _NEXT_GROUP.fullmatch(tokens[end]):
            end += 1
    value = _value("'".join(tokens[at:end]).translate(_SEPARATORS), language)
    return None if value is None else (value, end)


def _value(number: str, language: Language) -> Decimal | None:
    """None for what is no amount, such as 007 or 1.2.3, and where the value is not certain."""
    if number[1:2].isdecimal() and not int(number[0]):
        return None
    if found := _AMBIGUOUS.fullmatch(number):
        decimal_mark = _DECIMAL_MARKS.get(language.base or "")
        if found[1] == decimal_mark or not int(number[0]):
            return Decimal(number.replace(",", "."))
        # Three decimals after a comma are rare, but 1.125 is often what it is in English.
        if decimal_mark is None and found[1] == ".":
            return None
    if not (found := _GROUPED.fullmatch(number)):
        return None
    return Decimal(re.sub(r"\D", "", found[1]) + "." + (found[3] or "0"))
