"""Sparse features of the most frequent words, after Moses' standard set."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from repass.data.arrays import Ints, group_of
from repass.data.sparse import Sparse
from repass.data.tokens import Tokens
from repass.models.aligner.model import Aligner
from repass.models.linked.cepts import find_cepts
from repass.models.linked.links import link_places, unlinked
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output, expect, opening, save_model
from repass.models.parallel import ParallelText
from repass.models.vocabulary import UNKNOWN, Vocabulary
from repass.plugins.options import require

KIND = "sparse-words"
LONGEST = 4  # a longer side of a cept counts as this long


def train_sparse_words(
    text: Path,
    *,
    source: Path,
    align: Path | None = None,
    output: Path,
    top: int = 10,
    language: str | None = None,
) -> None:
    """Finds the frequent words of parallel text. Tuning learns their weights.

    Args:
        source: The source side of the text.
        align: The text's word alignments. By default, they are learnt.
        top: How many words of each side get features.
        language: The language of the text.
    """
    require(top >= 1, f"top is {top}. Give the number of words that get features, such as 10.")
    check_output(output)
    pairs, aligner = read_linked(source, text, align, language)
    header = {
        "source": _most_frequent(pairs.source, top),
        "target": _most_frequent(pairs.target, top),
    }
    save_model(output, ModelFile(KIND, header, {}).carrying(aligner.stored()))


@dataclass(frozen=True)
class FrequentWords:
    aligner: Aligner
    source: Sequence[str]
    target: Sequence[str]

    @classmethod
    def load(cls, path: Path) -> "FrequentWords":
        with opening(path, KIND) as stored:
            source, target = stored.header["source"], stored.header["target"]
            expect(all(isinstance(word, str) for word in [*source, *target]))
            return cls(Aligner.restore(stored), list(source), list(target))

    def score(self, text: ParallelText) -> dict[str, Sparse]:
        """Counts of `insert:e`, `delete:f`, `pair:f~e` and `size:m~n`. A rarer word is blank."""
        source_names, target_names = _names(self.source), _names(self.target)
        source, target = _ranks(text.source, self.source), _ranks(text.target, self.target)
        source_row, target_row = group_of(text.source.offsets), group_of(text.target.offsets)
        sources, targets = link_places(text)
        inserted, deleted = unlinked(targets, len(target)), unlinked(sources, len(source))
        cepts = find_cepts(text)
        sizes = [np.minimum(side.sizes, LONGEST) for side in (cepts.source, cepts.target)]

        def count(rows: Ints, one: Ints, other: Ints, name: Callable[[int, int], str]) -> Sparse:
            codes = one << 32 | other
            kept = codes > 0  # some word is frequent
            distinct, columns = np.unique(codes[kept], return_inverse=True)
            names = [name(*divmod(code, 1 << 32)) for code in distinct.tolist()]
            return Sparse.counting(names, rows[kept], columns, len(text))

        insertions = count(
            target_row[inserted],
            np.zeros_like(inserted),
            target[inserted],
            lambda _, e: f"insert:{target_names[e]}",
        )
        deletions = count(
            source_row[deleted],
            source[deleted],
            np.zeros_like(deleted),
            lambda f, _: f"delete:{source_names[f]}",
        )
        translations = count(
            source_row[sources],
            source[sources],
            target[targets],
            lambda f, e: f"pair:{source_names[f]}~{target_names[e]}",
        )
        lengths = count(group_of(cepts.offsets), sizes[0], sizes[1], lambda m, n: f"size:{m}~{n}")
        return {KIND: insertions.beside(deletions).beside(lengths).beside(translations)}


def _most_frequent(tokens: Tokens, top: int) -> list[str]:
    order = np.argsort(-np.bincount(tokens.ids), kind="stable")
    return [tokens.words[word] for word in order[:top].tolist()]


def _ranks(tokens: Tokens, frequent: Sequence[str]) -> Ints:
    """Each token's place among the frequent words, from 1; 0 for any other."""
    return Vocabulary(frequent).encode(tokens).astype(np.int64) - UNKNOWN


def _names(frequent: Sequence[str]) -> list[str]:
    """By rank. What would make two names alike, or break a Moses list, is percent-encoded."""

    def encode(found: re.Match[str]) -> str:
        return "%7E" if found[0] == "~" else quote(found[0])

    return ["", *(re.sub(r"[%~|\s]", encode, word) for word in frequent)]
