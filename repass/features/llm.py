"""A text's log probability under a language model behind a server."""

from dataclasses import dataclass

from repass.data.nbest import NBest
from repass.features.pretrained import TextAndContext
from repass.models.llm.client import Client


@dataclass(eq=False, kw_only=True)
class Llm(Client):
    """Log probability under a language model behind a server that scores prompts.

    A context's own log probability is included. It is the same for all of a segment's hypotheses.

    Args:
        raw: Do not detokenise or capitalise the text.
        language: The text's language. By default, it is guessed.
        context: A segment's key, whose text goes before the hypothesis.
        previous: How many earlier segments go before it.
        within: A key whose change ends the earlier segments.
    """

    raw: bool = False
    language: str | None = None
    context: str | None = None
    previous: int = 0
    within: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._inputs = TextAndContext(
            self.raw, self.language, self.context, self.previous, self.within
        )
        self.needs = self._inputs.needs

    def score(self, nbest: NBest) -> dict[str, list[float]]:
        """A prompt's first token has no score, so a mark goes first. A line break ends the text."""
        texts = (
            " ".join(filter(None, own[::-1])) for own in zip(*self._inputs(nbest), strict=True)
        )
        return {"llm": self.logprobs(f".\n{text}\n" for text in texts)}
