"""One set's way through the passes: its first pass, and what would be output after each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from repass.data.nbest import NBest
from repass.data.ranking import best_texts, first_choices
from repass.passes.cutting import merge

ALONE = ""  # the name of the system where there is only one, as after a combination

Systems = Mapping[str, NBest]
Choices = dict[str, list[str]]  # each system's output
Rewrite = Callable[[NBest], NBest]

_STYLES = ("tokenize", "retokenize", "detokenize", "lowercase", "recase")


def named(set_name: str, system: str) -> str:
    """One system's list of one set, in messages and results."""
    return set_name if system == ALONE else f"{set_name}/{system}"


class Followed(Protocol):
    """A pass, while it is tuned or afterwards."""

    @property
    def kind(self) -> str: ...

    @property
    def use(self) -> str: ...

    def is_for(self, system: str) -> bool: ...

    def rewriting(self, system: str) -> tuple[str, Rewrite] | None:
        """If this pass rewrites that system's output, a digest of how, and the function."""


@dataclass(frozen=True)
class Course:
    first: Systems  # each system's list as read, or else what its last decoder made
    history: Sequence[Choices | None]  # the first pass's output, then each pass's
    finishing: Mapping[str, Rewrite]  # the text passes after the last decoder

    def choices(self, leaders: Sequence[str]) -> list[list[str] | None]:
        """The history of those systems' output, one for each point in it."""
        pairs = zip(self.history, leaders, strict=True)
        return [each[leader] if each else None for each, leader in pairs]


def follow(passes: Sequence[Followed], states: Sequence[Systems], scored: bool) -> Course:
    """`states` are the lists as read, and then after each pass.

    Output that will be `scored` is put in its final case and tokenisation, so that neither counts
    as a gain. A set has no output until it is decoded, nor while its segments are split.
    """
    restyling = scored and any(each.kind not in ("step", "cut") for each in passes)

    def chosen(nbest: NBest, system: str, start: int) -> list[str]:
        styles = [each for each in passes[start:] if restyling and each.use in _STYLES]
        best = first_choices(nbest)
        for rewrite in finishing(styles, system).values():
            best = rewrite(best)
        return best_texts(best)

    decoded = 0
    first, since = dict(states[0]), dict.fromkeys(states[0], 0)
    for done, each in enumerate(passes, 1):
        if each.kind == "decoder":
            first = {s: n if each.is_for(s) else first[s] for s, n in states[done].items()}
            since |= dict.fromkeys(filter(each.is_for, first), decoded := done)
    ids = next(iter(states[0].values())).ids
    history: list[Choices | None] = [
        {system: chosen(nbest, system, done) for system, nbest in lists.items()}
        if done >= decoded and all(nbest.ids == ids for nbest in lists.values())
        else None
        for done, lists in enumerate(states)
    ]
    if decoded:
        history[0] = {s: chosen(merge(nbest), s, since[s]) for s, nbest in first.items()}
    return Course(first, history, finishing(passes[decoded:], ALONE))


def finishing(passes: Sequence[Followed], system: str) -> dict[str, Rewrite]:
    """What these passes do to a system's text before the user sees it, each by its digest."""
    found = [each.rewriting(system) for each in passes]
    return {f"{at} {each[0]}": each[1] for at, each in enumerate(filter(None, found))}
