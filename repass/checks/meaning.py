"""Small changes of wording that reverse a meaning, or alter a number or a date.

The rules of all languages apply at once, since a few words do not show which one they are in.
Words are given as their keys, so that a figure in English or Chinese is in digits.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|nothing|nobody|nowhere|without|cannot|\w*n't"
    r"|(?:do|does|did|is|was|are|were|has|have|ca|wo|[cw]ould|should)nt"
    r"|nein|nimmer|nichts?|kein\w{0,2}|nie(?:mals|mand|ts?)?|ohne|geen|nooit|zonder|ikke|inte|aldrig?"
    r"|n[ei]|non|pas|jamais|rien|aucune?|sans|nunca|nada|nadie|ning\w+|sin|não|nem|sem|mai|senza"
    r"|nu|ei|není|nejs\w+|bez|не|нет|ни|ні|без|δεν|μην?|değil|yok|tidak|bukan|không"
    r"|لا|لم|لن|ليس|לא|אין|안|못)\b|\bn'|m[ıiuü]yor|m[ae](?:d[ıi]\w{0,3}|y[ae]c[ae]k|z)\b"
    r"|नहीं|ไ ม่|[않없]|な [いかく]|ま せ ん"
    r"|[不没沒无無勿]|非(?! 常)|未(?! [来來])|(?<![特分区區告] )[别別](?! [人的の])"
)
# Either makes of one stem the opposite of the other.
_PREFIXES = [
    *(("", p) for p in ("un", "in", "im", "il", "ir", "dis", "des", "non", "a", "anti", "mis")),
    *(("", p) for p in ("ab", "ne", "nie", "не", "on", "o", "u", "de", "dé")),
    *(("in", "de"), ("in", "ex"), ("im", "ex"), ("in", "out"), ("en", "dis"), ("en", "de")),
    *(("hyper", "hypo"), ("over", "under"), ("up", "down"), ("max", "min"), ("pre", "post")),
    *(("ein", "aus"), ("an", "aus"), ("auf", "ab"), ("zu", "ab"), ("on", "off"), ("as", "des")),
    *(("east", "west"), ("north", "south")),
]
_SUFFIXES = [("", "less"), ("ful", "less"), ("", "los"), ("voll", "los")]
_STEM = 3  # letters
_UNIT = re.compile(
    r"(?:[ap]\.?m\.?|(?:[kmµnc]|mc)?[gl]|[kmcµn]m|[kmgt](?:b|hz|wh?)"
    r"|(?:nano|mi[ck]ro|milli|[cz]enti|kilo|mega|giga|tera)(?:gra|lit|m[eè]t|se|by|bi|wa|he)\w+)"
)
_LANGUAGES = "de fr es it pt nl sv da nb fi pl cs sk ru uk ro hu tr el id vi ar he hi ko en"


def changes_meaning(old: Sequence[str], new: Sequence[str]) -> bool:
    gone, come = {*old} - {*new}, {*new} - {*old}
    return (
        _digits(old) != _digits(new)
        or _negations(old) != _negations(new)
        or any(_opposites(word) & come for word in gone)
        or _has_other_unit(gone, come)
        or any(_has_other_value(gone, come, values) for values in _closed_classes())
    )


def has_negation(words: Sequence[str]) -> bool:
    return _negations(words) > 0


def numbers_in(words: Sequence[str]) -> set[str]:
    """The values of its numbers, weekdays and months, whichever language they are in."""
    named = (values[word] for values in _closed_classes() for word in words if word in values)
    return {*_digits(words), *named}


def _digits(words: Sequence[str]) -> list[str]:
    return sorted(re.findall(r"-?\b\d[\d.]*[%$€£¥]?|\d+", " ".join(words)))


def _negations(words: Sequence[str]) -> int:
    return len(_NEGATION.findall(" ".join(words)))


def _opposites(word: str) -> set[str]:
    found = set()
    for one, other in (pair[::step] for pair in _PREFIXES for step in (1, -1)):
        stem = 0 if one and other else 2 if "ne" in (one, other) else _STEM
        if word.startswith(one) and len(word) - len(one) >= stem:
            found.add(other + word.removeprefix(one))
    for one, other in (pair[::step] for pair in _SUFFIXES for step in (1, -1)):
        found |= {word.removesuffix(one) + other} if word.endswith(one) else set()
    return found


def _has_other_unit(*sides: set[str]) -> bool:
    had, has = ({word.replace(".", "")[:6] for word in filter(_UNIT.fullmatch, s)} for s in sides)
    return bool(had - has and has - had)


def _has_other_value(gone: set[str], come: set[str], values: dict[str, str]) -> bool:
    had, has = ({values[word] for word in own if word in values} for own in (gone, come))
    return bool(had - has and has - had)


@cache
def _closed_classes() -> list[dict[str, str]]:
    """For each language, from ICU: the value of each name of a number, a weekday and a month.

    "One" is left out, as it is also an article.
    """
    from icu4py.messageformat import MessageFormat

    days = [datetime(2021, month, 9) for month in range(1, 13)]  # they fall on every weekday
    found = []
    for code in _LANGUAGES.split():
        spell = MessageFormat("{n, spellout}", code).format
        names = {spell({"n": n}): str(n) for n in [*range(2, 100), *range(100, 1001, 10)]}
        for size in (10**3, 10**6, 10**9, 10**12):
            names |= {spell({"n": n * size}).split()[-1]: str(size) for n in (1, 2, 5)}
        for style, value in (("EEEE", "%A"), ("MMMM", "%B"), ("LLLL", "%B")):
            name = MessageFormat(f"{{day, date,{style}}}", code).format
            names |= {name({"day": day}): f"{day:{value}}" for day in days}
        found.append({name.replace("\u00ad", "").lower(): own for name, own in names.items()})
    return found
