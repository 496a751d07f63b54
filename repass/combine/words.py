"""Texts as tokens that can be compared across systems, and later written back as they were."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from repass.data.arrays import Ids, Ints, offsets_of, take_groups
from repass.data.form import Form, unescape
from repass.workers.pieces import cut_evenly
from repass.workers.spread import spread_each

# A token's flags.
MARK = 1  # punctuation or a symbol
LEFT = 2  # clings to the token before, as a comma does
RIGHT = 4  # clings to the token after, as an opening bracket does
OPENS = 8  # a quote or a bracket
CLOSES = 16
PAIRED = 32  # opens or closes, and its own text has the other half
STOP = 64  # ends a sentence
PAUSE = 128  # may be followed by a capital or not: a colon, an ellipsis, an abbreviation
WIDE = 256  # of a script that is written without spaces
CASED = 512  # its text has capitals

BRACKETS = dict(zip(")]}）】》〉", "([{（【《〈", strict=True))
QUOTES = ('"', "'")  # the keys of all double and all single quotes

_SMALLEST, _LARGEST = 200_000, 5_000_000  # characters in a task
_STRAIGHT = str.maketrans("‘’‚‛“”„‟«»「」『』", '\'\'\'\'""""""""\'\'')
# Han and kana, in whole blocks.
_UNSPACED = "\u3005\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_WIDE_MARKS = "\u3001-\u3003\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
_MARKS = rf"!-/:-@\[-`{{-~¡¿«»£¥€।؟،؛\u2012-\u2027\u2030-\u205e{_WIDE_MARKS}"
_LETTERS = rf"[^\s{_MARKS}{_UNSPACED}]+"  # not \w, which leaves out vowel signs and accents
_SHORT = (
    r"(?:[A-Za-z]\.){2,}|(?:Mrs?|Ms|Dr|Prof|St|Jr|Co|Corp|Ltd|Inc|vs|etc|[A-HJ-Z])\.|No\.(?=\d)"
)
_TOKEN = re.compile(
    rf"""^(?:<[\w/-]+>|\[[a-z_-]+\]|\[[A-Z_-]+\]|['’](?:s|t|d|m|re|ve|ll|em))$
    |https?://[!#-&*-~]*[\w/]
    |(?:{_SHORT})(?![A-Za-z-])
    |{_LETTERS}(?:(?:[-'’.@&_]|(?<=\d)[,:/](?=\d)){_LETTERS})*
    |\.+|-+|—+|…+|\S""",
    re.VERBOSE,
)
_WHOLE = re.compile(rf"[{_UNSPACED}{_WIDE_MARKS}]|[^{_UNSPACED}{_WIDE_MARKS}]+")
_IS_MARK = re.compile(rf"[{_MARKS}]+")
_IS_SHORT = re.compile(_SHORT)
_IS_WIDE = re.compile(rf"[{_UNSPACED}{_WIDE_MARKS}]")
_SEGMENTED = re.compile(rf"[{_UNSPACED}] [{_UNSPACED}]")


@dataclass(frozen=True)
class Words:
    """Text i is tokens `offsets[i]` to `offsets[i + 1]`. `surface.Writer` makes text of them."""

    offsets: Ints
    keys: Ids  # equal where tokens differ at most in case and quote style
    spellings: Ids
    flags: Ids
    key_names: Sequence[str]
    spelling_names: Sequence[str]


def split_words(texts: Sequence[str], form: Form | None = None) -> Words:
    """Marks are split from words, and Chinese into characters.

    If `form` says that the texts are tokenised or unpunctuated, their words stay as they are.
    """
    whole = form is not None and form.punctuation in ("split", "none")
    distinct: dict[str, int] = {}
    which = np.array([distinct.setdefault(text, len(distinct)) for text in texts], np.int64)
    listed = list(distinct)
    spans = cut_evenly([len(text) for text in listed], _SMALLEST, _LARGEST)
    tasks = [listed[span.start : span.stop] for span in spans]
    names: dict[str, int] = {}
    spellings, flags, sizes = [], [], []
    for words, numbers, own, lengths in spread_each(partial(_split_all, whole=whole), tasks):
        renamed = [names.setdefault(word, len(names)) for word in words]
        spellings.append(np.array(renamed, np.int32)[numbers])
        flags.append(own)
        sizes += lengths
    keys: dict[str, int] = {}
    key_of = np.array([keys.setdefault(key(name), len(keys)) for name in names], np.int32)
    places, offsets = take_groups(offsets_of(sizes), which)
    spelled, flagged = np.concatenate(spellings)[places], np.concatenate(flags)[places]
    return Words(offsets, key_of[spelled], spelled, flagged, list(keys), list(names))


def _split_all(texts: Sequence[str], whole: bool) -> tuple[list[str], Ids, Ids, list[int]]:
    """The distinct spellings; each token's number among them, and its flags; the texts' sizes."""
    names: dict[str, int] = {}
    spellings: list[int] = []
    flags: list[int] = []
    sizes = []
    for text in texts:
        tokens, own = _split(text, whole)
        spellings += [names.setdefault(token, len(names)) for token in tokens]
        flags += own
        sizes.append(len(tokens))
    return list(names), np.array(spellings, np.int32), np.array(flags, np.int32), sizes


def key(token: str) -> str:
    """What is left of a token without its case, its style of quotes and its Unicode form."""
    if token in ("``", "''"):
        return '"'
    return unicodedata.normalize("NFC", unescape(token)).lower().translate(_STRAIGHT)


@lru_cache(maxsize=1 << 16)
def _pieces(chunk: str, whole: bool) -> tuple[list[str], list[int]]:
    """The tokens between two spaces, and the flags that need no context."""
    tokens = (_WHOLE if whole else _TOKEN).findall(chunk)
    return tokens, [_kind(token) for token in tokens]


def _kind(token: str) -> int:
    name = key(token)
    wide = WIDE if _IS_WIDE.match(token) else 0
    if not _IS_MARK.fullmatch(name):
        return wide | (PAUSE if _IS_SHORT.fullmatch(token) else 0)
    if name in BRACKETS or name in BRACKETS.values():
        return MARK | wide | (CLOSES if name in BRACKETS else OPENS)
    if name in (".", "?", "!", "。", "？", "！"):
        return MARK | wide | STOP
    return MARK | wide | (0 if name in (",", ";", "%", "$", "&", "/", *QUOTES) else PAUSE)


def _split(text: str, whole: bool) -> tuple[list[str], list[int]]:
    tokens: list[str] = []
    flags: list[int] = []
    touching: set[int] = set()  # the tokens that have no space before them
    for chunk in text.split():
        pieces, kinds = _pieces(chunk, whole)
        if len(pieces) > 1:
            touching.update(range(len(tokens) + 1, len(tokens) + len(pieces)))
        tokens += pieces
        flags += kinds
    _pair(tokens, flags, touching)
    for at in touching:
        before, after = flags[at - 1], flags[at]
        if (before | after) & WIDE:
            flags[at - 1] |= RIGHT if before & (WIDE | OPENS) else 0
            flags[at] |= LEFT if after & (WIDE | MARK) else 0
        elif after & MARK and not before & OPENS:
            flags[at] |= LEFT
        else:
            flags[at - 1] |= RIGHT
    if tokens and (flags[0] | flags[-1]) & WIDE and not _SEGMENTED.search(text):
        flags[0] |= LEFT if flags[0] & WIDE else 0
        flags[-1] |= RIGHT if flags[-1] & WIDE else 0
    return tokens, flags if text == text.lower() else [flag | CASED for flag in flags]


def _pair(tokens: list[str], flags: list[int], touching: set[int]) -> None:
    """Flag the side of each quote, and the quotes and brackets that have their other half."""
    waiting: dict[str, list[int]] = {}
    for at in [at for at, flag in enumerate(flags) if flag & MARK]:
        name = key(tokens[at])
        stack = waiting.setdefault(BRACKETS.get(name, name), [])
        if name in QUOTES:
            after_text = at in touching and not flags[at - 1] & OPENS
            before_word = at + 1 in touching and not flags[at + 1] & MARK
            if after_text != before_word and not (at and flags[at - 1] & WIDE):
                closes = after_text and (bool(stack) or tokens[at - 1] != ":")
            else:
                closes = tokens[at] in ("”", "’", "」", "』", "''") or bool(stack)
            flags[at] |= CLOSES if closes else OPENS
        if flags[at] & OPENS:
            stack.append(at)
        elif flags[at] & CLOSES and stack:
            flags[at] |= PAIRED
            flags[stack.pop()] |= PAIRED
