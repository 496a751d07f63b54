"""Whether a translation has its source's numbers, in any local format."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from repass.data.form import Form
from repass.data.language import has_han
from repass.data.units import FIGURE
from repass.data.words import split_words

_NUMBER = re.compile(r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,:'’٫٬]\d+)*")
_END = r"(?![a-zà-žа-я])"  # of an abbreviation, which Chinese or Japanese may follow unspaced
# What may follow a number to multiply it. Languages group powers of ten differently.
_SCALE = re.compile(
    rf"[\s-]*(?:[kmb]n?{_END}|[mb]i[lo]|tril|mr?d|ml[nd]|thousand|hundred|tausend|tsd|tis|tys|duizend"
    r"|tusen|bin\b|lakh|crore|тыс|тис|мл[нр]|м[иі]л|трл|трил|[百千万萬亿億兆折割成천만억조]"
    r"|[أآ]لا?ف|مل[ايی]|میلی|هزار|हज़?ार|लाख|करोड|अरब|[मब]िलियन|พัน|หมื่น|แสน|ล้าน|ribu|juta|triệu|tỷ)",
    re.IGNORECASE,
)
# Numbers that other languages put as words: months, centuries, and those of COVID-19 and 24/7.
_NAMED = re.compile(
    r"\d\d?(?= ?(?:[月월]|世[纪紀]))|(?<=COVID-)19|(?:24/7|(?<=24/)7)(?![\d/])", re.IGNORECASE
)
# Units of time, by how many of them make the next larger one.
_DURATIONS = {
    12: re.compile(r"[\s-]?(?:mon[at]|mois|mes|měs|мес|[个個ヶかカ]月|개월)", re.IGNORECASE),
    24: re.compile(r"[\s-]?(?:hour|stund|heure|hora|час|小[时時]|時間|시간)", re.IGNORECASE),
    60: re.compile(r"[\s-]?(?:minut|минут|分[钟鐘間])", re.IGNORECASE),
}
_AND_A_HALF = re.compile(r"(?<![\d.,])\d+(?=[年日天]半|時間半|[个個]半)")
_POWERS = {"": 0} | dict.fromkeys("万萬만", 4) | dict.fromkeys("億亿억", 8) | {"兆": 12}
_THOUSANDS = re.compile(r"(?<![\d.,])(\d)[千천](?:(\d)[百백])?")
_MYRIADS = re.compile(r"(?<![\d.,])(?:\d{1,4}[万萬만億亿억兆]){1,3}\d(?:,?\d){0,3}[万萬만億亿억]?")
_CLOCK = re.compile(r"\d(?::\d\d|\s?(?:[ap]\.?m\b|uhr|o.clock|h\b|h\d|hod|[点點時时시]))", re.I)
_IMPERIAL = re.compile(
    r"[\d.,]+(?:[\s-]?(?:miles?|mph|yards?|yd|f[eo]+t|ft|inch(?:es)?|lbs?|pounds?|ounces?|oz|acres?"
    r"|gallons?|° ?F|degrees F\w*)\b|in\b|['’\"”])(?: ?\d\d?\b)?"
)
_METRIC = re.compile(
    rf"\d[\s-]?(?:(?:[ckm]?m|k?g|m?l|ha){_END}|° ?C|(?:kilo|[cz]enti)?(?:m[eè]t[er]|gram)"
    r"|lit[er]|hekt|[ск]?м\b|к?г\b|(?:кило|санти)?метр|公[里斤顷]|[厘千]?米|キロ|センチ|メートル"
    r"|كيلو|كم|متر|سنتيمتر|किलो|किमी|मीटर|กิโล|กม|เมตร|킬로|미터)",
    re.IGNORECASE,
)
_THAI = re.compile("[\u0e01-\u0e2e]")
_BUDDHIST_ERA = 543  # Thai counts years from so much earlier
_SPELT = 20  # up to this, a number is often written as a word
_LONGEST = 40  # characters


class _Number(NamedTuple):
    values: frozenset[Decimal]  # with a decimal point, and with a decimal comma
    parts: frozenset[Decimal]  # as a date, a time or a list would have them
    scaled: bool = False
    optional: bool = False


def numbers_differ(text: str, source: str) -> bool:
    """Whether a number of the source is missing or replaced.

    Number words are read only in English and Chinese. So a small or round number may be missing,
    unless the text has a new number instead.
    """
    if _IMPERIAL.search(source) and _METRIC.search(text):  # the units were converted
        source = _IMPERIAL.sub("", source)
    theirs, ours = _numbers(source), _numbers(text)
    timed = bool(theirs) and _CLOCK.search(f"{source} {text}") is not None

    def absent(numbers: Iterable[_Number], other: str) -> list[_Number]:
        rest = [n for n in numbers if not (n.optional or _is_among(n, _numbers(other), timed))]
        return [number for number in rest if not _is_among(number, _figures(other), timed)]

    missing = absent(theirs, text)
    return bool(missing) and not (all(map(_may_be_spelt, missing)) and not absent(ours, source))


@lru_cache(1 << 10)
def _numbers(text: str) -> tuple[_Number, ...]:
    text = _THOUSANDS.sub(_thousands, unicodedata.normalize("NFKC", text))
    text = _AND_A_HALF.sub(r"\g<0>.5", _MYRIADS.sub(_in_digits, text))
    return tuple(
        _Number(
            _values(found[0]) | _in_larger_unit(found) | _in_common_era(found),
            frozenset(map(Decimal, _parts(found[0]))),
            _SCALE.match(text, found.end()) is not None,
            _NAMED.match(text, found.start()) is not None,
        )
        for found in _NUMBER.finditer(text)
        if len(found[0]) <= _LONGEST
    )


def _in_larger_unit(found: re.Match[str]) -> set[Decimal]:
    """18 months are 1.5 years."""
    sizes = (size for size, unit in _DURATIONS.items() if unit.match(found.string, found.end()))
    converted = (value / size for size in sizes for value in _values(found[0]))
    return {value for value in converted if 2 * value == int(2 * value)}


def _in_common_era(found: re.Match[str]) -> set[Decimal]:
    """The Thai year 2567 is 2024."""
    year = len(found[0]) == 4 and found[0].isdecimal() and 2300 < int(found[0]) < 2700
    return {Decimal(found[0]) - _BUDDHIST_ERA} if year and _THAI.search(found.string) else set()


def _thousands(found: re.Match[str]) -> str:
    return f"{found[1]}{found[2] or 0}00"


def _in_digits(found: re.Match[str]) -> str:
    groups = re.findall(r"(\d+)(\D?)", found[0].replace(",", ""))
    return str(sum(int(digits) * 10 ** _POWERS[unit] for digits, unit in groups))


def _parts(number: str) -> list[str]:
    """0530 is a time."""
    if re.fullmatch(r"0\d[0-5]\d", number):
        return [number[:2], number[2:]]
    return re.findall(r"\d+", number)


def _values(number: str) -> frozenset[Decimal]:
    readings = (
        re.fullmatch(
            rf"(\d+(?:(?:[ '’٬{group}]\d\d)*[ '’٬{group}]\d{{3}})*)(?:[{mark}٫](\d+))?", number
        )
        for group, mark in (",.", ".,")
    )
    return frozenset(Decimal(re.sub(r"\D", "", m[1]) + "." + (m[2] or "0")) for m in readings if m)


@lru_cache(1 << 10)
def _figures(text: str) -> tuple[_Number, ...]:
    """The values of whole figures, such as "two thousand" and 四十五."""
    words = split_words([text], Form(language="zh" if has_han(text) else "en"))
    keys = (words.key_names[key] for key in words.keys[words.flags & FIGURE > 0].tolist())
    values = (frozenset(map(Decimal, re.findall(r"\d+(?:\.\d+)?", key))) for key in keys)
    return tuple(_Number(own, own) for own in values)


def _is_among(number: _Number, others: tuple[_Number, ...], timed: bool) -> bool:
    values = {value for other in others for value in other.values}
    every = values.union(*(other.parts for other in others))
    lacking = [part for part in number.parts if part and not _forms(part, timed) & every]
    is_date = not number.values and max(number.parts) > 1000  # whose month may be a word
    if number.values & values or not lacking or (is_date and sum(lacking) == min(lacking) <= 12):
        return bool(any(number.parts) or 0 in every)
    times = (divmod(value, 100) for value in number.values if timed and 100 <= value < 2400)
    if any(hour in every and minute in every for hour, minute in times):  # 603 is 6:03
        return True
    digits = set(map(_digits, number.values))
    scaled = (other for other in others if other.scaled or number.scaled)
    return any(_digits(value) in digits for other in scaled for value in other.values)


def _forms(value: Decimal, timed: bool) -> set[Decimal]:
    """An hour on either clock, and a year with or without its century."""
    hours = {(value + 12) % 24, value + 12} if timed and value <= 24 else set()
    years = {value + 1900, value + 2000} if value < 100 else set()
    return {value, *hours, *years, *([value % 100] if 1900 < value < 2100 else [])}


def _digits(value: Decimal) -> str:
    return f"{value:f}".replace(".", "").strip("0")


def _may_be_spelt(number: _Number) -> bool:
    """Whole numbers that are small or round."""
    return any(v == int(v) and (v <= _SPELT or len(_digits(v)) == 1) for v in number.values)
