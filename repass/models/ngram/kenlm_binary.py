"""KenLM's own binary files, scored through the optional `kenlm` module."""

import mmap
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from repass.data.checksums import once_per_version
from repass.data.files import PathLike
from repass.data.form import Form
from repass.data.tokens import number_words
from repass.errors import RepassError, missing_extra
from repass.models.ngram.damage import PAGE, zero_blocks
from repass.models.ngram.model import LN10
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
        words = _listed_words(path)
        self.form = form_of_words(words) if words else Form(escaped=escaped)

    def score(self, texts: Sequence[str]) -> TextScores:
        """Score texts as whole sentences, between `<s>` and `</s>`."""
        log10s = np.fromiter(map(self._model.score, texts), np.float64, len(texts))
        tokens = number_words(texts)
        lacking = np.array([word not in self._model for word in tokens.words], bool)
        unknown = count_by_text(lacking[tokens.ids], tokens.offsets)
        return TextScores(log10s * LN10, unknown, tokens.lengths)


def _has_zeroed_page(path: PathLike) -> bool:
    """An empty bucket is zeros, so in a table built very sparse a whole page of them may be."""
    data = np.memmap(path, np.uint8, "r")
    if len(data) < PAGE or data[_MULTIPLIER].view("<f4")[0] > 3:
        return False
    return len(zero_blocks(data, PAGE)) > 0


def _listed_words(path: PathLike) -> list[str]:
    """A binary ends in its words, `<unk>` first and each closed by NUL, unless built without."""
    with (
        Path(path).open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start = data.rfind(b"<unk>\0")
        listed = data[start : start + _SAMPLE] if start >= 0 else b""
    return listed.decode(errors="replace").split("\0")[:-1]
