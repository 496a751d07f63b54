"""The aligner: both directions of the model, their vocabularies, and its file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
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
from repass.models.modelfile import ModelFile, damaged_model, load_model
from repass.models.parallel import ParallelText
from repass.progress import progress

KIND = "aligner"
UNKNOWN = 1
_RESERVED = ("no link", "unknown word")  # ids 0 and 1; a space keeps them from any real word


@dataclass(frozen=True)
class Side:
    """What the aligner knows of one language: its words, and how the other one yields them."""

    form: Form
    words: Sequence[str]
    model: Ibm2

    def encode(self, tokens: Tokens) -> Tokens:
        numbers = [self._index.get(word, UNKNOWN) for word in tokens.words]
        return Tokens(np.array(numbers, np.int32)[tokens.ids], tokens.offsets, self.words)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


@dataclass(frozen=True)
class Aligner:
    """Aligns pairs one independently of another. Its texts must be in the forms of its sides."""

    source: Side
    target: Side

    @classmethod
    def fit(cls, text: ParallelText, iterations: int = 5) -> "Aligner":
        """Train both directions on the pairs that have no empty side. Nothing is random."""
        text = text.take(text.whole)
        source, target = _after_reserved(text.source), _after_reserved(text.target)
        with progress("training the aligner", 2 * (iterations - 1)) as bar:
            return cls(
                Side(text.source_form, source.words, fit_ibm2(target, source, iterations, bar)),
                Side(text.target_form, target.words, fit_ibm2(source, target, iterations, bar)),
            )

    def align(self, text: ParallelText) -> Links:
        """Each direction's best links, joined by grow-diag-final-and."""
        source, target = self.source.encode(text.source), self.target.encode(text.target)
        source_of, _ = self.target.model.align(source, target)
        target_of, _ = self.source.model.align(target, source)
        return grow_diag_final_and(source_of, target.offsets, target_of, source.offsets)

    def log_probabilities(self, text: ParallelText) -> tuple[Floats, Floats]:
        """Each pair's log P(target | source) and log P(source | target), given both lengths."""
        source, target = self.source.encode(text.source), self.target.encode(text.target)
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
                f"{name}.words": np.frombuffer("\n".join(side.words).encode(), np.uint8),
                f"{name}.rows": side.model.rows,
                f"{name}.columns": side.model.columns,
                f"{name}.probabilities": side.model.probabilities,
            }
        return ModelFile(KIND, header, arrays)

    @classmethod
    def load(cls, path: Path, kind: str = KIND) -> "Aligner":
        """Open an aligner's own file, or the aligner inside a model of another kind."""
        stored = load_model(path, kind)
        try:
            source, target = _side(stored, "aligner.source"), _side(stored, "aligner.target")
        except (KeyError, TypeError, ValueError):
            raise damaged_model(path) from None
        if not (_is_sound(source, target) and _is_sound(target, source)):
            raise damaged_model(path)
        return cls(source, target)


def _after_reserved(tokens: Tokens) -> Tokens:
    return Tokens(
        tokens.ids + np.int32(len(_RESERVED)), tokens.offsets, [*_RESERVED, *tokens.words]
    )


def _side(stored: ModelFile, name: str) -> Side:
    header, arrays = stored.header[name], stored.arrays
    model = Ibm2(
        arrays[f"{name}.rows"].astype(np.int64).ravel(),
        arrays[f"{name}.columns"].astype(np.int32).ravel(),
        arrays[f"{name}.probabilities"].astype(np.float64).ravel(),
        float(header["tension"]),
    )
    return Side(Form(**header["form"]), bytes(arrays[f"{name}.words"]).decode().split("\n"), model)


def _is_sound(side: Side, other: Side) -> bool:
    """The kernels check no bounds, so the table is checked here."""
    model = side.model
    return bool(
        len(model.rows) == len(side.words) + 1 > len(_RESERVED)
        and model.rows[-1] == len(model.columns) == len(model.probabilities)
        and (np.diff(model.rows, prepend=0) >= 0).all()
        and ((model.columns >= 0) & (model.columns < len(other.words))).all()
        and ((model.probabilities >= 0) & (model.probabilities <= 1)).all()
    )
