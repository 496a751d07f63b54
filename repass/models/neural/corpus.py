"""Training text, and the part of it that is held out."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from repass.data.arrays import Bools, Ids, Ints
from repass.data.files import PathLike, read_lines
from repass.data.form import Form, detect_form
from repass.data.tokens import Tokens, number_words
from repass.errors import RepassError, log
from repass.models.neural.settings import Options
from repass.models.vocabulary import BOUNDARY, Vocabulary

_SHARE = 0.05
_ENOUGH_WORDS = 10_000
_MARKERS = ("<s>", "</s>")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A language model's text: sentence i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ids
    offsets: Ints
    held: Bools  # for each sentence
    vocabulary: Vocabulary
    form: Form

    def header(self) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary.header(), "form": asdict(self.form)}


def read_corpus(
    path: PathLike,
    options: Options,
    vocabulary: Vocabulary | None = None,
    longest: int | None = None,
) -> Corpus:
    """Read a sentence a line, skipping blank lines and any of more than `longest` words.

    A given vocabulary is used as it is.
    """
    lines = [line for line in map(str.strip, read_lines(path)) if line]
    tokens = number_sentences(lines)
    if longest and (skipped := int((tokens.lengths > longest).sum())):
        log.warning(
            f"{path}: lines of over {longest} words are left out: {skipped:,} of {len(lines):,}."
        )
        lines = list(compress(lines, tokens.lengths <= longest))
        tokens = number_sentences(lines)
    if not len(tokens.ids):
        raise RepassError("there are no words to train on. Give one sentence a line.", path)
    vocabulary = vocabulary or Vocabulary.build(tokens, options.vocabulary, options.min_count)
    held = hold_out(lines, len(tokens.ids), options.seed, path)
    form = replace(detect_form(lines), language=options.language)
    return Corpus(vocabulary.encode(tokens), tokens.offsets, held, vocabulary, form)


def number_sentences(texts: Sequence[str]) -> Tokens:
    """Number the words, dropping any `<s>` and `</s>`: the models add their own boundaries."""
    tokens = number_words(texts)
    markers = [number for number, word in enumerate(tokens.words) if word in _MARKERS]
    if not markers:
        return tokens
    kept = np.flatnonzero(~np.isin(tokens.ids, markers))
    return Tokens(tokens.ids[kept], np.searchsorted(kept, tokens.offsets), tokens.words)


def with_ends(ids: Ids, offsets: Ints) -> tuple[Ids, Ints]:
    """The sentences with a boundary after each."""
    return np.insert(ids, offsets[1:], BOUNDARY), offsets + np.arange(len(offsets))


def reverse_each(ids: Ids, offsets: Ints) -> Ids:
    mirrors = np.repeat(offsets[:-1] + offsets[1:] - 1, np.diff(offsets))
    return np.asarray(ids[mirrors - np.arange(len(ids))])


def hold_out(lines: Sequence[Hashable], words: int, seed: int, path: PathLike) -> Bools:
    """Choose a twentieth of the lines, or about 10,000 of the text's `words` if that is less.

    No held-out line is also trained on. The least repeated lines are taken, with all their
    copies, so that a line that makes up much of the text is never lost to training.
    """
    counts = Counter(lines)
    if len(counts) < 2:
        cause = "training needs at least two different lines, since some are held out."
        raise RepassError(f"{cause} Give more text.", path)
    distinct, copies = list(counts), np.array(list(counts.values()))
    order = np.lexsort((np.random.default_rng(abs(seed)).random(len(copies)), copies))
    wanted = len(lines) * min(_SHARE, _ENOUGH_WORDS / max(words, 1))
    taken = max(1, int(np.searchsorted(np.cumsum(copies[order]), wanted, "right")))
    held = {distinct[number] for number in order[:taken]}
    return np.array([line in held for line in lines])
