"""Finding the numerals in a run of Chinese, which a segmenter may have cut anywhere."""

import re
from collections.abc import Callable, Iterator

from repass.text.measure_words import UNITS, measure_at
from repass.text.numbers.cardinals import plain, simplified
from repass.text.numbers.clock import DAY_PARTS
from repass.text.numbers.words import IDIOMS, NUMERALS, lexicon

_LONGEST = 48  # characters in an expression
_START = re.compile(f"[0-9{NUMERALS}第负几数好上近将大约差下中早晚凌傍打]")
_BODY = re.compile(
    f"(?:大约|将近|好几|{'|'.join(DAY_PARTS)}|[上近约]|打[了个]?)?"
    f"(?:[0-9{NUMERALS}第负几数兆.,%Oo~点时分之又"
    f"多余来成半刻钟整秒差过年代月份日号折到至米块个天岁斤-]|(?<=零)下|左右|上下|出头){{0,{_LONGEST}}}"
)
_MORE_DIGITS = re.compile(f"(?:[点.,]|分之)?[0-9{NUMERALS}]")
_MALFORMED = re.compile(f"(?:{_MORE_DIGITS.pattern})+")
# These are numerals only as a whole token, or before a measure word.
_NEEDS_MEASURE = re.compile(
    "负?(?:.|[零幺].|.[零幺]|[一二三四五六七八九两]{2,3})|.*来|..?时|[一二两三四]点|.*[^十]一点|.*[米块][^半]+"
)
_PARTS = re.compile("[米块][^半]+$")  # 三块五 is 3.5, but not in 三块五毛
# After a price, 一 and a measure word mean "per": 三千一个月 is 3000 a month, and not 3100 months.
_PRICE = re.compile("(?:[百千万亿][多来]?|[百千万亿块][二三四五六七八九2-9])$")
_PER = re.compile("[一1](?:[晚夜月平顿桌餐盘]|学期)")
_NOT_PER = (
    "元",
    "圆",
    "圓",
    "块",
    "塊",
    "块钱",
    "塊錢",
    "美元",
    "美金",
    "欧元",
    "日元",
    "岁",
    "歲",
)
_SMALL = re.compile("[二三四五六七八九]?十[一二三四五六七八九]?")
_AFTER_NUMBER = "吧了啊呀呢吗嗎的就也都是和或到"
_ALSO_WORDS = "伍陆陸拾肆参參"
_PLURALS = ("dozens", "hundreds", "thousands", "illions")
_WEEKDAYS = ("周", "期", "拜")


