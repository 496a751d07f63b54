"""A text's log probability under a pretrained left-to-right model, such as GPT-2."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from repass.data.arrays import Floats
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.features.language_model import MERGED_ON
from repass.features.pretrained import TextAndContext, require_transformers
from repass.models.hardware import Precision
from repass.models.pretrained.hub import at_revision
from repass.models.pretrained.natural import natural

if TYPE_CHECKING:
    from repass.models.pretrained.causal import Scored


class _Text(NamedTuple):
    form: Form
    context: str
    words: tuple[str, ...]
    scored: "Scored"


class Causal:
    """The log probability under a pretrained left-to-right model, such as GPT-2.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        raw: Do not detokenise or capitalise the text.
        language: For detokenising; by default the list's, or English.
        context: A segment's key, whose text goes before the hypothesis.
        previous: How many earlier segments go before it.
        stride: Drop that many of them at once. Segments in between share their context's cost.
        within: A key whose change ends the earlier segments.
        end: Score the end token too.
        window: The most tokens read at once; by default the model's.
        batch_tokens: Tokens in a batch; by default 1024, or 8192 on a GPU.
        precision: Of the matrix products; by default the hardware's fastest.
    """

    costly = True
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
        stride: int = 1,
        within: str | None = None,
        end: bool = True,
        window: int | None = None,
        batch_tokens: int | None = None,
        precision: Precision = "float32",
    ) -> None:
        self._inputs = TextAndContext(raw, language, context, previous, within, stride)
        self.needs = self._inputs.needs
        require_transformers("causal")
        from repass.models.pretrained.causal import CausalModel

        self.model = CausalModel(at_revision(model, revision), end, window, batch_tokens, precision)

    def score(self, nbest: NBest) -> dict[str, Floats]:
        return {"causal": self.model.score(*self._inputs(nbest))}

    def start(self, nbest: NBest) -> list[_Text]:
        from repass.models.pretrained.causal import Scored

        contexts = self._inputs(nbest)[1]
        return [_Text(nbest.form, contexts[row], (), Scored()) for row in nbest.offsets[:-1]]

    def step(
        self, states: Sequence[_Text], words: Sequence[str]
    ) -> tuple[list[float], list[_Text]]:
        pairs = zip(states, words, strict=True)
        return self._grown([own._replace(words=(*own.words, word)) for own, word in pairs], False)

    def end(self, states: Sequence[_Text]) -> list[float]:
        return self._grown(states, True)[0]

    def key(self, state: _Text) -> tuple[str, ...]:
        return state.words[-MERGED_ON:]

    def _grown(self, states: Sequence[_Text], end: bool) -> tuple[list[float], list[_Text]]:
        """Each text is written out anew, since a word can change how the last one is written."""
        texts = written = [" ".join(own.words) for own in states]
        if not self._inputs.raw:
            written = natural(texts, states[0].form, self._inputs.language)
        if not end:  # the full stop that an unpunctuated text is given waits for its end
            pairs = zip(texts, written, strict=True)
            written = [new if old[-1] == "." else new.removesuffix(".") for old, new in pairs]
        contexts, known = [own.context for own in states], [own.scored for own in states]
        found = list(zip(states, self.model.extend(written, contexts, known, end), strict=True))
        scores = [new.log_prob - own.scored.log_prob for own, new in found]
        return scores, [own._replace(scored=new) for own, new in found]
