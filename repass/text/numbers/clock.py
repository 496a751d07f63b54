"""Times of day, years and dates. As in `cardinals`, None means "not one of these"."""

import re

from repass.text.numbers.cardinals import digit_string, integer, neighbors
from repass.text.numbers.english import MONTHS

# For each part of the day, the hours that it puts after noon.
DAY_PARTS = {
    "凌晨": range(0), "早上": range(0), "早晨": range(0), "上午": range(0),
    "中午": (12, 1, 2), "下午": range(1, 13), "傍晚": range(1, 12), "晚上": range(5, 12),
}  # fmt: skip

_N = "[0-9零一二三四五六七八九十两廿卅]{1,4}"
_QUARTERS = {"半": 30, "一刻": 15, "1刻": 15, "三刻": 45, "3刻": 45}
_MINUTES = f"{'|'.join(_QUARTERS)}|{_N}分?"
_TIME = re.compile(
    rf"(?:差(?P<early>[一1]刻|{_N}分))?(?P<hour>{_N})[点时]"
    rf"(?:(?P<side>[差过]?)(?P<minutes>{_MINUTES})(?:(?<=分)(?P<seconds>{_N})秒)?)?"
    r"(?P<more>多?)(?:(?<!分)钟)?整?"
)
_DATE = re.compile(rf"(?:(?P<year>[^年]+年))?(?P<month>{_N})月(?:份|(?P<day>{_N})[日号])?")


def time(text: str) -> str | None:
    """十点三十四 is a time, as its minutes have a unit; 十点三四 is a decimal."""
    if text[:2] in DAY_PARTS and text[2:4] not in DAY_PARTS:
        clock = time(text[2:])
        return clock and _with_half_of_day(clock, text[:2])
    found = _TIME.fullmatch(text)
    if not found or (found["early"] and found["minutes"]):
        return None
    if not (found["early"] or found["minutes"]) and (hours := neighbors(found["hour"])):
        return f"{hours[0]}:00 to {hours[1]}:00" if hours[1] <= 24 else None
    hour, seconds = _count(found["hour"]), _count(found["seconds"] or "零")
    minutes = _minutes(found["early"] or found["minutes"], found["early"] or found["side"])
    if hour is None or minutes is None or seconds is None or hour > 24 or seconds > 59:
        return None
    if found["early"] or found["side"] == "差":
        hour, minutes = {0: 23, 1: 12}.get(hour, hour - 1), 60 - minutes
    if minutes > 59:
        return None
    clock = f"{hour}:{minutes:02}" + (f":{seconds:02}" if found["seconds"] else "")
    return f"after {clock}" if found["more"] else clock


def _with_half_of_day(clock: str, part: str) -> str:
    hour = int(clock.split()[-1].partition(":")[0])
    return f"{clock} {'pm' if hour in DAY_PARTS[part] else 'am'}" if 0 < hour <= 12 else clock


def _minutes(text: str | None, marked: str) -> int | None:
    if text is None or text in _QUARTERS:
        return _QUARTERS[text] if text else 0
    if not (marked or re.search("[分十廿卅]|[0-9]{2}", text)):
        return None
    minutes = _count(text.removesuffix("分"))
    return minutes if minutes is not None and minutes < 60 else None


def _count(text: str) -> int | None:
    """A number that may be padded with a zero."""
    return integer(text.removeprefix("零") or "零")


def year(text: str) -> str | None:
    """二〇一五年 and 2015年 are years, and 八十年代 a decade; 三十年 is thirty years."""
    found = re.fullmatch("([^年]+)年(代?)", text)
    if not found:
        return None
    if ends := neighbors(found[1]):
        return f"{ends[0]}s to {ends[1]}s" if found[2] and ends[0] % 10 == 0 else None
    written, value = found[1], integer(found[1])
    digits = written if re.fullmatch("[0-9]+", written) else digit_string(written)
    if found[2]:
        decade = digits or str(value)
        return f"{decade}s" if re.fullmatch("(?:[12][0-9])?[0-9]0", decade) else None
    if digits is None:
        return str(value) if value and 1900 < value < 2100 and value % 100 else None
    if len(digits) == 2 and (digits != written or digits[0] == "0"):
        return ("20" if digits < "40" else "19") + digits
    if digits == written:
        return digits if len(digits) == 4 and "1000" < digits <= "2100" else None
    return digits if len(digits) in (3, 4) else None


def date(text: str) -> str | None:
    """Day, month and year in that order, which needs no comma. 三月 alone is a word."""
    found = _DATE.fullmatch(text)
    if not found or not (found["year"] or found["day"] or found["month"].isascii()):
        return None
    month, day = _count(found["month"]), _count(found["day"] or "一")
    named = year(found["year"]) if found["year"] else ""
    if not month or not day or month > 12 or day > 31 or named is None:
        return None
    return f"{day if found['day'] else ''} {MONTHS[month - 1]} {named}".strip()