class NumeralFinder:
    """Reads a run of Han characters and figures, which has single spaces between its tokens."""

    def __init__(self, text: str, translate: Callable[[str], str | None]) -> None:
        self._places = [at for at, character in enumerate(text) if character != " "]
        self._text = simplified(text.replace(" ", ""))
        self._plain = plain(self._text)
        self._written = text
        self._translate = translate
        starts = (n for n, at in enumerate(self._places) if text[at - 1] == " ")
        self._edges = {0, *starts, len(self._text)}  # where tokens meet

    def numerals(self) -> Iterator[tuple[int, int, str]]:
        """Where each numeral starts and ends in the text, and its English, from left to right."""
        at = 0
        while at < len(self._text):
            end, english = self._numeral(at)
            if (after := self._end_of_word(at, end)) is not None:
                at = after
            elif english:
                if english.endswith(_PLURALS) and measure_at(self._text, end):
                    english += " of"
                yield self._places[at], self._places[end - 1] + 1, english
                at = end
            else:
                at = self._end_of_malformed(at)

    def _numeral(self, start: int) -> tuple[int, str | None]:
        """The end and the English of the longest acceptable expression that starts here."""
        if _START.match(self._plain, start) and (body := _BODY.match(self._plain, start)):
            for end in range(self._latest_end(start, body.end()), start, -1):
                english = self._translate(self._plain[start:end])
                if english and self._is_numeral(start, end):
                    return end, english
        return start, None

    def _latest_end(self, start: int, end: int) -> int:
        """Figures after a space and a numeral start a new number, except as in 3 万 5000."""
        text = self._plain
        for at in range(start + 1, end):
            if at in self._edges and text[at] in "0123456789":
                mixed = text[start].isascii() and not text[at - 1].isdigit()
                if not mixed and text[at - 1] in f"0123456789{NUMERALS}":
                    return at
        return end

    def _is_numeral(self, start: int, end: int) -> bool:
        """Whether a well-formed expression is a numeral among these neighbours."""
        text, numeral = self._text, self._plain[start:end]
        if self._written[self._places[start] : self._places[end - 1] + 1].isascii():
            return False
        if _PRICE.search(numeral) and self._is_per(end):
            return True
        if _PRICE.search(numeral[:-1]) and self._is_per(end - 1):
            return False
        measure = measure_at(text, end)
        if text.startswith("分之", end) or (measure and _PARTS.search(numeral)):
            return False
        if end not in self._edges and _MORE_DIGITS.match(self._plain, end):
            # What follows must be a thing of its own: 五千瓦, 三点一起.
            own_word = text[end] == "一" and self._word(end)
            if not (
                own_word or (measure and not _MORE_DIGITS.match(self._plain, end + len(measure)))
            ):
                return False
        if text[start:end] in _ALSO_WORDS:
            return measure in ("元", "圆", "圓")
        if numeral == "千万":
            return measure in UNITS  # else "by all means"
        if numeral in ("一", "零") and measure:
            return UNITS.get(measure) not in (None, "person")  # else the article, or 零件
        if numeral == "二" and measure:  # a count is 两, so 二次元 and 二把手 are words
            return end + len(measure) in self._edges or measure in ("楼", "樓", "号", "號")
        if measure or {start, end} <= self._edges or numeral.isascii():
            return True
        if end not in self._edges and self._ends_in_next_word(start, end):
            return False
        if end not in self._edges and _SMALL.fullmatch(numeral):
            return text[end] in _AFTER_NUMBER  # not 十九大 or 十一假期
        return not _NEEDS_MEASURE.fullmatch(numeral)

    def _is_per(self, at: int) -> bool:
        """Whether 一 stands here before something that a price can be for."""
        if _PER.match(self._plain, at):
            return True
        measure = measure_at(self._text, at + 1)
        return self._plain[at : at + 1] in ("一", "1") and measure not in ("", *_NOT_PER)

    def _ends_in_next_word(self, start: int, end: int) -> bool:
        """Whether the expression's end belongs rather to the token or word that follows."""
        if any(at in self._edges for at in range(start + 1, end)):
            return True
        last = self._plain[end - 2 : end]
        loose = last[-1:] not in NUMERALS or (last[-1:] == "一" and last[0] not in "十第之")
        return loose and last != "点半" and bool(self._word(end - 1))

    def _word(self, start: int) -> str:
        """The longest ordinary word here. One that spans tokens must take them whole."""
        if start + 1 == len(self._text):
            return ""
        for word in lexicon().words_at(self._text, start):
            end = start + len(word)
            if {start, end} <= self._edges or self._edges.isdisjoint(range(start + 1, end)):
                return word
        return ""

    def _end_of_word(self, start: int, numeral_end: int) -> int | None:
        """Where to go on, if an ordinary word here outweighs the numeral that ends as given."""
        word = self._word(start)
        end = start + len(word)
        if not word:
            return None
        if numeral_end > start:
            if word in IDIOMS:
                unit = measure_at(self._text, numeral_end)
                counted = numeral_end < end < numeral_end + len(unit)  # 十分钟
                return None if counted or end < numeral_end else end
            return end if end > numeral_end else None
        # 高三 is a word, but in 高三十米 its digit begins a number; not so in 周三十点.
        cut = (
            end not in self._edges
            and word[-1] in NUMERALS[1:10]
            and self._plain[end] in "十百千万亿"
        )
        return end - 1 if cut and not word[:-1].endswith(_WEEKDAYS) else end

    def _end_of_malformed(self, start: int) -> int:
        """No part of a malformed numeral is translated, as that would give a wrong number."""
        found = _MALFORMED.match(self._plain, start) if self._plain[start] not in "点.,分" else None
        end = found.end() if found else start + 1
        return next((at for at in range(start + 1, end) if at in self._edges), end)
