"""What punctuation, sentence splitting and segmenting leave whole.

That is protected spans, and also numbers and emoticons. The patterns are for the `regex` library.
"""

import regex

from repass.data.emoticons import EMOTICON
from repass.data.language import HAN, KANA
from repass.data.masking import CLOSE, OPEN, TOKEN, WORD, masks_of, with_matches
from repass.data.protected import Span, protected_spans

HAN_OR_KANA = HAN + KANA  # scripts in which each character is a unit
LETTER = rf"[^\W_{HAN_OR_KANA}]"  # or digit, or combining mark, of any other script

# Abbreviations that lead into a name, and those that may also end a sentence.
TITLES = r"(?i:mrs?|ms|dr|prof|st|mt|rev|sen|gov|capt|lt|sgt|messrs|vs|cf|e\.g|i\.e)\.|Gen\.|Rep\."
SHORTENED = (
    r"(?:[A-Za-z]\.){2,}+|(?i:ph\.d|etc|inc|ltd|corp|jr|sr|dept|approx|ave|blvd|et al)\.|Co\."
    r"|(?i:no|nos|fig|vol|pp?|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.(?= ?\d)"
)

# With any letters that touch it, as in v1.2 or 3.5mm. A hyphen after 3 or 3天 is no minus sign.
_NUMBER = (
    rf"(?:(?<![A-Za-z\d-])(?<!\d\w)[-−](?=\d)|(?<!\S)\.(?=\d)|(?<!{LETTER})[A-Za-z]*+)"
    r"(?:\d++(?:-\d+){2,}|\d++(?:[.:/．：]\d+|[,，]\d{3}(?!\d))*)"
    rf"{LETTER}*+[%％‰]?"
)
# The lookahead passes over most characters of a Chinese line at once.
_EMOTICON_OR_NUMBER = regex.compile(rf"(?![{HAN}，。 ])(?:{EMOTICON}|(?P<number>{_NUMBER}))")
_PLAIN = regex.compile(rf"(?:[{HAN}，。？！、,?!' ]++|[A-Za-z]++|\.(?!\S))*+")

EMOTICON_FILLER = "\ufffc"
TAG_FILLER = "\ufdd3"


def may_hold_spans(line: str) -> bool:
    """A quick test that clears most lines."""
    return _PLAIN.fullmatch(line) is None


def whole_spans(line: str) -> list[Span]:
    if not may_hold_spans(line):
        return []
    return with_matches(line, protected_spans(line), _EMOTICON_OR_NUMBER)


def fill_spans(line: str) -> str:
    """The line at the same length, with each span as a run of a filler that holds no marks.

    A pair of tags becomes a pair of brackets, `OPEN` and `CLOSE`. Any other tag is an emoticon.
    """
    if not (spans := whole_spans(line)):
        return line
    for (start, end, kind), mask in zip(spans, list(masks_of(line, spans)), strict=True):
        size = end - start
        if mask == OPEN:
            filler = OPEN.ljust(size, TAG_FILLER)
        elif mask == CLOSE:
            filler = CLOSE.rjust(size, TAG_FILLER)
        elif mask == TOKEN:
            filler = EMOTICON_FILLER * size
        else:
            filler = ("0" if kind == "number" else WORD) * size
        line = line[:start] + filler + line[end:]
    return line
