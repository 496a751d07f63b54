"""How well a hypothesis and its source explain each other, word by word."""

from collections.abc import Mapping
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.tokens import Tokens
from repass.features.base import Needs, OwnFigures
from repass.features.oov import oov_rate
from repass.models.aligner.model import Aligner
from repass.models.parallel import ParallelText, pair_with_source
from repass.models.vocabulary import UNKNOWN


class AlignerScore:
    """A word aligner's log P(hypothesis | source), and as `reverse` the other direction.

    Args:
        model: The model's file.
    """

    figures = OwnFigures()

    def __init__(self, model: Path) -> None:
        self.path, self.aligner = model, Aligner.load(model)
        self.needs = Needs(form=self.aligner.target.form, source=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats]:
        text = pair_with_source(nbest, self.aligner.source.form, with_links=False)
        self.figures = oov_rates(self.path, self.aligner, text)
        forward, backward = self.aligner.log_probabilities(text)
        return {"aligner": forward, "reverse": backward}


def oov_rates(path: Path, aligner: Aligner, text: ParallelText) -> dict[str, float]:
    """The shares of the hypotheses' and the source's words that the training text lacks."""
    name, text = Path(path).name, aligner.numbered(text)

    def rate(label: str, side: Tokens) -> float:
        return oov_rate(label, int((side.ids == UNKNOWN).sum()), len(side.ids))

    return {
        "oov_rate": rate(name, text.target),
        "source_oov_rate": rate(f"{name}, source side", text.source),
    }
