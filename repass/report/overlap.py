"""Telling that two texts share a line, however each was cased, tokenised or punctuated."""

import re

_NO_LETTER = re.compile(r"&\w+;|[\W_]")
_LONG = 30  # bytes: about seven English words, or ten Chinese characters


def letters(line: str) -> str:
    return _NO_LETTER.sub("", line.lower())


def is_long(line: str) -> bool:
    """Whether these `letters` are too many to occur twice by chance."""
    return len(line.encode()) >= _LONG
