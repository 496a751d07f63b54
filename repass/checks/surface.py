"""Whether a translation keeps its source's Markdown, and is free of encoding damage."""

import re

_BOLD = re.compile(r"(?<![A-Za-z*])\*\*[^\s*](?:[^*]*[^\s*])?\*\*(?!\*)")
_HEADING = re.compile(r"^#{1,6}(?= )", re.MULTILINE)
_BULLET = re.compile(r"^ *[-*+•] ", re.MULTILINE)
_ANY_BULLET = re.compile(r"^\s*[-*+•・·–—－]", re.MULTILINE)
# Inline code and the targets of links, which must be copied exactly.
_VERBATIM = re.compile(r"(?<![\w`])`[^`\n]+`(?![\w`])|\]\([^\s()]*[./#][^\s()]*\)")
_QUOTES = '"“”„«»「」`'
_ANY_QUOTE = re.compile(rf"[{_QUOTES}『』《》‘]|(?<!\w)'")
# A lost byte, UTF-8 that was read as Latin-1, and a model's unknown word.
_GARBLED = re.compile(r"\ufffd|[a-z]Ã[\x80-\xbf]|Ã[\x80-\xbf][a-z]|â€|<unk>| ⁇ ")
# As translation APIs escape quotes by default. Moses' own escapes stand between spaces.
_ESCAPED = re.compile(r"&#0?3[49];|&#x27;|\w&quot;|&quot;\w")
_HTML = re.compile(r"&#?\w+;|</\w")


def formatting_differs(text: str, source: str) -> bool:
    """Whether Markdown was lost, changed or added, or the whole text was put in quotes."""
    quoted = text[0] in _QUOTES and text[-1] in _QUOTES and not _ANY_QUOTE.search(text[1:-1])
    return (
        (quoted and not _ANY_QUOTE.search(source))
        or len(_BOLD.findall(text)) != len(_BOLD.findall(source))
        or _HEADING.findall(text) != _HEADING.findall(source)
        or len(_ANY_BULLET.findall(text)) < len(_BULLET.findall(source))
        or any(span not in text for span in _VERBATIM.findall(source))
    )


def is_garbled(text: str, source: str | None) -> bool:
    """Damage that the source has too does not count. Escapes count only beside a plain source."""
    if source is None:
        return _GARBLED.search(text) is not None
    damaged = _GARBLED.search(text) and not _GARBLED.search(source)
    return bool(damaged or (_ESCAPED.search(text) and not _HTML.search(source)))
