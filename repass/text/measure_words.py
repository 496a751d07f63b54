"""The Chinese units and classifiers that follow a number."""

_UNITS = {
    "year": "年 周年", "month": "个月 個月", "week": "周 週 星期 个星期 個星期 个礼拜",
    "day": "天 日", "hour": "小时 小時 个小时 個小時 个钟头", "minute": "分钟 分鐘",
    "second": "秒 秒钟 秒鐘", "century": "世纪 世紀 个世纪 個世紀", "year old": "岁 歲 周岁",
    "time": "次 倍 遍", "point": "分", "percentage point": "个百分点 個百分點", "degree": "度",
    "yuan": "元 圆 圓 块钱 塊錢", "dollar": "美元 美金", "euro": "欧元 歐元", "yen": "日元 円",
    "pound": "英镑 英鎊 磅", "Hong Kong dollar": "港元 港币", "meter": "米 公尺",
    "kilometer": "公里 千米", "centimeter": "厘米 公分", "millimeter": "毫米", "mile": "英里",
    "foot": "英尺", "inch": "英寸", "hectare": "公顷 公頃", "mu": "亩 畝",
    "square meter": "平方米 平米", "square kilometer": "平方公里", "cubic meter": "立方米",
    "gram": "克", "kilogram": "公斤 千克", "ton": "吨 噸", "jin": "斤", "liter": "升 公升",
    "milliliter": "毫升", "watt": "瓦", "kilowatt": "千瓦", "person": "人 个人 個人",
    "page": "页 頁",
}  # fmt: skip
UNITS = {word: english for english, words in _UNITS.items() for word in words.split()}

# Classifiers that English leaves unsaid. Those that are mostly nouns (面, 手, 会) are left out:
# after a digit they tend to make an ordinary word.
CLASSIFIERS = frozenset(
    "个個位名只隻条條张張本件家辆輛台臺座棵株颗顆粒匹头頭艘架支枝根把间間所栋棟幢封篇"
    "首幅枚部场場项項门門盏盞朵尊册冊份顶頂扇"
)
# Counted things that English does say: cups, floors, kinds.
_COUNTED = frozenset(
    "杯瓶碗罐箱包袋盒桶层層楼樓号號种種类類组組双雙对對套块塊片句章节節集期届屆级級班排"
    "步圈趟轮輪批群户戶票站毛两里尺寸兆"
)
_MEASURES = UNITS.keys() | CLASSIFIERS | _COUNTED | {"人次", "年级", "年級", "摄氏度", "人民币"}
_LONGEST = max(map(len, _MEASURES))


def measure_at(text: str, start: int) -> str:
    """The longest unit or classifier that starts there; empty if there is none."""
    for end in range(min(len(text), start + _LONGEST), start, -1):
        if text[start:end] in _MEASURES:
            return text[start:end]
    return ""
