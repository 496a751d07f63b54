"""A text's pseudo-log-likelihood under a pretrained masked model, such as BERT."""

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.pretrained import TextAndContext, require_transformers
from repass.models.hardware import Precision
from repass.models.pretrained.hub import at_revision


class Masked:
    """The pseudo-log-likelihood under a pretrained masked model, such as BERT.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        raw: Do not detokenise or capitalise the text.
        language: For detokenising; by default the list's, or English.
        context: A segment's key, whose text goes before the hypothesis.
        previous: How many earlier segments go before it.
        within: A key whose change ends the earlier segments.
        window: The most tokens read at once; by default the model's.
        batch_tokens: Tokens in a batch; by default 1024, or 8192 on a GPU.
        precision: Of the matrix products; by default the hardware's fastest.
    """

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
