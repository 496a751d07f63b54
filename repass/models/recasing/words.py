"""How the recaser sees a line: the same words and marks, whether it is tokenised or raw."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from repass.data import masking
from repass.data.form import unescape

_LETTER = r"[^\W_]"
_APOSTROPHE = "(?:['’]|&apos;)"
_CUT = f"(?:ca|wo|sha|ai) n{_APOSTROPHE}t"  # one word, as its first half is none
_TOKEN = re.compile(
    "("
    rf"{_LETTER}*+_\w*"  # identifiers
    rf"|{_CUT}\b|n{_APOSTROPHE}t\b|{_APOSTROPHE}(?:s|t|m|d|re|ve|ll)\b|&#?\w+;|@-@"
    rf"|(?:{_LETTER}|[\u0300-\u036f])+|\.{{2,}}|[^\s{masking.OPEN}{masking.CLOSE}]"
    ")",
    re.IGNORECASE,
)
_SAME = str.maketrans({"’": "'", "“": '"', "”": '"', "–": "-", "—": "-", "…": "..."})
_SAME[ord(masking.TOKEN)] = "<tag>"  # a word, as far as sentence starts go
_WORD = re.compile(f"{_CUT}|(?:{_LETTER}|[\u0300-\u036f])+", re.IGNORECASE)
OPEN, CLOSE = "“", "”"


def split(line: str) -> list[str]:
    """A masked line's tokens at the odd places, and its spaces and paired tags at the even ones."""
    return _TOKEN.split(line)


def spelling(token: str) -> str:
    """The token as the model knows it. Clitics and marks have one spelling, words their own."""
    if is_word(token):
        return token
    return "-" if token == "@-@" else unescape(token.lower()).translate(_SAME)


def is_word(token: str) -> bool:
    """Only words are recased: never an identifier, an escape or a clitic."""
    return token.isalnum() or _WORD.fullmatch(token) is not None


class Gap(NamedTuple):
    """The marks between two words, after which a sentence may start."""

    at: int  # of the word after
    before: str
    marks: str
    after: str


def gaps(tokens: Sequence[str]) -> Iterator[Gap]:
    """Those with a mark that can end a sentence or open a quotation. Tokens are as `spelling`."""
    before, marks, quoted = "", "", False
    for at, token in enumerate(tokens):
        if token == '"':  # tokenising has lost the spaces that would tell which kind it is
            marks += CLOSE if quoted else OPEN
            quoted = not quoted
        elif not any(map(str.isalnum, token)):
            marks += token
        else:
            if before and re.search(f"[.?!:。？！{OPEN}]", marks):
                yield Gap(at, before.lower(), marks, token.lower())
            before, marks = token, ""


def first_word(tokens: Sequence[str]) -> int:
    """The place of the first token with a letter or digit, or -1."""
    return next((at for at, token in enumerate(tokens) if any(map(str.isalnum, token))), -1)
