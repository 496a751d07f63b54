"""The aligner: both directions of the model, their vocabularies, and its file."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.alignment import Links
from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.tokens import Tokens
from repass.models.aligner.ibm2 import Ibm2, fit_ibm2
from repass.models.aligner.symmetrize import grow_diag_final_and
from repass.models.modelfile import ModelFile, expect, opening, pack_strings, unpack_strings
from repass.models.parallel import ParallelText
from repass.models.vocabulary import Vocabulary
from repass.progress import progress

KIND = "aligner"


@dataclass(frozen=True)
class Side:
    """One language's form and vocabulary, and the model that predicts it from the other."""

    form: Form
    vocabulary: Vocabulary
    model: Ibm2


@dataclass(frozen=True)
class Aligner:
    """Aligns pairs one independently of another. Its texts must be in the forms of its sides."""

    source: Side
    target: Side

    @classmethod
    def fit(cls, text: ParallelText, iterations: int = 5) -> "Aligner":
        """Train both directions on the pairs that have no empty side. Nothing is random."""
        text = text.take(text.whole)
        source_words, target_words = Vocabulary(text.source.words), Vocabulary(text.target.words)
        source = _renumbered(text.source, source_words)
        target = _renumbered(text.target, target_words)
        with progress("training the aligner", 2 * (iterations - 1)) as bar:
            return cls(
                Side(text.source_form, source_words, fit_ibm2(target, source, iterations, bar)),
                Side(text.target_form, target_words, fit_ibm2(source, target, iterations, bar)),
            )

    def numbered(self, text: ParallelText) -> ParallelText:
        """With this aligner's word numbers, which the tables of linked words use too."""
        source = _renumbered(text.source, self.source.vocabulary)
        return replace(text, source=source, target=_renumbered(text.target, self.target.vocabulary))

    def align(self, text: ParallelText) -> Links:
        """Each direction's best links, joined by grow-diag-final-and."""
        text = self.numbered(text)
        source, target = text.source, text.target
        source_of, _ = self.target.model.align(source, target)
        target_of, _ = self.source.model.align(target, source)
        return grow_diag_final_and(source_of, target.offsets, target_of, source.offsets)

    def log_probabilities(self, text: ParallelText) -> tuple[Floats, Floats]:
        """Each pair's log P(target | source) and log P(source | target), given both lengths."""
        text = self.numbered(text)
        source, target = text.source, text.target
        _, forward = self.target.model.align(source, target)
        _, backward = self.source.model.align(target, source)
        return forward, backward

    def stored(self) -> ModelFile:
        """Its header keys and array names start with `aligner.`, so other files can carry them."""
        header: dict[str, Any] = {}
        arrays: dict[str, NDArray[Any]] = {}
        for name, side in (("aligner.source", self.source), ("aligner.target", self.target)):
            header[name] = {"form": asdict(side.form), "tension": side.model.tension}
            arrays |= {
                f"{name}.words": pack_strings(side.vocabulary.words),
                f"{name}.rows": side.model.rows,
                f"{name}.columns": side.model.columns,
                f"{name}.probabilities": side.model.probabilities,
            }
        return ModelFile(KIND, header, arrays)

    @classmethod
    def restore(cls, stored: ModelFile) -> "Aligner":
        """Within `opening`, the aligner that a file of any kind carries."""
        source, target = _side(stored, "aligner.source"), _side(stored, "aligner.target")
        expect(_is_valid(source, target) and _is_valid(target, source))
        return cls(source, target)

    @classmethod
    def load(cls, path: Path) -> "Aligner":
        with opening(path, KIND) as stored:
            return cls.restore(stored)


def _renumbered(tokens: Tokens, vocabulary: Vocabulary) -> Tokens:
    return Tokens(vocabulary.encode(tokens), tokens.offsets, vocabulary.spellings)


def _side(stored: ModelFile, name: str) -> Side:
    header, arrays = stored.header[name], stored.arrays
    model = Ibm2(
        arrays[f"{name}.rows"].astype(np.int64).ravel(),
        arrays[f"{name}.columns"].astype(np.int32).ravel(),
        arrays[f"{name}.probabilities"].astype(np.float64).ravel(),
        float(header["tension"]),
    )
    words = unpack_strings(arrays[f"{name}.words"])
    return Side(Form(**header["form"]), Vocabulary(words), model)


def _is_valid(side: Side, other: Side) -> bool:
    """The kernels check no bounds, so the table is checked here."""
    model = side.model
    return bool(
        len(model.rows) == len(side.vocabulary) + 1
        and model.rows[-1] == len(model.columns) == len(model.probabilities)
        and (np.diff(model.rows, prepend=0) >= 0).all()
        and ((model.columns >= 0) & (model.columns < len(other.vocabulary))).all()
        and ((model.probabilities >= 0) & (model.probabilities <= 1)).all()
    )
