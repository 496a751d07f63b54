"""A trained punctuation model, and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Floats, Ids, Ints
from repass.models.modelfile import ModelFile, expect, opening, save_model
from repass.models.punctuation.crf import Weights, marginals
from repass.models.punctuation.features import CAREFUL, TEMPLATES, Columns
from repass.models.punctuation.hashing import KeyIndex, Keys, is_sorted
from repass.models.punctuation.lexicon import Lexicon
from repass.models.punctuation.message import MARKS, PREDICTED, Mark, Message
from repass.models.punctuation.states import DESIGN, EVIDENCE, MOVES, TO_MARKS, evidence_codes

KIND = "punctuation"
_LARGEST = 50.0  # far beyond any trained weight or log potential, and far from an overflow


def mark_probabilities(
    rows: Ids, offsets: Ints, typed: Ids, weights: Weights, moves: Floats
) -> Floats:
    """For each unit, the probability of each predicted `Mark` after it, given the typed ones."""
    evidence = EVIDENCE[evidence_codes(typed, offsets)]
    return marginals(rows, offsets, evidence, weights, DESIGN, moves) @ TO_MARKS


@dataclass(frozen=True)
class PunctuationModel:
    lexicon: Lexicon
    keys: Keys
    weights: Weights  # a row for each key, a column for each factor
    moves: Floats
    biases: Floats  # added to each mark's log probability before one is chosen
    written: Sequence[Sequence[str]]  # each mark as the text had it: in spaced script, in Chinese
    scripts: Sequence[bool]  # whether the text had lines without Chinese, and lines with it

    def covers(self, message: Message) -> bool:
        """Whether the message has words, in a kind of script that the model was trained on."""
        return bool(message.units) and self.scripts[message.chinese]

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def predict(
        self, messages: Sequence[Message], typed: Sequence[Mark], best_f1: bool
    ) -> list[int]:
        """The mark after every unit of the messages, all of which it must cover.

        It is the likeliest one, or with `best_f1` the best for F1, which gives more marks.
        """
        columns = Columns(messages, np.full(len(messages), CAREFUL), self.lexicon)
        rows, marks = columns.rows(self._index), np.array(typed, np.int32)
        found = mark_probabilities(rows, columns.offsets, marks, self.weights, self.moves)
        biases = self.biases if best_f1 else np.minimum(self.biases, 0)
        return list((found * np.exp(biases)).argmax(axis=1).tolist())

    def save(self, path: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {
            "keys": self.keys,
            "weights": self.weights.astype(np.float16),
            "moves": self.moves,
            "lexicon.keys": self.lexicon.keys,
            "lexicon.counts": self.lexicon.counts,
            "lexicon.tags": self.lexicon.tags,
        }
        header = {
            "templates": TEMPLATES,
            "biases": self.biases.tolist(),
            "written": self.written,
            "scripts": self.scripts,
        }
        save_model(path, ModelFile(KIND, header, arrays))

    @classmethod
    def load(cls, path: Path) -> "PunctuationModel":
        with opening(path, KIND) as stored, np.errstate(all="ignore"):
            header, arrays = stored.header, stored.arrays
            model = cls(
                Lexicon(
                    arrays["lexicon.keys"].astype(np.uint64, casting="equiv"),
                    arrays["lexicon.counts"].astype(np.uint32, casting="equiv"),
                    arrays["lexicon.tags"].astype(np.uint32, casting="equiv"),
                ),
                arrays["keys"].astype(np.uint64, casting="equiv"),
                arrays["weights"].astype(np.float32),
                arrays["moves"].astype(np.float64),
                np.array(header["biases"], np.float64),
                header["written"],
                [bool(header["scripts"][chinese]) for chinese in (0, 1)],
            )
            expect(header["templates"] == TEMPLATES and model._is_valid())
        return model

    def _is_valid(self) -> bool:
        """The kernels check no bounds, and whatever is in `written` ends up in the user's text."""
        forms = [[MARKS[form.removeprefix(" ")] for form in forms] for forms in self.written]
        return bool(
            forms == [list(range(1, PREDICTED))] * 2
            and self.lexicon.is_valid()
            and is_sorted(self.keys)
            and self.weights.shape == (len(self.keys), len(DESIGN))
            and self.moves.shape == MOVES.shape
            and self.biases.shape == (PREDICTED,)
            and (self.moves[MOVES == 0] == 0).all()
            and all(
                (np.abs(values) < _LARGEST).all()
                for values in (self.weights, self.biases, np.log(self.moves[MOVES > 0]))
            )
        )
