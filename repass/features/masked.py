"""A text's pseudo-log-likelihood under a pretrained masked model, such as BERT."""

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.pretrained import TextAndContext, require_transformers
from repass.models.hardware import Precision
from repass.models.pretrained.hub import at_revision


class Masked:
    """`model` is a name on the Hugging Face hub, or a folder. See docs/pretrained.md."""

    precision_by_hardware = True

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        raw: bool = False,
        language: str | None = None,
        context: str | None = None,
        previous: int = 0,
        within: str | None = None,
        window: int | None = None,
        batch_tokens: int | None = None,
        precision: Precision = "float32",
    ) -> None:
        self._inputs = TextAndContext(raw, language, context, previous, within)
        self.needs = self._inputs.needs
        require_transformers("masked")
        from repass.models.pretrained.masked import MaskedModel

        self.model = MaskedModel(at_revision(model, revision), window, batch_tokens, precision)

    def score(self, nbest: NBest) -> dict[str, Floats]:
        return {"masked": self.model.score(*self._inputs(nbest))}
