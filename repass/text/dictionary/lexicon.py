"""A dictionary in memory: the longest headword at a place, and its senses."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log

from repass.text.dictionary.glosses import read_senses
from repass.text.headwords import Headwords

# The commonest words, where CC-CEDICT's order of senses is no guide to their use.
_COMMONEST = {
    "的 地 得 了 着 著 过 過 之 所 把 们 們 吗 嗎 呢 吧 啊 呀 啦 嘛 个 個 一下": "",
    "就 才": "/then/just", "被": "get/by/be", "会 會": "will/can/", "不会 不會": "will not/cannot",
    "在": "in/at/on/", "是": "is/are/was/", "不 没 沒 不是": "not/no", "没有 沒有": "no/not",
    "别 別": "don't/other", "不想": "don't want", "很": "very/", "太": "too/very",
    "要": "want/will/must", "里 裡 中": "in/inside/", "上": "on/up/", "下": "under/down/",
    "到": "to/arrive/", "时 時 当 當": "when/time/as/", "一": "a/one/an", "给 給": "give/to/for",
    "和 与 與 跟": "and/with", "或": "or", "从 從": "from", "由 以": "by/with/from", "比": "than",
    "让 讓": "let/make", "像": "like/image", "等": "wait/and so on", "一直": "always/straight",
    "多少": "how many/how much", "起来 起來": "up/", "很多": "many/much", "都": "all/both/",
    "多": "many/more/much",
}  # fmt: skip
# Everyday words and expressions that CC-CEDICT lacks, or where its shortest gloss misleads.
_EXPRESSIONS = {
    "双十一 雙十一 双11 雙11": "Double 11", "双十二 雙十二 双12 雙12": "Double 12",
    "打对折 打對折": "50% off", "一个月 一個月": "a month/one month",
    "一小时 一小時": "an hour/one hour", "一晚": "a night/one night", "一平": "a square meter",
    "我的": "my/mine", "你的": "your/yours", "他的": "his", "她的": "her/hers",
    "我们的 我們的": "our/ours", "你们的 你們的": "your/yours", "他们的 他們的": "their/theirs",
    "想": "want/think/miss", "贵 貴": "expensive/your", "非": "not/wrong", "切": "cut",
    "带 帶": "bring/take/belt", "拿": "take/hold", "只有": "only/only have",
    "密码 密碼": "password/code", "牛奶": "milk", "有无 有無": "whether there is",
}  # fmt: skip
FUNCTION_WORDS, _OWN_ENTRIES = (
    {word: senses.split("/") for words, senses in table.items() for word in words.split()}
    for table in (_COMMONEST, _COMMONEST | _EXPRESSIONS)
)
_STOP_WORDS = frozenset({
    "a", "an", "the", "to", "of", "in", "on", "at", "by", "for", "with", "from", "as", "or", "and",
    "be", "is", "one", "s", "not", "up", "out",
})  # fmt: skip
# What each adds to the cost of a gloss, beside the log of its place.
_EXTRA_WORD, _OTHER_READING, _RARE = 2.0, 2.0, 1.0


class Glossary:
    """Headwords with their translations, best first, which are used as they are."""

    general = False  # whether it covers the whole language, units and classifiers too

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self._entries = entries
        self.headwords = Headwords(entries)  # their Latin letters are lower case

    def __contains__(self, word: str) -> bool:
        return word in self._entries

    def senses(self, word: str) -> Sequence[str]:
        return self._entries[word]

    def is_verb(self, word: str) -> bool:
        return False


class Cedict(Glossary):
    """Its entries are "reading] /definitions", and are cleaned only when they are looked up."""

    general = True

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        expressions = _OWN_ENTRIES.keys() - FUNCTION_WORDS.keys()
        super().__init__({**dict.fromkeys(expressions, ("",)), **entries})

    def is_verb(self, word: str) -> bool:
        """Whether most of the word's definitions are those of a verb."""
        definitions = [d for entry in self._entries.get(word, ()) for d in entry.split("/")[1:]]
        return 2 * sum(d.startswith("to ") for d in definitions) >= max(len(definitions), 1)

    def senses(self, word: str) -> Sequence[str]:
        if word in _OWN_ENTRIES:
            return _OWN_ENTRIES[word]
        costs = self._costs(word, follow=2)
        if len(word) == 1 and len(costs) > 1:
            votes = self._votes(word)
            for gloss in costs:
                support = min((votes[part] for part in gloss.lower().split()), default=0)
                costs[gloss] -= log(1 + support)
        surnames = re.findall(r"\bsurname ([A-Z]\w+)", " ".join(self._entries[word]))
        return sorted(costs, key=costs.__getitem__) or surnames[:1]

    def _costs(self, word: str, follow: int) -> dict[str, float]:
        """Early, short and current glosses cost least: a long one explains the word."""
        readings = []
        for entry in self._entries.get(word, ()):
            reading, _, definitions = entry.partition("] /")
            senses = read_senses(definitions)
            # The file sorts readings by spelling. The usual one tends to have the most senses.
            readings.append((reading[:1].isupper(), -len(senses.glosses), senses))
        readings.sort(key=lambda row: row[:2])
        costs: dict[str, float] = {}
        for n, (*_, senses) in enumerate(readings):
            for gloss, rare in senses.glosses.items():
                cost = log(1 + len(costs)) + _EXTRA_WORD * gloss.count(" ") + _RARE * rare
                costs.setdefault(gloss, cost + _OTHER_READING * (n > 0))
        others = (other for *_, senses in readings for other in senses.see if follow)
        return costs or next(filter(None, (self._costs(w, follow - 1) for w in others)), {})

    def _votes(self, character: str) -> Counter[str]:
        """A character's usual sense is the one that recurs in the words made with it."""
        definitions = " ".join(self._compounds.get(character, ()))
        votes = Counter(re.findall("[a-z]+", definitions))
        return Counter({word: count for word, count in votes.items() if word not in _STOP_WORDS})

    @cached_property
    def _compounds(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word, entries in self._entries.items():
            for character in word if len(word) == 2 else ():
                found.setdefault(character, []).append(entries[0].partition("] /")[2])
        return found
