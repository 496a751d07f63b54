"""The operation sequence model: an n-gram model over operations, and four counts."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.models.aligner.model import Aligner
from repass.models.linked.operations import COUNTS, find_operations
from repass.models.linked.training import read_linked
from repass.models.modelfile import ModelFile, check_output, opening, save_model
from repass.models.ngram.estimate import check_options, estimate_ngram
from repass.models.ngram.mapped import restore_ngram, store_ngram
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import UNK
from repass.models.parallel import ParallelText

KIND = "osm"
IDENTICAL = "identical"  # the operation that copies a word which the model does not know


def train_osm(
    text: Path,
    *,
    source: Path,
    align: Path | None = None,
    output: Path,
    order: int = 5,
    language: str | None = None,
) -> None:
    """Trains an operation sequence model, from parallel text.

    The operations and counts are those that Moses gives a sentence translated as one phrase.

    Args:
        source: The source side of the text.
        align: The text's word alignments. By default, they are learnt.
        order: The longest n-gram.
        language: The language of the text.
    """
    check_options(order, ())
    check_output(output)
    pairs, aligner = read_linked(source, text, align, language)
    operations = find_operations(pairs)
    sequences = operations.sequences
    spellings = np.array(sequences.words, object)
    spellings[operations.copies & (np.bincount(sequences.ids) == 1)] = IDENTICAL
    stream = spellings[sequences.ids].tolist()
    lines = [" ".join(stream[start:end]) for start, end in pairwise(sequences.offsets.tolist())]
    ngram = store_ngram(replace(estimate_ngram(lines, order), form=Form()))
    save_model(output, ModelFile(KIND, {}, {}).carrying(ngram).carrying(aligner.stored()))


@dataclass(frozen=True)
class OperationModel:
    aligner: Aligner
    ngram: NgramModel

    @classmethod
    def load(cls, path: Path) -> "OperationModel":
        with opening(path, KIND) as stored:
            return cls(Aligner.restore(stored), restore_ngram(stored, path))

    def score(self, text: ParallelText) -> dict[str, Floats]:
        operations = find_operations(text)
        sequences = operations.sequences
        ids = self.ngram.ids(sequences.words)
        ids[operations.copies & (ids == UNK)] = self.ngram.ids([IDENTICAL])[0]
        counts = dict(zip(COUNTS, operations.counts.T.astype(np.float64), strict=True))
        return {KIND: self.ngram.score_ids(ids[sequences.ids], sequences.offsets), **counts}
