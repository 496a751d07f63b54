"""Whether a text is a translation at all, and nothing but one.

The evidence is its length, words and language, beside those of the source and the other systems.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median, median_high

from repass.checks.identify import is_other_language
from repass.data.language import SENTENCE_MARKS, pattern, plain_words, text_length
from repass.data.protected import split_protected

_SLACK = 12  # characters added to both sides of a ratio of lengths, for the sake of short lines
_PIECES = (  # "u. a." ends no sentence
    rf"\s*\n\s*|(?<=[:{SENTENCE_MARKS}][\"”“»)*]*)(?<!\b\w\w?\.)\s+|(?<=[：。！？])(?![”」）])"
)
_ENDED = rf"[{SENTENCE_MARKS}][\W_]*$"
_RUN = re.compile(r"(\S.{0,9}?)\1{9,}", re.IGNORECASE)
_CODE = re.compile(r"[a-zA-Z][_(=/\\.][a-zA-Z_'\"]")
_CHAT_MARKUP = re.compile(
    r"```|</?(?:think|thinking|reasoning)>|<\|\w+\|>|\[/?INST\]"
    r"|<(?:/s|eos|pad|(?:start|end)_of_turn)>"
)
_ABOUT_TRANSLATING = re.compile(
    r"translat|übersetz|tradu[cçzi]|vertal|översätt|překlad|přelož|tłumacz|перев[оеё]д|переклад"
    r"|翻[译譯訳]|[译譯訳]文|번역|ترجم|अनुवाद|คำแปล|การแปล",
    re.IGNORECASE,
)
_NOTE = re.compile(r"(?i)\W*(?:note|hinweis|anmerkung|nota|poznámka|примечание|注)\s?[:：]")
_LABEL = re.compile(  # a prompt's label that the model repeats
    r"\W*(?:output|target|english|german|deutsch|french|français|spanish|español|italiano?|dutch"
    r"|portuguese|português|czech|polish|russian|ukrainian|turkish|arabic|hindi|thai|chinese|中文"
    r"|japanese|日本語|korean)\W{0,3}[:：]",
    re.IGNORECASE,
)
_GREETING = re.compile(  # a chat model's first sentence
    r"(?i)\W*(?:sure(?: thing)?|certainly|of course|absolutely|no problem|gerne?|natürlich"
    r"|bien sûr|claro|por supuesto|certo|jistě|конечно|当然(?:可以)?|好的|もちろん(?:です)?)\W*"
)
_FAREWELL = re.compile(  # and its last
    r"(?i)\W*(?:please )?(?:let me know|feel free to|(?:I )?hope (?:this|that) helps"
    r"|is there anything else|would you like me to|ich hoffe, das hilft|希望.{0,8}帮助)"
)
_INTERJECTION = re.compile(r"\W*\w{1,9}(?: \w{1,9})? ?[,.!，。！、]")
_APOLOGY = (
    r"sorry|apolog|unfortunately|afraid|leider|\bleid\b|entschuldig|désolé|lo siento|dispiace"
    r"|desculp|omlouv|bohužel|извини|сожалени|抱歉|对不起|對不起|申し訳|すみません|죄송"
    r"|عذرً?ا|آسف|أعتذر|क्षमा|माफ़?|खेद|ขออภัย|ขอโทษ"
)
_UNABLE = (
    r"\bI(?: can(?:no|['’])t| won['’]t|(?: am|['’]m) (?:unable|not able))|\bich\b.{0,40}\bnicht"
    r"|ne peux pas|no puedo|non posso|não posso|nemohu|nemůžu|не могу"
    r"|无法|無法|不能|できません|수 없|لا يمكنني|لا أستطيع|नहीं (?:कर )?सकत|ไม่สามารถ"
    r"|\bI don['’]t feel comfortable"
)
_TASK = (
    r"help|assist|request|provide|fulfil|comply|transl|helfen|anfrage|übersetz|aider|demande|tradu"
    r"|ayud|aiut|ajud|pomo[cz]|přelož|помочь|запрос|перев|帮|幫|协助|请求|翻[译譯訳]"
    r"|手伝|対応|도와|번역|مساعد|الطلب|ترجم|मदद|सहायता|अनुरोध|अनुवाद|ช่วย|คำขอ|แปล"
)
_REFUSAL = re.compile(
    rf"(?=.{{0,40}}(?:{_APOLOGY})|\W*(?:{_UNABLE}))(?=.{{0,80}}(?:{_UNABLE})).{{0,120}}(?:{_TASK})"
    r"|\W*as an? (?:AI|language model)",
    re.IGNORECASE | re.DOTALL,
)
_REGRET = re.compile(rf"{_APOLOGY}|{_UNABLE}|\bAI\b", re.IGNORECASE)


class Text:
    """What the checks read of one text."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        parts = enumerate(split_protected(self.text))
        self.prose = " ".join(own for at, own in parts if at % 2 == 0 or own[1:].isdecimal())  # $5
        self.words = plain_words(self.prose)
        self.stems = frozenset(word[:4] for word in self.words)
        self.length = text_length(self.text) + _SLACK

    def likeness(self, other: "Text") -> float:
        return 2 * len(self.stems & other.stems) / (len(self.stems) + len(other.stems) or 1)

    @cached_property
    def pieces(self) -> list[str]:
        """Its lines and sentences, and what a colon introduces."""
        return [piece for piece in pattern(_PIECES).split(self.text) if piece.strip()]

    @cached_property
    def repeats(self) -> float:
        """The share of its runs of four words that came before, or of its characters in one run."""
        grams = list(zip(*(self.words[at:] for at in range(4)), strict=False))
        run = max((len(found[0]) for found in _RUN.finditer(self.text)), default=0)
        return max((len(grams) - len(set(grams))) / (len(grams) + 4), run / (len(self.text) + 20))

    @cached_property
    def ended(self) -> bool:
        return pattern(_ENDED).search(self.text[-20:]) is not None

    @cached_property
    def remarks(self) -> bool:
        """Whether it speaks of translating, or has a note."""
        return bool(_ABOUT_TRANSLATING.search(self.text) or any(map(_NOTE.match, self.pieces)))

    @cached_property
    def refuses(self) -> bool:
        return _REFUSAL.match(self.text) is not None


