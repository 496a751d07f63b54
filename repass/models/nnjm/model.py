"""A trained joint model: its file, and the scores of sentence pairs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from repass.data.arrays import Floats, offsets_of
from repass.models.aligner.model import Aligner
from repass.models.modelfile import opening
from repass.models.neural.store import restore_network
from repass.models.neural.window import WindowNetwork, WindowShape, score_windows
from repass.models.nnjm.layout import Layout
from repass.models.parallel import ParallelText
from repass.models.vocabulary import UNKNOWN, Vocabulary
from repass.progress import progress

KIND = "nnjm"


@dataclass(frozen=True)
class JointModel:
    """The aligner is always there, and records the forms of both sides."""

    network: WindowNetwork
    layout: Layout
    source: Vocabulary
    target: Vocabulary
    aligner: Aligner
    self_normalized: bool

    @classmethod
    def load(cls, path: Path) -> "JointModel":
        with opening(path, KIND) as stored:
            shape = WindowShape(**stored.header["shape"])
            return cls(
                restore_network(stored, lambda: WindowNetwork(shape)),
                Layout(**stored.header["layout"]),
                Vocabulary.from_header(stored.header["source"]),
                Vocabulary.from_header(stored.header["target"]),
                Aligner.restore(stored),
                stored.header["self_normalization"] > 0,
            )

    def score(self, text: ParallelText, *, budget: int, normalize: bool) -> dict[str, Floats]:
        """Each linked pair's sum of log probabilities over its predicted words and end marker.

        Pairs go in blocks of about `budget` words, in which each distinct context is computed
        once.
        """
        sizes = text.source.lengths + text.target.lengths + 1
        blocks = offsets_of(sizes)[:-1] // budget
        scores = np.zeros(len(text))
        with progress(KIND, len(text)) as bar:
            for rows in np.split(np.arange(len(text)), np.flatnonzero(np.diff(blocks)) + 1):
                scores[rows] = self._score_block(text.take(rows), normalize)
                bar.advance(len(rows))
        return {KIND: scores}

    def _score_block(self, text: ParallelText, normalize: bool) -> Floats:
        contexts, words, pairs = self.layout.windows(text, self.source, self.target)
        scores = score_windows(self.network, contexts, words, normalize=normalize)
        predicted, _ = self.layout.roles(self.source, self.target)
        scores[words == UNKNOWN] += predicted.unknown_share
        return np.bincount(pairs, scores, len(text)).astype(np.float64)
