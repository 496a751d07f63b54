"""The LSTM language model as a feature."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from repass.data.arrays import Floats, Ids
from repass.data.nbest import NBest
from repass.features.language_model import MERGED_ON
from repass.features.neural import SteppingLm
from repass.models.neural.language_model import LanguageModel

if TYPE_CHECKING:
    from repass.models.rnnlm import History, RnnlmModel


class Rnnlm(SteppingLm):
    """Log probability under a forward or backward LSTM, with both sentence boundaries."""

    _model: "RnnlmModel"

    def _load(self, path: Path) -> LanguageModel:
        from repass.models.rnnlm import RnnlmModel

        return RnnlmModel(path)

    @property
    def can_step(self) -> bool:
        return not self._model.backward

    def start(self, nbest: NBest) -> list["History"]:
        return [self._model.start()] * len(nbest)

    def key(self, state: "History") -> tuple[int, ...]:
        return state.words[-MERGED_ON:]

    def _advance(self, states: Sequence["History"], words: Ids) -> tuple[Floats, list["History"]]:
        return self._model.advance(states, words)
