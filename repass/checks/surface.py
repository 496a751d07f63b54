"""Whether a translation keeps its source's layout, and is free of stray characters."""

import re
from collections import Counter
from functools import lru_cache

from repass.data.language import Language, detect_language, pattern

_BOLD = re.compile(r"(?<![A-Za-z*])\*\*[^\s*](?:[^*]*[^\s*])?\*\*(?!\*)")
_HEADING = re.compile(r"^#{1,6}(?= )", re.MULTILINE)
_BULLET = re.compile(r"^ *[-*+•] ", re.MULTILINE)
_ANY_BULLET = re.compile(r"^\s*[-*+•・·–—－]", re.MULTILINE)
_NUMBERED = re.compile(r"\d\d?[.)] (?=[A-Z])")
_EMOJI = r"\p{Emoji_Presentation}"
# Inline code and the targets of links, which must be copied exactly.
_VERBATIM = re.compile(r"(?<![\w`])`[^`\n]+`(?![\w`])|\]\([^\s()]*[./#][^\s()]*\)")
_QUOTES = '"“”„«»「」`'
_ANY_QUOTE = re.compile(rf"[{_QUOTES}『』《》‘]|(?<!\w)'")
# A lost byte, UTF-8 that was read as Latin-1, and a model's unknown word.
_GARBLED = re.compile(r"\ufffd|[a-z]Ã[\x80-\xbf]|Ã[\x80-\xbf][a-z]|â€|<unk>| ⁇ ")
# As translation APIs escape quotes by default. Moses' own escapes stand between spaces.
_ESCAPED = re.compile(r"&#0?3[49];|&#x27;|\w&quot;|&quot;\w")
_HTML = re.compile(r"&#?\w+;|</\w")
_HAN = "Hani"  # stands for kana too


def formatting_differs(text: str, source: str) -> bool:
    """Whether Markdown was changed, a line break or emoji lost, or the whole text put in quotes."""
    quoted = text[0] in _QUOTES and text[-1] in _QUOTES and not _ANY_QUOTE.search(text[1:-1])
    return (
        (quoted and not _ANY_QUOTE.search(source))
        or len(_BOLD.findall(text)) != len(_BOLD.findall(source))
        or _HEADING.findall(text) != _HEADING.findall(source)
        or len(_ANY_BULLET.findall(text)) < len(_BULLET.findall(source))
        or any(span not in text for span in _VERBATIM.findall(source))
        or (_NUMBERED.match(source) is not None and not any(map(str.isnumeric, text)))
        or text.count("\n") < source.count("\n")
        or not (source.isascii() or set(pattern(_EMOJI).findall(source)) <= set(text))
    )


def is_garbled(text: str, source: str | None, language: str | None) -> bool:
    """Damage that the source has too does not count. Escapes count only beside a plain source."""
    if source is None:
        return _GARBLED.search(text) is not None
    damaged = _GARBLED.search(text) and not _GARBLED.search(source)
    escaped = _ESCAPED.search(text) and not _HTML.search(source)
    return bool(damaged or escaped or (language and _has_stray_script(text, source, language)))


def _has_stray_script(text: str, source: str, language: str) -> bool:
    """Whether a few letters are in a script that neither the source nor the language has, as when
    an LLM slips a Chinese word into German."""
    if text.isascii():
        return False
    counts = Counter(map(_script, filter(str.isalpha, text)))
    few = {script for script, count in counts.items() if script and 1 < count < counts.total() / 4}
    if not (few := few - set(map(_script, set(source)))):
        return False
    own = Language.of(language)
    allowed = {own.script, _HAN} if own.wide or own.base == "ko" else {own.script}
    return own.script is not None and not few <= allowed


@lru_cache(1 << 14)
def _script(letter: str) -> str | None:
    """None for a Latin letter, which any language may have."""
    language = detect_language([letter])
    return _HAN if language.wide else language.script
