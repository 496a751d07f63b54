"""The words of each language that rules look for. `Language.word_lists` has a language's own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class WordLists:
    # For line breaks.
    lead_in: Collection[str] = ()  # they belong to the next word
    start_phrase: Collection[str] = ()
    weak_starts: Collection[str] = ()  # they begin a phrase that is close to the one before
    modifiers: str = "[a-z]{1,3}"  # a pattern for words that tend to lead into the next
    units: Collection[str] = ()  # they belong to the number before
    # For comparing words.
    in_full: Mapping[str, str] = field(default_factory=dict)  # contractions, with no spaces
    # Patterns for what a chat model writes beside, or in place of, a translation.
    translating: str = ""
    note: str = ""
    apology: str = ""
    unable: str = ""
    task: str = ""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _chat(translating: str, note: str, apology: str, unable: str, task: str) -> WordLists:
    return WordLists(translating=translating, note=note, apology=apology, unable=unable, task=task)


NO_LISTS = WordLists()
WORD_LISTS = {
    "en": WordLists(
        lead_in=_words(
            "a an the this these those my your his its our their i we he she they we're i'm we've "
            "very not each every"
        ),
        start_phrase=_words(
            "and but or because which that who when where while if as although than of to in on at "
            "by for from with into about through during between without before after including so"
        ),
        weak_starts=_words("of is are was were has have had will would may can could"),
        modifiers=r"[a-z]{1,3}|first|next|last|\w+(?:ive|al|ic|ous|ant|ful|ble|ly|'s)",
        units=_words("percent hundred thousand million billion dollars cents"),
        in_full={
            "can't": "cannot", "won't": "willnot", "n't": "not", "'re": "are", "'ll": "will",
            "'ve": "have", "'m": "am", "'s": "is", "gonna": "goingto", "wanna": "wantto",
            "&": "and",
        },
        translating="translat",
        note="note",
        apology="sorry|apolog|unfortunately|afraid",
        unable=r"\bI(?: can(?:no|['’])t| won['’]t|(?: am|['’]m) (?:unable|not able))",
        task="help|assist|request|provide|fulfil|comply|transl",
    ),
    "ar": _chat("ترجم", "", "", "", ""),
    "cs": _chat("překlad|přelož", "poznámka", "omlouv|bohužel", "nemohu|nemůžu", "pomo[cz]|přelož"),
    "de": _chat(
        "übersetz", "hinweis|anmerkung", r"leider|\bleid\b|entschuldig", r"\bich\b.{0,40}\bnicht",
        "helfen|anfrage|übersetz",
    ),
    "es": _chat("traduc", "nota", "lo siento", "no puedo", "ayud|tradu"),
    "fr": _chat("tradu[ci]", "note", "désolé", "ne peux pas", "aider|demande|tradu"),
    "hi": _chat("अनुवाद", "", "", "", ""),
    "it": _chat("tradu[cz]", "nota", "dispiace", "non posso", "aiut|tradu"),
    "ja": _chat("翻訳|訳文", "注", "申し訳|すみません", "できません", "翻訳|手伝|対応"),
    "ko": _chat("번역", "", "죄송", "수 없", "도와|번역"),
    "nl": _chat("vertal", "", "", "", ""),
    "pl": _chat("tłumacz", "", "", "", ""),
    "pt": _chat("tradu[çz]", "nota", "desculp", "não posso", "ajud|tradu"),
    "ru": _chat("перев[оеё]д", "примечание", "извини|сожалени", "не могу", "помочь|запрос|перев"),
    "sv": _chat("översätt", "", "", "", ""),
    "uk": _chat("переклад", "", "", "", ""),
    "zh": _chat(
        "翻[译譯]|[译譯]文", "注", "抱歉|[对對]不起", "[无無]法|不能", "[帮幫]|协助|请求|翻[译譯]"
    ),
}  # fmt: skip


def in_any_language(name: str) -> str:
    """One pattern of every language's, as a model may speak another than it was asked for."""
    return "|".join(filter(None, (getattr(own, name) for own in WORD_LISTS.values())))
