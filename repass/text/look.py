"""Fitting new words and marks into a line, in its case and tokenisation."""

import re
from typing import NamedTuple

from repass.data.form import Case, escape, has_escapes, unescape
from repass.text.han import HAN

_MARKS = {
    "，": ",", "、": ",", "。": ".", "｡": ".", "？": "?", "！": "!", "：": ":", "；": ";",
    "（": "(", "）": ")", "【": "(", "】": ")", "〔": "(", "〕": ")",
    **dict.fromkeys("《》〈〉「」『』", '"'),
}  # fmt: skip
_OPENING = "（【〔《〈「『"
MARK = re.compile(f" ?([{''.join(_MARKS)}]) ?")
_EAST_ASIAN = re.compile(f"[{HAN}\u3040-\u30ff\uac00-\ud7af]")
_SPLIT = re.compile(r" (?:[.,?!;:，。？！、]|n't|'(?:s|t|m|re|ve|ll|d))(?!\S)|&apos;|&quot;")
_ATTACHED = re.compile(r"\w[.,?!;:，。？！](?!\S)|[A-Za-z]'[a-z]")
_OWN_WORD = re.compile(f"(?<![{HAN}A-Za-z&])[A-Za-z]++(?![{HAN}])")
_SENTENCE_START = re.compile(r"^\W*$|[.?!。？！][\W]*$")


class Look(NamedTuple):
    case: Case
    tokenized: bool
    treebank: bool  # do n't, not don 't
    escaped: bool

    @classmethod
    def of(cls, line: str) -> "Look":
        """Judged from the one line, so that its neighbours in a batch change nothing."""
        tokenized = bool(_SPLIT.search(line))
        letters = "".join(_OWN_WORD.findall(line))
        case: Case = "mixed"
        if letters.isupper() and len(letters) > 5:
            case = "upper"
        # A line that opens in Chinese has had no chance to show a capital.
        elif (
            letters.islower() and (line[0].isascii() or tokenized or not _ATTACHED.search(line))
        ) or (not letters and tokenized):
            case = "lower"
        return cls(case, tokenized, " n't" in line, has_escapes(line))

    def cased(self, text: str) -> str:
        return (
            text if self.case == "mixed" else text.lower() if self.case == "lower" else text.upper()
        )

    def fit(self, gloss: str) -> str:
        if self.tokenized and not gloss.replace(" ", "").isalnum():
            gloss = re.sub(r'([,;?!()"])(?!\d)', r" \1 ", unescape(gloss).replace("’", "'"))
            clitic = r"(?<=\w)(n't|'\w)" if self.treebank else r"(?<=\w)('\w)"
            gloss = " ".join(re.sub(clitic, r" \1", gloss).split())
        return escape(self.cased(gloss)) if self.escaped else self.cased(gloss)

    def join(self, pieces: list[tuple[str, bool]]) -> str:
        """The line from its pieces, each marked true if it is a gloss."""
        line, spaced = "", False
        sentence = self.case == "mixed" and any(
            not new and re.search("[A-Za-z.?!。？！]", text) for text, new in pieces
        )
        for text, new in pieces:
            if new and text:
                text = self.fit(text)
                if sentence and text.split()[0].islower() and _SENTENCE_START.search(line[-40:]):
                    text = text[0].upper() + text[1:]
                line += " " * bool(re.search(r"[\w,;:.?!)%]$", line[-1:])) + text
                spaced = True
            elif new:
                spaced = True
            elif text:
                if spaced and (not line or line[-1] == " "):  # a word was dropped
                    text = text.lstrip(" ")
                    if not self.tokenized and re.match("[.,?!;:)]", text):
                        line = line.rstrip(" ")
                elif spaced and (text[0].isalnum() or text[0] == "("):
                    line += " "
                line, spaced = line + text, False
        return self.punctuate(line.rstrip(" ") if spaced else line)

    def punctuate(self, line: str) -> str:
        """Chinese marks as English ones, except those that belong to text still in its script."""

        def replace(found: re.Match[str]) -> str:
            opening = found[1] in _OPENING
            before, after = line[found.start() - 1 : found.start()], line[found.end() :][:1]
            if _EAST_ASIAN.match(after if opening else before):
                return found[0]
            if before.isdigit() and after.isdigit() and found[0] in "，：":
                return _MARKS[found[1]]
            mark = escape(_MARKS[found[1]]) if self.escaped else _MARKS[found[1]]
            lead = before not in (*_MARKS, " ") and before != "" and (self.tokenized or opening)
            closed = after in (*_MARKS, *"”’).,?!") and after not in _OPENING
            trail = after != "" and (self.tokenized or not (opening or closed))
            return " " * lead + mark + " " * trail

        return MARK.sub(replace, line).replace("……", "...")
