"""What the decoders of Hugging Face models share: their options, and how they rank."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from repass.data.nbest import NBest
from repass.decoders.timed_words import Timed
from repass.errors import missing_extra
from repass.models.pretrained.hub import at_revision
from repass.plugins.options import require


class Hypothesis(NamedTuple):
    text: str
    logprob: float
    tokens: int = 0  # what the score is divided by, if they are counted
    words: tuple[Timed, ...] = ()
    pieces: tuple[dict[str, float], ...] = ()  # of the recording, with the model's doubts on each
    ended: bool = True  # false if it was cut off at the model's limit of tokens
    reward: float = 0.0  # for the listed terms that it has

    @property
    def score(self) -> float:
        return self.logprob / max(self.tokens, 1) + self.reward


class PretrainedDecoder:
    """A decoder that runs a Hugging Face model.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, tag or commit; by default the latest.
        nbest: The most hypotheses for a segment.
        beam: The beam's width; by default `nbest`.
    """

    piece = 32

    def __init__(self, model: str, revision: str | None, nbest: int, beam: int) -> None:
        require(nbest >= 1, "nbest must be at least 1.")
        require(beam >= nbest, f"a beam of {beam} cannot give {nbest} hypotheses. Widen it.")
        self._name, self._nbest, self._beam = at_revision(model, revision), nbest, beam

    def files(self) -> list[Path]:
        return [Path(self._name)] if Path(self._name).is_dir() else []

    def _best(self, found: Iterable[Hypothesis]) -> list[Hypothesis]:
        """Other tokens may spell the same text; the best of them stands for it."""
        distinct: dict[str, Hypothesis] = {}
        for hypothesis in sorted(found, key=lambda each: -each.score):
            distinct.setdefault(hypothesis.text, hypothesis)
        return list(distinct.values())[: self._nbest]


def require_extra(extra: str, decoder: str, *modules: str) -> None:
    if not all(map(find_spec, ("transformers", *modules))):
        raise missing_extra(extra, f"the decoder '{decoder}'")


def as_nbest(lists: Sequence[Sequence[Hypothesis]], columns: Sequence[str]) -> NBest:
    """With `score`, and with these fields of the hypotheses as further columns."""
    texts = [[each.text for each in own] for own in lists]
    nbest = NBest.from_lists(texts, [[each.score for each in own] for own in lists])
    rows = [each for own in lists for each in own]
    return nbest.with_features({name: [getattr(row, name) for row in rows] for name in columns})
