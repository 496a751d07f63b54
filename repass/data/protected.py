"""Protected spans: placeholders, markup and addresses, which nothing may split or recase."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

from repass.data.language import HANGUL, UNSPACED, pattern


def _nested_braces(depth: int) -> str:
    inner = f"|{_nested_braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^{{}}\n]++{inner})*+\}}"


# Chinese, Thai or Korean may touch a name, which then ends where the script changes.
_ALNUM = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}{HANGUL}]]"
_NAME = rf"[{_ALNUM}_]"
_ATTRIBUTE = r"""\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))?"""
_URL_PART = rf"(?:[{_ALNUM}\-._~:/?#@!$&*+,;=%']|\([^\s()<>]*+\)|\{{\w++\}}|(?<=[/=])\w++)"
_DOMAINS = "com|org|net|edu|gov|io|info|cn|hk|tw|sg|uk|jp|kr|de|fr|ru|cz"

_PATTERNS = {
    "tag": [
        rf"</?[\p{{L}}\d_][\w:.-]*+(?:{_ATTRIBUTE})*+\s*+/?>",
        r"<!--.{0,500}?-->|<[?!][A-Za-z][^<>]*+>",
        r"\[/?[\p{L}_][\p{L}\p{M}_-]{0,23}+(?:=[^\s\[\]]++)?\]",  # [noise], [/b], [捂脸]
    ],
    "placeholder": [
        # {name}, {0:d}, {{ user }}, ${name}, and a whole ICU message
        rf"[$%#]?(?=\{{[^{{}}\n]{{0,80}}+[{{}}]){_nested_braces(6)}",
        r"(?<![\d%])%(?:[A-Za-z_]\w++%|(?:\d++\$|\(\w++\))?[-+#0]?\d*+(?:\.\d++)?"
        r"(?:ll?|hh?|z)?[sdiufFeEgGxXcpr@]|[1-9](?![.,]?\d))",
        rf"(?<!{_NAME})\$(?:[1-9](?![.,]?\d|[A-Za-z]|\s[a-z]{{1,5}}illion)|[A-Za-z_]{_NAME}*+\$?)",
        r"\\(?:u[0-9A-Fa-f]{4}|[nrt])",
    ],
    "entity": [r"&(?:[A-Za-z][A-Za-z0-9]{1,30}+|#\d{1,7}+|#[xX][0-9A-Fa-f]{1,6}+);"],
    "url": [
        rf"(?<![A-Za-z0-9.+-])(?:[A-Za-z][A-Za-z0-9+]{{1,15}}+://|mailto:|www\."
        rf"|(?:[A-Za-z0-9-]++\.){{1,4}}(?=(?:{_DOMAINS})(?![A-Za-z0-9@-])))"
        rf"(?:[{_ALNUM}._:@-]+|(?=/))(?:[/?#]{_URL_PART}*)?(?<![.,;:!?'*])"
    ],
    "address": [
        rf"(?<![{_NAME}.+-])[{_NAME}.+-]++@(?:[{_NAME}-]++\.)+{_ALNUM}++",
        r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}:\d++",
    ],
    "mention": [
        rf"(?<![{_NAME}@])@(?:{_NAME}++(?:[.@-]{_NAME}++)*+|\w{{1,12}}+(?=[\s:：]|$))",
        rf"(?<![{_NAME}#&])#(?!\d){_NAME}++#?",
    ],
    "emoticon": [r"(?<!\S)(?:[:;]-?[()DPp]|:[a-z][a-z0-9_+-]++:|<3)(?![^\s.,!?])"],
}
_PROTECTED = "(?V1)" + "|".join(f"(?P<{kind}>{'|'.join(own)})" for kind, own in _PATTERNS.items())
# Every protected span holds one of these, and most lines none.
_HINT = re.compile(  # one class comes first, so that `re` skips to it quickly
    r"[<\[{%$\\&@#:;.]"
    rf"(?:(?<![:;.])|(?<=[:;])[^\s\d]|(?<=\d:)\d|(?<=www\.)|(?<=\.)(?:{_DOMAINS}))"
)
_BARE_TAG = re.compile(r"<(?:br|hr|p|li|\d+)>", re.IGNORECASE)  # these need no closing
_TAG_NAME = re.compile(r"([<\[])(/?)([\w:.-]+)")


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # tag, placeholder, entity, url, address, mention or emoticon


def protected_spans(text: str) -> list[Span]:
    """From left to right, without overlaps. Tags and placeholders may hold spaces."""
    if not _HINT.search(text):
        return []
    return [Span(m.start(), m.end(), m.lastgroup) for m in pattern(_PROTECTED).finditer(text)]


def split_protected(text: str) -> list[str]:
    """Ordinary text at the even places, perhaps empty, and protected spans at the odd ones."""
    cuts = [at for start, end, _ in protected_spans(text) for at in (start, end)]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def tag_side(span: str) -> tuple[str, bool] | None:
    """The name that an opening and a closing tag share, and whether this one closes.

    Gives None for anything else, such as `<br/>`.
    """
    found = _TAG_NAME.match(span)
    if not found or span.endswith("/>") or span[-1] not in ">]":
        return None
    return found[1] + found[3].lower(), bool(found[2])


def closed_tags(spans: Iterable[str]) -> set[str]:
    """The names of the closing tags among these."""
    return {side[0] for side in map(tag_side, spans) if side and side[1]}


def is_word_in_brackets(span: str, closed: Collection[str]) -> bool:
    """Such as <unk>, <Enter> or [noise]: it has no attributes, and its name is not in `closed`."""
    side = tag_side(span)
    return side is not None and not (side[0] in closed or "=" in span or _BARE_TAG.match(span))


def nests(spans: Iterable[str], closed: Collection[str]) -> bool:
    """Whether the tags among these nest. Only those whose name is in `closed` need closing."""
    stack = []
    for name, closes in filter(None, map(tag_side, spans)):
        if not closes:
            stack += [name] * (name in closed)
        elif not stack or stack.pop() != name:
            return False
    return not stack
