"""Contexts in which a well-formed numeral may mean something else, and so stays as it is.

Each rule is a pattern over `before«numeral=English»after`, with the numeral in its plain
spelling, and with no spaces except between Latin words.
"""

import re

from repass.data.masking import WORD
from repass.text.measure_words import CLASSIFIERS, UNITS
from repass.text.numbers.cardinals import plain
from repass.text.numbers.words import NUMERALS

_WINDOW = 24  # characters of context on each side
_SPACE = re.compile(r"(?<![a-z]) +| +(?![a-z])|[«=»]")

_DIGIT = f"[0-9{NUMERALS}]"
_ANY = "«[^»]*»"
_TIME = r"«[^»]*:\d\d»"  # one with am or pm is certain
_CLASSIFIER = f"[{''.join(sorted(CLASSIFIERS))}]"
# These also begin the words that follow a time, as in 五点天亮.
_EVERYDAY = ("人", "天", "日", "周", "星期", "次", "分")
_UNIT = (
    "|".join(unit for unit in UNITS if unit not in _EVERYDAY)
    + "|[块塊%‰℃°]|(?:yuan|rmb|dollar|euro|yen|pound|cent|percent|per cent|point|degree|time"
    "|(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))|mile|inche?|ton|k[mg]|[cm]m)s?\\b"
)
_QUANTITY = (
    "(?:[价價]格?|[汇匯利]率|身高|体重|體重|[长長高宽寬厚]度|指数|指數|分之|[涨漲跌]了?|[$¥￥€£]"
    r"|\b(?:price|cost|rate|height|weigh|rose|fell|pa(?:y|id))s?)"
    r"(?:是|为|為|[达達]到?|有| (?:is|was|of|by))?"
)
_TIME_BEFORE = re.compile(
    r"(?:^|[天早晚午晨里裡到从從在等]|大概|\b(?:at|by|before|after|till|until|from|around|since))«"
)
_TIME_AFTER = re.compile(
    r"»(?:[以之]?[前后後]|[到见見来來去]|的[时時]候|[开開][始会會]|出[发發]|[上下][班课課]"
    r"|(?:[ap]\.?m|o'clock|now|today|tomorrow|tonight)\b)"
)
_TIME_OR_POINTS = re.compile("«(?:[两三23]点|[^=]+点[一二三四五六七八九1-9]分)=[^»]*\\d»")

_RULES = [
    # A price, a measure or a list of points has the shape of a time: 十点二十五元, 五点要求.
    f"{_TIME}(?:{_UNIT}|[钟鐘])",
    f"{_QUANTITY}{_TIME}",
    r"(?:[这這那]|以[上下]|上述|下列|如下|\b(?:following|these|those))«[^=]+点=[^»]*»",
    "点=[^»]*»(?:建[议議]|意[见見]|要求|原因|理由|看法|希望|[积積]分|体会|體會|[档檔式])",
    f"点一=[^»]*»(?!个百分点){_CLASSIFIER}",  # 十点一个人
    # A part of a longer numeral would give a wrong number: 一点七十五, 一米二, 七到八折.
    f"{_DIGIT}点«[^点]*=|百分«",
    f"»(?:点{_DIGIT}|[米块毛][二三四五六七八九]|折)",
    f"{_DIGIT}«[二两]=|{WORD}«[十百千万亿]",  # also {0}百万
    # After a price, 一 is "per". It may also end the number: 一百一斤, 卖二十一斤, 一千三个月.
    f"{_DIGIT}[多来]?«一=",
    "«一百=[^»]*»一(?:公?斤|公分|厘米|平)|[百千万]=[^»]*»一(?:米|公里)",
    f"[卖賣价價费費租钱錢收]«[二三四五六七八九]?十一=[^»]*»(?![元块塊])(?:{_CLASSIFIER}|{_UNIT})",
    f"[百千万][二三四五六七八九]=[^»]*»(?:{_CLASSIFIER}|[天晚次人年]|小[时時])",
    # 约 is also "to arrange to meet", and 近 before a period "the past".
    "[我你他她们們想要就再先已没沒不]«约|«约[^»]*»(?:[见見]|[个個位](?:朋友|同[学學事]|客))",
    "«近[^»]*»(?:[天日年周]|[个個](?:月|星期))",
    # Discounts: 七八折 is 78% of the price, or 70% to 80%; 三折页 is a leaflet.
    "(?:三四|四五|五六|六七|七八|八九)折=",
    "折=[^»]*»[页頁叠疊伞傘线線扇]",
    # Years and dates: 三七年 in which century, 2000年前, the lunar calendar, 3月5号线.
    "«三[^十=]年=|00年=[^»]*»(?:[以之]?前|的?[历歷]史|之久)",
    "[农農阴陰旧舊][历曆]«[^=]*月|月[^=]*号=[^»]*»[线線楼樓]",
    # Names and figures of speech.
    "«十[一二三四五]五=[^»]*»(?:[规規计計][划劃]|期[间間]|[时時]期)",
    "«十一=[^»]*»(?:假|[长長]假|期[间間]|[黄黃]金|国庆|國慶|放假)",
    r"(?:[个個真太]|\ban?|\bsuch)«二百五=",
    "[我你他她们們这這那]«八成=|«八成=[^»]*»[是会會不没沒要又]",
    "(?:周|星期|[礼禮]拜)«[一二三四五六]{2,}=",
]
_AMBIGUOUS = re.compile("|".join(_RULES))


def is_ambiguous(line: str, start: int, end: int, english: str) -> bool:
    """Whether the numeral at this place of the line may not mean `english`."""
    before, numeral, after = (
        _SPACE.sub("", plain(text).lower())
        for text in (line[max(0, start - _WINDOW) : start], line[start:end], line[end:][:_WINDOW])
    )
    context = f"{before}«{numeral}={english}»{after}"
    if _TIME_OR_POINTS.search(context) and not _is_time(context):
        return True
    return _AMBIGUOUS.search(context) is not None


def _is_time(context: str) -> bool:
    """三点 is also "three points", and 九点五分 a score, unless alone or by a word of time."""
    if context.startswith("«") and re.search(r"».*\w", context):
        return _TIME_AFTER.search(context) is not None
    return bool(_TIME_BEFORE.search(context) or _TIME_AFTER.search(context))
