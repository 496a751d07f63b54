"""The score of a neural network joint model."""

from collections.abc import Mapping
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.errors import RepassError, log
from repass.features.aligner import report_both_sides
from repass.features.base import Needs, OwnFigures
from repass.models.neural.options import check_positive
from repass.models.parallel import pair_with_source


class Nnjm:
    """A joint model's log probability of the hypothesis, or of the source in the other direction.

    A hypothesis keeps the links that the list gives it, unless `realign` is set. One without
    any is aligned by the model's own aligner.
    """

    figures = OwnFigures()

    def __init__(
        self, model: Path, *, realign: bool = False, normalise: bool = True, budget: int = 500_000
    ) -> None:
        from repass.models.nnjm.model import JointModel  # it loads torch

        check_positive(budget=budget)
        self.path, self.model = model, JointModel.load(model)
        if not (normalise or self.model.self_normalised):
            cause = "normalise=false needs a self-normalised model."
            raise RepassError(f"{cause} Train it with --self-normalisation 0.1.", model)
        self.realign, self.normalise, self.budget = realign, normalise, budget
        self.needs = Needs(form=self.model.aligner.target.form, source=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        text = pair_with_source(nbest, self.model.aligner.source.form, with_links=not self.realign)
        if text.links is None and not self.realign:
            log.info(f"{self.path}: the list has no links for these words, so the model aligns it.")
        self.figures = report_both_sides(self.path, self.model.aligner, text)
        return {"nnjm": self.model.score(text, budget=self.budget, normalise=self.normalise)}
