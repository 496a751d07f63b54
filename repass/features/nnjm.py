"""The score of a neural network joint model."""

from functools import partial
from pathlib import Path

from repass.errors import RepassError
from repass.features.linked import Linked
from repass.models.neural.settings import check_positive


class Nnjm(Linked):
    """A joint model's log probability of the hypothesis, or of the source in the other direction.

    A hypothesis keeps the links that the list gives it, unless `realign` is set. One without
    any is aligned by the model's own aligner.
    """

    def __init__(
        self,
        model: Path,
        *,
        realign: bool = False,
        normalize: bool = True,
        batch_tokens: int = 500_000,
    ) -> None:
        from repass.models.nnjm.model import JointModel  # it loads torch

        check_positive(batch_tokens=batch_tokens)
        loaded = JointModel.load(model)
        if not (normalize or loaded.self_normalized):
            cause = "normalize=false needs a self-normalised model."
            raise RepassError(f"{cause} Train it with --self-normalization 0.1.", model)
        scorer = partial(loaded.score, budget=batch_tokens, normalize=normalize)
        super().__init__(model, loaded.aligner, scorer, realign)
