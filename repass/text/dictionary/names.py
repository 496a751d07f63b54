"""Telling names that no dictionary lists, and spelling them in pinyin."""

import re
from functools import lru_cache

import regex

from repass.data.language import HAN
from repass.text.dictionary.lexicon import Glossary

# Common surnames. Those that are everyday words as well (高, 方, 白, 钱) would find more
# phrases than people, so they count only with a title.
_SURNAMES = (
    "欧阳|歐陽|司马|司馬|上官|诸葛|諸葛|司徒|慕容|[王李张張刘劉陈陳杨楊赵趙吴吳徐孙孫胡朱郭何林罗羅郑鄭梁"
    "宋唐许許韩韓冯馮邓鄧曹彭曾肖蕭萧董袁潘蒋蔣蔡杜叶葉程苏蘇魏吕呂丁沈姚卢盧姜崔谭譚陆陸汪范廖贾賈韦韋"
    "邹鄒孟熊秦邱尹薛段雷侯陶贺賀郝龚龔邵戴莫孔汤湯黄黃周]"
)
_TITLES = {
    "先生": "Mr.", "小姐": "Miss", "女士": "Ms.", "太太": "Mrs.", "夫人": "Mrs.", "医生": "Dr.",
    "醫生": "Dr.", "博士": "Dr.", "教授": "Professor", "老师": "Teacher", "老師": "Teacher",
}  # fmt: skip
_ANY_SURNAME = f"{_SURNAMES}|[高方白钱錢马馬金石江田夏毛任于余万萬钟鐘龙龍]"
_TITLED = regex.compile(f"((?:{_SURNAMES})[{HAN}]{{1,2}}|{_ANY_SURNAME})({'|'.join(_TITLES)})")
_PERSON = regex.compile(f"({_SURNAMES})([{HAN}]{{1,2}})")
_FAMILIAR = re.compile(f"([老小阿])({_SURNAMES})")
_NEVER_GIVEN = re.compile(
    "[的了是在不没沒也都就很吗嗎呢吧说說会會要我你他她们們这這那个個前后後里时時]"
)
# The characters with which foreign names are spelt by sound.
_FOREIGN = re.compile(
    "[阿埃艾爱安昂奥澳巴拜班邦保鲍贝本比彼宾波伯勃博布查茨达戴丹道德登迪蒂丁杜顿多厄恩尔法凡菲费芬"
    "佛弗夫福盖甘冈戈哥格葛根古圭哈海汉豪赫亨胡华霍基吉加贾杰金卡凯坎康考柯科克肯库夸奎拉莱赖兰朗劳"
    "勒雷蕾里利莉丽林琳隆卢鲁露伦罗洛马玛迈麦曼梅美门蒙米密摩莫默姆穆纳娜奈南内尼妮宁纽努诺欧帕潘"
    "佩彭皮珀普奇齐乔切琼丘瑞若萨塞赛桑瑟森沙莎珊舍什施史舒斯丝松苏索塔泰坦汤唐特提汀图托瓦万旺威韦"
    "维温文沃乌伍西希锡夏谢辛休逊雅亚娅扬耶伊依因英尤约泽扎詹兹佐爾馬瑪羅納諾薩亞維傑凱蘭麗倫魯]{2,8}"
)


def name_of(token: str, known: Glossary, *, titled: bool = False) -> str | None:
    """The pinyin of a whole token that looks like a name, and is not made of known words."""
    if titled and re.fullmatch(_ANY_SURNAME, token):
        return _proper(token)
    if titled and token in known:
        return None
    if found := _TITLED.fullmatch(token):
        surname = found[1]
        if len(surname) == 1 or surname not in known:
            return f"{_TITLES[found[2]]} {name_of(surname, known) or _proper(surname)}"
    if _FOREIGN.fullmatch(token) and not _is_compound(token, known):
        return _proper(token)
    found = _PERSON.fullmatch(token) or _FAMILIAR.fullmatch(token)
    if not found or _NEVER_GIVEN.search(found[2]) or (len(found[1]) == 1 and token[:2] in known):
        return None
    return f"{_proper(found[1])} {_proper(found[2])}"


def _is_compound(token: str, known: Glossary) -> bool:
    return any(token[:cut] in known and token[cut:] in known for cut in range(2, len(token) - 1))


def _proper(text: str) -> str:
    # These surnames are not read as the same characters are in words.
    return {"曾": "Zeng", "沈": "Shen"}.get(text) or romanize(text).capitalize()


@lru_cache(maxsize=1 << 14)
def romanize(text: str) -> str:
    """Toneless pinyin, as one word. A character with no known reading stays."""
    from pypinyin import lazy_pinyin  # slow to import

    return "".join(lazy_pinyin(text)).replace("v", "u")
