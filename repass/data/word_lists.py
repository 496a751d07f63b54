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


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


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
    ),
}  # fmt: skip
