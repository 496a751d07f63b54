"""Protected spans: placeholders, markup and addresses, which nothing may split or recase."""

from itertools import pairwise
from typing import NamedTuple

import regex


def _nested_braces(depth: int) -> str:
    inner = f"|{_nested_braces(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^{{}}\n]++{inner})*+\}}"


# A letter or digit of a script with spaces. In the others, a name ends where the script changes.
_ALNUM = r"[[\p{L}\p{M}\p{N}]--[\p{lb=ID}\p{lb=CJ}\p{lb=NS}\p{lb=SA}\p{Hangul}]]"
_NAME = rf"[{_ALNUM}_]"
_ATTRIBUTE = r"""\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++))?"""
_URL_PART = rf"(?:[{_ALNUM}\-._~:/?#@!$&*+,;=%']|\([^\s()<>]*+\)|\{{\w++\}}|(?<=[/=])\w++)"
_DOMAINS = "com|org|net|edu|gov|io"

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
        rf"{_URL_PART}+(?<![.,;:!?'*])"
    ],
    "address": [
        rf"(?<![{_NAME}.+-])[{_NAME}.+-]++@(?:[{_NAME}-]++\.)+{_ALNUM}++",
        r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}:\d++",
    ],
    "mention": [
        rf"(?<![{_NAME}@])@(?:{_NAME}++(?:[.@-]{_NAME}++)*+|\w{{1,12}}+(?=[\s:：]|$))",
        rf"(?<![{_NAME}#&])#(?!\d){_NAME}++",
    ],
    "emoticon": [r"(?<!\S)(?:[:;]-?[()DPp]|:[a-z][a-z0-9_+-]++:|<3)(?![^\s.,!?])"],
}
_PROTECTED = regex.compile(
    "|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in _PATTERNS.items()), regex.V1
)
# Every protected span holds one of these, and most lines none.
_HINT = regex.compile(rf"[<\[{{%$\\&@#]|[:;]\S|www\.|\.(?:{_DOMAINS})")
_TAG_NAME = regex.compile(r"([<\[])(/?)([\w:.-]+)")


class Span(NamedTuple):
    start: int
    end: int
    kind: str  # tag, placeholder, entity, url, address, mention or emoticon


def protected_spans(text: str) -> list[Span]:
    """From left to right, without overlaps. Tags and placeholders may hold spaces."""
    if not _HINT.search(text):
        return []
    return [Span(*found.span(), found.lastgroup) for found in _PROTECTED.finditer(text)]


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
