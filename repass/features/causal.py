"""A text's log probability under a pretrained left-to-right model, such as GPT-2."""

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.features.pretrained import TextAndContext, require_transformers
from repass.models.pretrained.hub import at_revision


class Causal:
    """`model` is a name on the Hugging Face hub, or a folder. See docs/pretrained.md."""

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
        end: bool = True,
        window: int | None = None,
        batch_tokens: int | None = None,
    ) -> None:
        self._inputs = TextAndContext(raw, language, context, previous, within)
        self.needs = self._inputs.needs
        require_transformers("causal")
        from repass.models.pretrained.causal import CausalModel

        self.model = CausalModel(at_revision(model, revision), end, window, batch_tokens)

    def score(self, nbest: NBest) -> dict[str, Floats]:
        return {"causal": self.model.score(*self._inputs(nbest))}
