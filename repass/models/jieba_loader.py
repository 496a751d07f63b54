"""jieba, loaded quietly and from its own dictionary alone.

By default jieba logs, and unmarshals a cache from the shared temporary folder, where anyone
may have put one. Reading the dictionary is about as quick.
"""

import warnings
from pathlib import Path
from typing import Any


def _jieba() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its old escapes, and of pkg_resources
        import jieba

    return jieba


def _columns() -> tuple[list[str], list[int], list[str]]:
    fields = Path(_jieba().__file__).with_name("dict.txt").read_text("utf-8").split()
    return fields[::3], list(map(int, fields[1::3])), fields[2::3]


def jieba_entries() -> dict[str, tuple[int, str]]:
    """Each word's count and part of speech."""
    return {word: (count, tag) for word, count, tag in zip(*_columns(), strict=True)}


def new_jieba() -> Any:
    """A `jieba.Tokenizer` of the caller's own, to which words may be added."""
    words, counts, _ = _columns()
    tokenizer = _jieba().Tokenizer()
    # jieba needs a count of 0 for each prefix of a word.
    tokenizer.FREQ = {word[:end]: 0 for word in words for end in range(1, len(word))}
    tokenizer.FREQ.update(zip(words, counts, strict=True))
    tokenizer.total = sum(counts)
    tokenizer.initialized = True
    return tokenizer
