"""Kaldi's and OpenFst's `words.txt`, with a word and its number on each line."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from repass.data.files import read_lines
from repass.errors import RepassError, excerpt


def word_table(path: Path) -> Mapping[str, str]:
    """Words by number."""
    return _read(path, path.exists() and path.stat().st_mtime_ns)


@cache
def _read(path: Path, changed: int) -> Mapping[str, str]:
    words = {}
    for number, line in enumerate(read_lines(path), 1):
        fields = re.findall(r"[^ \t]+", line)  # a word may be a no-break or ideographic space
        if len(fields) == 2 and fields[1].isdecimal():
            words[fields[1]] = fields[0]
        elif fields:
            raise RepassError(f"{excerpt(line)} is not a word and its number.", path, number)
    return words
