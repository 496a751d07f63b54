"""Cutting what stands between two spaces into units and marks, each with its key and flags."""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

from repass.data.language import UNSPACED as UNSPACED_SCRIPTS
from repass.data.language import Language, fold_han, has_han, has_unspaced, is_unspaced, pattern
from repass.data.protected import protected_spans, tag_side

# A row's kind. One that has none of these flags is a word.
MARK = 1  # punctuation, which stands in the gaps between units
FIGURE = 2
PROTECTED = 4  # a placeholder, tag, entity, URL, address or mention
# What else is known of a row.
OPENS = 8  # a quote, bracket, tag or inverted mark
CLOSES = 16
SEPARATOR = 32  # a comma, colon, full stop or the like, of which a gap has one
STOP = 64  # ends a sentence
PAUSE = 128  # may be followed by a capital or not: a colon, an ellipsis, an abbreviation
UNSPACED = 256  # a grapheme of a script that is written without spaces
IN_WORD = 512  # such a grapheme that continues the word before it
SYMBOL = 1024  # a word with no letter or digit, such as & or an emoji
TRADITIONAL = 2048  # a Han character that has a simplified form
CASED = 4096  # its text has capitals
FULL_STOP = 8192  # is one, or ends in one as "U.S." does
COMPOUND = 16384  # several words that another text has as one: see combine/network/compounds.py

QUOTES = ('"', "'", "**", "`")  # the keys of the marks that both open and close
INVERTED = {"¿": "?", "¡": "!"}  # each with the mark that answers it

_FOLDED = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛ʼ‹›『』", "'"),
        **dict.fromkeys("“”„‟«»「」", '"'),
        **{"…": "...", "\u2010": "-", "\u2011": "-", "\u00ad": ""},
    }
)
_WIDTH_FORMS = re.compile("[\uff00-\uffef]+")
_BRACKETS = dict(zip(")]}】》〉〕〗", "([{【《〈〔〖", strict=True))
_SEPARATORS = r"\p{Terminal_Punctuation}"

_LETTERS = rf"(?:(?=[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]])\X)++"
_JOINER = r"&#?\w++;|[-\u2010\u2011\u00ad\u2060'’.@_·]|&(?!#?\w++;)|(?<=\d)[,:/٫٬](?=\d)"
_INITIALS = r"(?:[\p{Lu}\p{Ll}]\.){2,}+(?![\w-])"
_WORD = rf"{_LETTERS}(?:(?:{_JOINER}){_LETTERS})*+"
_CLITIC = r"^['’](?:s|re|ve|ll|em|cause)(?![\w'’-])"  # as in: the team 's
_ELIDED = r"^(?i:[cdjlmnst]|\w*qu|(?:d[ae]|ne|su|que)ll)['’]$"  # as Kaldi writes: l' homme
_TOKEN = rf"(?V1s){_INITIALS}|{_CLITIC}|{_ELIDED}|{_WORD}|&#?\w++;|([-.—…*`])\1++(?!\p{{M}})|\X"
_MARK = r"(?V1)[[\p{P}\p{Cf}`]--[&%#@§‰٪\\_]]++"
_PLAIN_WORD = re.compile(r"[A-Za-z0-9]+(?:['-][A-Za-z0-9]+)*")
_NEEDS_CUTTING = re.compile(r"""[()"“”«»;!?]|,(?!\d)""")
_DOLLARS = re.compile(r"\$\d")  # a figure, which is one unit as a placeholder would be


def fold(token: str, language: Language) -> str:
    """A token's key: without its case, width, script variant, Unicode form and quote style."""
    if token in ("``", "''"):
        return '"'
    if "&" in token and ";" in token:
        token = re.sub(
            r"&#?\w{1,31};", lambda entity: html.unescape(entity[0]).strip() or entity[0], token
        )
    if not token.isascii():
        token = _WIDTH_FORMS.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), token)
        token = unicodedata.normalize("NFC", token).translate(_FOLDED) or token
        if language.script != "Jpan" and has_han(token):  # in Japanese 機 and 机 are two words
            token = fold_han(token)
    return language.lower(token)


def pair_name(key: str) -> str:
    """What a quote, bracket or tag has in common with its other half."""
    side = tag_side(key)
    return side[0] if side else _BRACKETS.get(key, key)


@lru_cache(1 << 17)
def cut_chunk(
    chunk: str, tokenized: bool, language: Language
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The rows of a chunk, and the flags that need no context.

    In text that is `tokenized` already, or has no punctuation, a token such as c++ stays whole.
    """
    if _PLAIN_WORD.fullmatch(chunk):
        return (chunk,), (0,)
    tokens: list[str] = []
    flags: list[int] = []
    done = 0
    for start, end, kind in [*protected_spans(chunk), (len(chunk), len(chunk), "")]:
        if kind == "entity" or _DOLLARS.match(chunk, start):
            continue
        own = _cut_plain(chunk[done:start], tokenized)
        tokens += own
        flags += [_flags(token, language) for token in own]
        if kind:
            side = tag_side(chunk[start:end])
            tokens.append(chunk[start:end])
            flags.append(PROTECTED | (0 if side is None else CLOSES if side[1] else OPENS))
        done = end
    if has_unspaced(chunk):
        _flag_inner_graphemes(tokens, flags)
    return tuple(tokens), tuple(flags)


def _cut_plain(text: str, tokenized: bool) -> list[str]:
    whole = tokenized and text.isascii() and not _NEEDS_CUTTING.search(re.sub(r"&#?\w+;", "", text))
    if whole and text and not re.search(r"[$%]", text):
        return [text]
    return [found[0] for found in pattern(_TOKEN).finditer(text)]


@lru_cache(1 << 16)
def _flags(token: str, language: Language) -> int:
    key = fold(token, language)
    if is_unspaced(token) and not pattern(_MARK).match(key):
        variant = has_han(token) and key != unicodedata.normalize("NFC", token)
        return UNSPACED | (TRADITIONAL if variant else 0)
    if not pattern(_MARK).fullmatch(key):
        if token.startswith("&") and token.endswith(";"):
            return PROTECTED
        if pattern(_INITIALS).fullmatch(token):
            return PAUSE | FULL_STOP
        return 0 if any(map(str.isalnum, token)) else SYMBOL
    if key in _BRACKETS or key in _BRACKETS.values() or key in INVERTED:
        return MARK | (CLOSES if key in _BRACKETS else OPENS)
    if len(key) == 1 and language.ends_sentence(key):
        return MARK | SEPARATOR | STOP | (FULL_STOP if key == "." else 0)
    separates = SEPARATOR if pattern(_SEPARATORS).match(key) else 0
    return MARK | separates | (0 if key in (",", ";", "/", *QUOTES) else PAUSE)


def _flag_inner_graphemes(tokens: list[str], flags: list[int]) -> None:
    """ICU's dictionaries give the words of Chinese, Japanese, Thai, Lao, Khmer and Burmese."""
    from icu4py.breakers import WordBreaker

    plain = [token if flag & UNSPACED else " " for token, flag in zip(tokens, flags, strict=True)]
    starts = set(accumulate(map(len, WordBreaker("".join(plain), "und"))))
    for at, place in enumerate(accumulate(map(len, plain[:-1])), 1):
        if place not in starts and flags[at] & flags[at - 1] & UNSPACED:
            flags[at] |= IN_WORD
