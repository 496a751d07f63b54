"""The score of a neural network joint model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.ranking import first_choices
from repass.errors import RepassError
from repass.features.linked import Linked
from repass.models.neural.settings import check_positive
from repass.models.parallel import pair_with_source

if TYPE_CHECKING:
    from repass.models.nnjm.stepping import Position


class Nnjm(Linked):
    """Log probability under a neural network joint model, which also reads the source.

    A hypothesis without links is aligned by the model's own aligner.

    Args:
        model: The model's file.
        realign: Align again, ignoring the list's own links.
        normalize: False skips the softmax of a self-normalised model.
        batch_tokens: Words scored at once, which bounds memory.
    """

    costly = True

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
        self._model, self._normalize = loaded, normalize
        layout = loaded.layout
        self.can_step = layout.context == "left" and layout.direction == "source-to-target"

    def start(self, nbest: NBest) -> list["Position"]:
        from repass.models.nnjm.stepping import start

        form = self._aligner.source.form
        return start(self._model, pair_with_source(first_choices(nbest), form, with_links=False))

    def step(
        self, states: Sequence["Position"], words: Sequence[str]
    ) -> tuple[Floats, list["Position"]]:
        from repass.models.nnjm.stepping import advance

        return advance(self._model, states, words, self._normalize)

    def end(self, states: Sequence["Position"]) -> Floats:
        return self.step(states, [""] * len(states))[0]
