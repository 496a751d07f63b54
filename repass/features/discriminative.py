"""The discriminative model's score, as one column."""

from collections.abc import Mapping
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.sides import SOURCE
from repass.features.base import Needs
from repass.models.discriminative import DiscriminativeModel


class Discriminative:
    def __init__(self, model: Path) -> None:
        self._model = DiscriminativeModel.load(model)
        keys = self._model.context
        self.needs = Needs(
            form=self._model.form,
            source=SOURCE in keys,
            context=tuple(key for key in keys if key != SOURCE),
            text_only=not keys,
        )

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        return {"discriminative": self._model.score(nbest)}