def typical_likeness(texts: Sequence[Text]) -> float:
    """How much a segment's hypotheses have in common."""
    few = texts[:: len(texts) // 8 + 1]
    if len(few) < 3:
        return 0.0
    return median(median_high(a.likeness(b) for b in few if b is not a) for a in few)


def non_translation(
    own: Text, source: Text | None, others: Sequence[Text], language: str | None
) -> str | None:
    """The check that shows the text to be no translation. `others` are the other systems'."""
    written = [other for other in others if other.text]
    if not own.text or (not any(map(str.isalnum, own.text)) and source and source.words[2:]):
        return "empty" if source or 2 * len(written) >= len(others) > 0 else None
    if _is_refusal(own, source, written):
        return "refusal"
    if source and _is_copy(own, source, written, language):
        return "copy"
    if own.repeats > 0.3 + (source.repeats if source else _least_repeats(written)):
        return "loop"
    if language and _is_foreign(own, source, language):
        return "language"
    return None


def extent_failure(
    own: Text, source: Text | None, others: Sequence[Text], typical: float
) -> str | None:
    """The check that the text fails by saying more or less than the `others`, which are sound.

    `typical` is their `typical_likeness`.
    """
    expected = _expected_length(source, others)
    if _has_commentary(own, source, others, expected):
        return "commentary"
    if expected and _is_cut_off(own, source, others, expected):
        return "cut-off"
    if expected and own.length > (1.8 if len(others) > 2 else 2.2) * expected:
        return "overlong"
    # A short line may be an idiom. Its stems alone do not tell, as each Han character is one.
    agreed = own.stems and typical > 0.45 and median(len(other.stems) for other in others) >= 10
    agreed = agreed and median(other.length for other in others) >= 40 + _SLACK
    return "unrelated" if agreed and median_high(map(own.likeness, others)) < typical / 5 else None


def _least_repeats(others: Sequence[Text]) -> float:
    return min((other.repeats for other in others), default=0.2)


def _expected_length(source: Text | None, others: Sequence[Text]) -> float | None:
    """The median of the other systems' lengths that are near the source's, if enough agree."""
    lengths = [other.length for other in others]
    if source is None:
        agree = len(lengths) > 2 or (len(lengths) == 2 and max(lengths) < 1.5 * min(lengths))
        return median(lengths) if agree else None
    near = [length for length in lengths if 0.6 < length / source.length < 2.4]
    return median([*near, source.length] if len(near) < 3 else near)


def _is_refusal(own: Text, source: Text | None, others: Sequence[Text]) -> bool:
    """Whether it reads like a refusal, while the source and the other systems do not."""
    if not own.refuses or (source and _REGRET.search(source.text)):
        return False
    rest = [other for other in others if not other.refuses]
    return len(rest) * 3 > len(others) and not any(_REGRET.search(other.text) for other in rest)


def _is_copy(own: Text, source: Text, others: Sequence[Text], language: str | None) -> bool:
    """Names, code and lines that are in the right language already may be copied."""
    if own.likeness(source) < 0.9 or len(set(own.words) - set(source.words)) > len(own.words) / 10:
        return False
    translated = [o for o in others if o.likeness(source) < 0.5 and o.stems - source.stems]
    if 2 * len(translated) > len(others) and len(_ordinary_words(source.prose)) > 0:
        return len(source.words) > 1
    return language is not None and _is_foreign(own, None, language)


def _is_foreign(own: Text, source: Text | None, language: str) -> bool:
    """Judged without the names that it shares with the source."""
    names = {word for word in source.prose.split() if not word.islower()} if source else ()
    words = [word for word in own.prose.split() if word not in names and not _CODE.search(word)]
    return text_length(" ".join(_ordinary_words(" ".join(words)))) >= 12 and is_other_language(
        " ".join(words), language
    )


def _ordinary_words(text: str) -> list[str]:
    """Those with no capital, and no sign of code."""
    words = (word for word in text.split() if not _CODE.search(word))
    return [word for word in words if word[:1].isalpha() and word == word.lower()]


def _is_cut_off(own: Text, source: Text | None, others: Sequence[Text], expected: float) -> bool:
    """Far too short; or rather short, with no final mark where the rest have one."""
    ended = [each.ended for each in (source, *others) if each]
    open_end = not own.ended and 2 * sum(ended) > len(ended) and (not source or source.ended)
    return own.length < (0.75 if open_end else 0.55 if others else 0.45) * expected


def _has_commentary(
    own: Text, source: Text | None, others: Sequence[Text], expected: float | None
) -> bool:
    """Whether it has a chat model's markup or label, or an extra first or last sentence."""
    models = [source] if source else others
    if _CHAT_MARKUP.search(own.text):
        return not models or not all(_CHAT_MARKUP.search(each.text) for each in models)
    if source and _LABEL.match(own.text) and not re.search("[:：]", source.text):
        return True
    if source and _repeats_source(own, source):
        return True
    if len(own.pieces) <= min((len(each.pieces) for each in models), default=1):
        return False
    edges = (piece for piece in (*own.pieces[:2], *own.pieces[-2:]) if len(piece) < 200)
    remarks = any(map(_ABOUT_TRANSLATING.search, edges)) or any(map(_NOTE.match, own.pieces[1:]))
    if (
        remarks
        and not (source and source.remarks)
        and not (others and all(o.remarks for o in others))
    ):
        return True
    if not (others and expected):
        return False
    if source and _has_pleasantry(own, source, others):
        return True
    counts = Counter(stem for other in others for stem in other.stems)
    known = {stem for stem in counts if counts[stem] * 4 > len(others)}
    known |= source.stems if source else set()
    for pieces in (own.pieces, own.pieces[::-1]):
        added = 0
        for piece in map(Text, pieces[:-1]):
            if len(piece.stems & known) * 4 > len(piece.stems):
                break
            added += piece.length - _SLACK
        if added >= _SLACK and own.length - added / 2 > expected:
            return True
    return False


def _has_pleasantry(own: Text, source: Text, others: Sequence[Text]) -> bool:
    """Whether it has a chat model's stock sentence. Several systems may share one, so it is enough
    that one other says the rest without it."""
    first, last = own.pieces[0], own.pieces[-1]
    called_for = _GREETING.match(source.text) or _INTERJECTION.match(source.text)
    stock = [first] if _GREETING.fullmatch(first) and not called_for else []
    stock += [last] if _FAREWELL.match(last) else []
    return any(
        len(piece.stems & (other.stems | source.stems)) * 2 < len(piece.stems)
        and other.length < own.length - piece.length / 2 + _SLACK
        for piece in map(Text, stock)
        for other in others
    )


def _repeats_source(own: Text, source: Text) -> bool:
    """Whether it has a whole sentence of source beside the translation. A title may stand so."""
    sentence = source.ended and len(_ordinary_words(source.prose)) > 1
    return sentence and source.text in own.text and own.length > 1.4 * source.length
