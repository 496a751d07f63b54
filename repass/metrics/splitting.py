"""Texts to numbered tokens, calling a slow tokeniser as seldom as possible."""

from collections.abc import Sequence

import numpy as np

from repass.compiled import kernel
from repass.data.arrays import Ids, Ints, offsets_of
from repass.data.tokens import Tokens, number_words
from repass.metrics.tokenizers import Splitter, splitter

# These treat the end of a line as a space, and no rule of theirs reaches across a space, so words
# can be tokenised alone. `intl` and `zh` leave "1999." whole at the end of a line, and only there.
_WORD_BY_WORD = ("13a", "none", "char", "mixed")


def tokenize(texts: Sequence[str], name: str, lowercase: bool) -> Tokens:
    """The tokens that sacrebleu's BLEU counts."""
    plain = splitter(name)
    split = (lambda text: plain(text.lower())) if lowercase else plain
    # 13a joins a word that is hyphenated over a line break.
    if name in _WORD_BY_WORD and not (name == "13a" and any("\n" in text for text in texts)):
        return split_by_word(texts, split)
    return split_by_text(texts, split)


def split_by_word(texts: Sequence[str], split: Splitter) -> Tokens:
    """Split each distinct word once. Only for a splitter that never looks past white space."""
    words = number_words(texts)
    return _replace(words.ids, words.offsets, words.words, split)


def split_by_text(texts: Sequence[str], split: Splitter) -> Tokens:
    """Split each distinct text once."""
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)
    return _replace(ids, np.arange(len(texts) + 1), list(numbers), split)


def _replace(ids: Ids, offsets: Ints, units: Sequence[str], split: Splitter) -> Tokens:
    """Put each unit's tokens in its place."""
    numbers: dict[str, int] = {}
    pieces: list[int] = []
    sizes = []
    for unit in units:
        tokens = split(unit)
        pieces += [numbers.setdefault(token, len(numbers)) for token in tokens]
        sizes.append(len(tokens))
    ids, offsets = _expand(ids, offsets, np.array(pieces, np.int32), offsets_of(sizes))
    return Tokens(ids, offsets, list(numbers))


@kernel
def _expand(ids: Ids, offsets: Ints, pieces: Ids, bounds: Ints) -> tuple[Ids, Ints]:
    size = 0
    for unit in ids:
        size += bounds[unit + 1] - bounds[unit]
    new_ids = np.empty(size, np.int32)
    new_offsets = np.empty(len(offsets), np.int64)
    new_offsets[0] = size = 0
    for text in range(len(offsets) - 1):
        for unit in ids[offsets[text] : offsets[text + 1]]:
            for at in range(bounds[unit], bounds[unit + 1]):
                new_ids[size] = pieces[at]
                size += 1
        new_offsets[text + 1] = size
    return new_ids, new_offsets
