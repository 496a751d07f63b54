"""Ordinary words that hold a numeral character, and must not be read as numbers."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from repass.text.headwords import Headwords
from repass.text.measure_words import CLASSIFIERS, UNITS, measure_at

NUMERALS = "零一二三四五六七八九十百千万亿两幺廿卅卌"

# Well-formed numerals, with or without a measure word, whose usual sense is not their value.
# Most idioms need no entry: 万一, 一五一十 and 三七二十一 are not numerals at all.
IDIOMS = frozenset({
    "一点", "一点儿", "一点点", "一点一点", "一时", "一度", "一分", "十分", "十二万分", "三两",
    "两两", "四周", "三三两两", "七七八八", "零零", "零零碎碎", "一一", "二二三三", "两下",
    "八九不离十", "十之八九", "三五成群", "一时半会", "一时半刻", "万一", "万万", "十万八千里",
    "第一时间", "十一月", "十二月",
    "第三者", "第六感", "第三方", "第一手", "第一流", "第一线", "第二春", "第二性", "第一把手",
    "双十一", "双十二", "雙十一", "雙十二", "大年三十", "年三十", "大三十", "一点半点",
    "三天两头", "三分钟热度", "三百六十行", "十万个为什么", "八百里加急", "一亩三分地", "五十肩",
    "三次元", "三元音", "三部曲", "四部曲", "三头肌", "四头肌", "四分卫", "四分位", "两节棍",
    "三分熟", "五分熟", "七分熟", "三分球", "七分裤", "九分裤", "三杯鸡", "九层塔", "九天玄女",
    "一次又一次", "一遍又一遍", "一日不如一日", "一天一个样", "脚踏两条船", "脚踩两只船",
    "千儿八百", "百儿八十", "万儿八千", "人五人六", "二十郎当", "三十年河东", "三十年河西",
})  # fmt: skip

_RELEVANT = re.compile(f"[{NUMERALS}伍陆拾肆参负第数几上近约差多余来成半折分点时年整]")
_COUNT = re.compile(f"([第数几{NUMERALS}]+[多余来]?)(.*)")
_PAIRED = re.compile(f"(?:[{NUMERALS}][^{NUMERALS}点年月天时分]){{2}}")  # as 三番五次


class Lexicon:
    """The words of jieba's dictionary that could be mistaken for a part of a numeral."""

    def __init__(self) -> None:
        spec = find_spec("jieba")  # importing it, and building its trie, would take seconds
        assert spec and spec.origin
        rows = Path(spec.origin).with_name("dict.txt").read_text("utf-8").split("\n")
        entries = (row.split() for row in rows if _RELEVANT.search(row))
        self._tags = {entry[0]: entry[-1] for entry in entries if len(entry[0]) > 1}
        self._tags |= dict.fromkeys(IDIOMS, "i")
        self._headwords = Headwords(self._tags)

    def words_at(self, text: str, start: int) -> list[str]:
        """The ordinary words that start there, longest first."""
        return [word for word in self._headwords.at(text, start) if not self._counts(word)]

    def _counts(self, word: str) -> bool:
        """Whether the entry is only a count of something, as thousands of jieba's are."""
        if word in IDIOMS or _PAIRED.fullmatch(word):
            return False
        found = _COUNT.fullmatch(word)
        measured = found is not None and measure_at(found[2], 0) == found[2]
        if self._tags[word] in ("m", "mq"):
            # jieba also tags 一起, 一些 and their like as numerals, and 多数 and 半夜.
            if not found or found[1] in ("数", "几"):
                return bool(re.search(f"[{NUMERALS}]", word))
            return measured or found[1] != "一" or found[2][0] in "点成"
        if found and found[1][0] == "第" and len(found[2]) == 1:  # 第三课
            return True
        if found and found[1] == "两" and len(word) == 3 and word[1] in CLASSIFIERS:  # 两封信
            return True
        if not found or not measured:
            return False
        return found[2] in UNITS or len(found[1]) > 1


@cache
def lexicon() -> Lexicon:
    return Lexicon()
