"""What the features of pretrained models share: the extra, and the text that a model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from repass.data.nbest import NBest
from repass.data.ranking import best_rows
from repass.data.sides import side_form, side_texts
from repass.errors import RepassError, missing_extra, segment_name
from repass.features.base import Needs
from repass.models.pretrained.natural import natural


def require_transformers(kind: str) -> None:
    if not (find_spec("transformers") and find_spec("torch")):
        raise missing_extra("transformers", f"the feature '{kind}'")


def hypotheses(nbest: NBest, raw: bool, language: str | None) -> list[str]:
    if raw:
        return list(nbest.texts)
    return natural(nbest.texts, nbest.form, language)


@dataclass(frozen=True)
class TextAndContext:
    """How a language model is shown a list: each hypothesis, and the text before it."""

    raw: bool
    language: str | None
    context: str | None
    previous: int
    within: str | None
    stride: int = 1

    def __post_init__(self) -> None:
        if self.previous < 0:
            raise RepassError(f"previous is {self.previous}, but must be 0 or more.")
        if self.within and not self.previous:
            raise RepassError("within limits the previous segments, so set previous too.")
        if not 1 <= self.stride <= self.previous + 1:
            raise RepassError(f"stride is {self.stride}, but must be from 1 to previous + 1.")

    @property
    def needs(self) -> Needs:
        keys = tuple(key for key in (self.context, self.within) if key)
        text_only = not (self.context or self.previous)
        return Needs(context=keys, text_only=text_only, whole_list=self.previous > 0)

    def __call__(self, nbest: NBest) -> tuple[list[str], list[str]]:
        """Each row's text and context.

        A context runs as a dialogue does: the prompt and first-pass choice of each previous
        segment, then the segment's own prompt.
        """
        texts = hypotheses(nbest, self.raw, self.language)
        prompts, groups = _values(nbest, self.context), _values(nbest, self.within)
        if self.context and not self.raw:
            language = self.language or nbest.form.language
            prompts = natural(prompts, side_form(nbest, self.context), language)
        choices = [texts[row] for row in best_rows(nbest).tolist()]
        contexts = []
        for segment, earlier in enumerate(earlier_segments(groups, self.previous, self.stride)):
            turns = [turn for s in earlier for turn in (prompts[s], choices[s])]
            contexts.append(" ".join(filter(None, map(str.strip, [*turns, prompts[segment]]))))
        return texts, [contexts[segment] for segment in nbest.segment_of.tolist()]


def earlier_segments(groups: Sequence[object], previous: int, stride: int = 1) -> Iterator[range]:
    """For each segment, up to `previous` that come just before it in the same group.

    The first of them moves on by `stride` segments at a time.
    """
    first = 0
    for segment, group in enumerate(groups):
        if group != groups[first]:
            first = segment
        elif segment - first > previous:
            first += stride
        yield range(first, segment)


def _values(nbest: NBest, key: str | None) -> list[str]:
    if not key:
        return [""] * len(nbest)
    for name, context in zip(nbest.ids, nbest.context or [{}] * len(nbest), strict=True):
        if key not in context:
            raise RepassError(f"{segment_name(name)} has no '{key}'. Give every segment that key.")
    return list(side_texts(nbest, key))
