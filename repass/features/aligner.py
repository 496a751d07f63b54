"""How well a hypothesis and its source explain each other, word by word."""

from collections.abc import Mapping
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.base import Needs, OwnFigures
from repass.features.oov import report_oov
from repass.models.aligner.model import UNKNOWN, Aligner
from repass.models.parallel import ParallelText, pair_with_source


class AlignerScore:
    """A word aligner's log P(hypothesis | source), and as `reverse` log P(source | hypothesis)."""

    figures = OwnFigures()

    def __init__(self, model: Path) -> None:
        self.path, self.aligner = model, Aligner.load(model)
        self.needs = Needs(form=self.aligner.target.form, source=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        text = pair_with_source(nbest, self.aligner.source.form, with_links=False)
        self.figures = report_both_sides(self.path, self.aligner, text)
        forward, backward = self.aligner.log_probabilities(text)
        return {"aligner": forward, "reverse": backward}


def report_both_sides(path: Path, aligner: Aligner, text: ParallelText) -> dict[str, float]:
    """The shares of the hypotheses' and the source's words that the training text lacks."""
    target, source = aligner.target.encode(text.target).ids, aligner.source.encode(text.source).ids
    name = Path(path).name
    sides = {"oov_rate": (name, target), "source_oov_rate": (f"{name}, source side", source)}
    return {
        figure: report_oov(name, int((ids == UNKNOWN).sum()), len(ids))
        for figure, (name, ids) in sides.items()
    }
