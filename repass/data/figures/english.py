"""English numbers in words. Each reader takes tokens that end in some empty ones."""

from collections.abc import Sequence
from decimal import Decimal

from repass.data.figures.digits import Amount

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_IRREGULAR |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}


def _ordinal(cardinal: str) -> str:
    tens, hyphen, last = cardinal.rpartition("-")
    regular = last[:-1] + "ieth" if last.endswith("y") else last + "th"
    return tens + hyphen + _IRREGULAR.get(last, regular)


CARDINALS = {word: value for value, word in enumerate(_ONES)} | {
    tens + (f"-{_ONES[one]}" if one else ""): 20 + 10 * place + one
    for place, tens in enumerate(_TENS)
    for one in range(10)
}
ORDINALS = {_ordinal(word): word for word, value in CARDINALS.items() if value}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
LINKS = {"a", "and", "half", "point", "oh"}  # the other words that a number may hold
OPTIONAL = {"a", "one", "and"}  # "a hundred and five" is worded much as "one hundred five" is


def read_cardinal(tokens: Sequence[str], at: int) -> Amount | None:
    """Such as "twelve hundred", "a million and five" or "two point five billion"."""
    found: Amount | None = None
    total, limit = Decimal(0), 10**15
    while group := _group(tokens, at):
        value, end = group
        scale = SCALES.get(tokens[end], 1)
        if scale >= limit or value * scale >= limit:  # as in "two thousand and three thousand"
            break
        total, limit = total + value * scale, scale
        found = total, end + (scale > 1)
        at = found[1] + (tokens[found[1]] == "and")
    return found


def read_ordinal(tokens: Sequence[str], at: int) -> Amount | None:
    """A cardinal whose last word is an ordinal."""
    if ORDINALS.keys().isdisjoint(tokens[at : at + 8]):
        return None
    last = next(n for n in range(at, len(tokens)) if tokens[n] in ORDINALS)
    found = read_cardinal([*tokens[at:last], ORDINALS[tokens[last]], *[""] * 4], 0)
    return (found[0], last + 1) if found and at + found[1] == last + 1 else None


def read_year(tokens: Sequence[str], at: int) -> Amount | None:
    """Such as "nineteen ninety", "twenty twenty one" or "twenty oh five"."""
    century = CARDINALS.get(tokens[at], 0)
    if not 15 <= century <= 20:
        return None
    if tokens[at + 1] == "oh" and 0 < CARDINALS.get(tokens[at + 2], 0) < 10:
        return Decimal(100 * century + CARDINALS[tokens[at + 2]]), at + 3
    year = _below_hundred(tokens, at + 1)
    return (100 * century + year[0], year[1]) if year and year[0] >= 10 else None


def _below_hundred(tokens: Sequence[str], at: int) -> Amount | None:
    if tokens[at] not in CARDINALS:
        return None
    value, one = CARDINALS[tokens[at]], CARDINALS.get(tokens[at + 1], 0)
    if tokens[at] in _TENS and 0 < one < 10:
        return Decimal(value + one), at + 2
    return Decimal(value), at + 1


def _group(tokens: Sequence[str], at: int) -> Amount | None:
    """What may stand before "thousand" or "million"."""
    article = tokens[at] == "a" and tokens[at + 1] in SCALES
    if not (found := (Decimal(1), at + 1) if article else _below_hundred(tokens, at)):
        return None
    value, end = found
    if tokens[end] == "hundred":
        value, end = 100 * value, end + 1
        rest = _below_hundred(tokens, end + (tokens[end] == "and"))
        if rest and tokens[rest[1]] != "hundred":
            value, end = value + rest[0], rest[1]
    if list(tokens[end : end + 3]) == ["and", "a", "half"]:
        return value + Decimal("0.5"), end + 3
    decimals, after = "", end + 1
    while tokens[end] == "point" and len(decimals) < 12:
        if not (part := (0, after + 1) if tokens[after] == "oh" else _below_hundred(tokens, after)):
            break
        decimals, after = decimals + str(part[0]), part[1]
    return (value + Decimal(f"0.{decimals}"), after) if decimals else (value, end)
