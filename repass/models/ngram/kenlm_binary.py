"""KenLM's own binary files, scored through the optional `kenlm` module."""

import mmap
import os
import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.arrays import Floats, Ids, Ints
from repass.data.checksums import once_per_version
from repass.data.files import PathLike
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError, missing_extra
from repass.models.ngram.damage import PAGE, zero_blocks
from repass.models.ngram.model import LN10
from repass.models.ngram.trie import SPECIALS, UNK
from repass.models.ngram.vocabulary import form_of_words
from repass.models.scores import TextScores, count_by_text

MAGIC = b"mmap lm http://kheafield.com/code"
_MULTIPLIER = slice(92, 96)  # in the header: how many buckets a hash table has for each entry
_SAMPLE = 1 << 20  # how much of the word list is read to judge the form


class KenlmBinary:
    def __init__(self, path: PathLike) -> None:
        try:
            import kenlm
        except ImportError:
            raise missing_extra("kenlm", f"{path} is a KenLM binary, and reading it") from None
        if once_per_version(path, "zeroed", lambda: _has_zeroed_page(path)) == "True":
            cause = "this KenLM binary is damaged: part of it is all zeros."
            raise RepassError(f"{cause} Copy or build it again.", path)
        config = kenlm.Config()
        config.show_progress = False
        try:
            self._model = kenlm.Model(os.fspath(path), config)
        except (OSError, UnicodeDecodeError) as error:
            reason = " ".join(str(error.__cause__ or error).split())
            advice = "Give the ARPA file instead: repass reads any order."
            raise RepassError(f"KenLM cannot open it ({reason}). {advice}", path) from None
        escaped = "&apos;s" in self._model or "&quot;" in self._model
        self._path, self._new_state, words = path, kenlm.State, _listed_words(path, _SAMPLE)
        self.form = form_of_words(words) if words else Form(escaped=escaped)
        # The module has no numbers for words or states, so they get them as they are met.
        self._model.NullContextWrite(none := kenlm.State())
        self._model.BeginSentenceWrite(first := kenlm.State())
        self._words, self._states = _Numbers(*SPECIALS), _Numbers(none)
        self.start = self._states[first]

    def score(self, texts: Sequence[str]) -> TextScores:
        """Score texts as whole sentences, between `<s>` and `</s>`."""
        log10s = np.fromiter(map(self._model.score, texts), np.float64, len(texts))
        tokens = number_words(texts)
        lacking = np.array([word not in self._model for word in tokens.words], bool)
        unknown = count_by_text(lacking[tokens.ids], tokens.offsets)
        return TextScores(log10s * LN10, unknown, tokens.lengths)

    @cached_property
    def words(self) -> Sequence[str]:
        """Those that the file lists, if it was built with them, after the three special ones."""
        return list(dict.fromkeys([*SPECIALS, *_listed_words(self._path, None)]))

    def ids(self, words: Sequence[str]) -> Ids:
        return np.array([self._words[w] if w in self._model else UNK for w in words], np.int32)

    def advance(self, states: Ints, words: Ids | Ints) -> tuple[Floats, Ints]:
        """Each word's log probability in its state, and the state after it."""
        log10s, after = np.empty(len(words)), np.empty(len(words), np.int64)
        for row, (state, word) in enumerate(zip(states.tolist(), words.tolist(), strict=True)):
            before, new = self._states.listed[state], self._new_state()
            log10s[row] = self._model.BaseScore(before, self._words.listed[word], new)
            after[row] = self._states[new]
        return log10s * LN10, after


class _Numbers(dict[Any, int]):
    """Gives each new key the next number."""

    def __init__(self, *keys: Any) -> None:
        super().__init__(zip(keys, count()))
        self.listed, self._lock = list(keys), threading.Lock()

    def __missing__(self, key: Any) -> int:
        with self._lock:
            self.listed.append(key)
            return self.setdefault(key, len(self.listed) - 1)


def _has_zeroed_page(path: PathLike) -> bool:
    """An empty bucket is zeros, so in a table built very sparse a whole page of them may be."""
    data = np.memmap(path, np.uint8, "r")
    if len(data) < PAGE or data[_MULTIPLIER].view("<f4")[0] > 3:
        return False
    return len(zero_blocks(data, PAGE)) > 0


def _listed_words(path: PathLike, most: int | None) -> list[str]:
    """A binary ends in its words, `<unk>` first and each closed by NUL, unless built without."""
    with (
        Path(path).open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start = data.rfind(b"<unk>\0")
        listed = data[start : most and start + most] if start >= 0 else b""
    return listed.decode(errors="replace").split("\0")[:-1]
