"""The feed-forward language model as a feature."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from repass.data.arrays import Floats, Ids
from repass.data.nbest import NBest
from repass.features.neural import SteppingLm
from repass.models.neural.language_model import LanguageModel
from repass.models.vocabulary import BOUNDARY

if TYPE_CHECKING:
    from repass.models.nplm import NplmModel

Context = tuple[int, ...]


class Nplm(SteppingLm):
    """Log probability under a feed-forward n-gram model, with both sentence boundaries."""

    _model: "NplmModel"

    def _load(self, path: Path) -> LanguageModel:
        from repass.models.nplm import NplmModel

        return NplmModel(path)

    def start(self, nbest: NBest) -> list[Context]:
        return [(BOUNDARY,) * (self._model.order - 1)] * len(nbest)

    def _advance(self, states: Sequence[Context], words: Ids) -> tuple[Floats, list[Context]]:
        from repass.models.neural.window import score_windows

        scores = score_windows(self._model.network, np.array([*states], np.int32), words)
        return scores, [(*own[1:], word) for own, word in zip(states, words.tolist(), strict=True)]
