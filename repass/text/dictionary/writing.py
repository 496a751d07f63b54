"""Writing glosses and English marks into a line, in the case and tokenisation of the text."""

import re

import regex

from repass.data.form import escape, unescape
from repass.data.language import HAN, HANGUL, KANA
from repass.data.masking import CLOSE, OPEN
from repass.text.style import Style

_MARKS = {
    "，": ",", "、": ",", "。": ".", "｡": ".", "？": "?", "！": "!", "：": ":", "；": ";",
    "（": "(", "）": ")", "【": "(", "】": ")", "〔": "(", "〕": ")",
    **dict.fromkeys("《》〈〉「」『』", '"'),
}  # fmt: skip
_OPENING = "（【〔《〈「『"
MARK = re.compile(f" ?([{''.join(_MARKS)}]) ?")
_EAST_ASIAN = regex.compile(f"[{HAN}{KANA}{HANGUL}]")
_SENTENCE_START = re.compile(r"^\W*$|[.?!。？！][\W]*$")
_ENDS_WORD = re.compile(r"[\w,;:.?!)%]")
_STARTS_WORD = re.compile(rf"^({CLOSE}*+)(?={OPEN}*+(?:[^\W_]|\())")


def _fit(gloss: str, style: Style) -> str:
    if style.tokenized and not gloss.replace(" ", "").isalnum():
        gloss = re.sub(r'([,;?!()"])(?!\d)', r" \1 ", unescape(gloss).replace("’", "'"))
        clitic = r"(?<=\w)(n't|'\w)" if style.convention == "penn" else r"(?<=\w)('\w)"
        gloss = " ".join(re.sub(clitic, r" \1", gloss).split())
    return escape(style.cased(gloss)) if style.escaped else style.cased(gloss)


def join_pieces(pieces: list[tuple[str, bool]], style: Style) -> str:
    """The line from its pieces, each marked true if it is a gloss."""
    line, spaced = "", False
    sentence = style.case == "mixed" and any(
        not new and re.search("[A-Za-z.?!。？！]", text) for text, new in pieces
    )
    for text, new in pieces:
        if new and text:
            text = _fit(text, style)
            if sentence and text.split()[0].islower() and _SENTENCE_START.search(line[-40:]):
                text = text[0].upper() + text[1:]
            head = line.rstrip(OPEN)  # the space goes outside a pair of tags
            space = " " if _ENDS_WORD.match(head.rstrip(CLOSE)[-1:]) else ""
            line = head + space + line[len(head) :] + text
            spaced = True
        elif new:
            spaced = True
        elif text:
            if spaced and (not line or line[-1] == " "):  # a word was dropped
                text = text.lstrip(" ")
                if not style.tokenized and re.match("[.,?!;:)]", text):
                    line = line.rstrip(" ")
            elif spaced:
                text = _STARTS_WORD.sub(r"\1 ", text)
            line, spaced = line + text, False
    return _english_marks(line.rstrip(" ") if spaced else line, style)


def _english_marks(line: str, style: Style) -> str:
    """Chinese marks as English ones, except those that belong to text still in its script."""

    def replace(found: re.Match[str]) -> str:
        opening = found[1] in _OPENING
        before, after = line[found.start() - 1 : found.start()], line[found.end() :][:1]
        if _EAST_ASIAN.match(after if opening else before):
            return found[0]
        if before.isdigit() and after.isdigit() and found[0] in "，：":
            return _MARKS[found[1]]
        mark = escape(_MARKS[found[1]]) if style.escaped else _MARKS[found[1]]
        lead = before not in (*_MARKS, " ") and before != "" and (style.tokenized or opening)
        closed = after in (*_MARKS, *"”’).,?!") and after not in _OPENING
        trail = after != "" and (style.tokenized or not (opening or closed))
        return " " * lead + mark + " " * trail

    return MARK.sub(replace, line).replace("……", "...")
