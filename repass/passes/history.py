"""One set's output before the first pass and after each pass, for scoring and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from repass.data.nbest import NBest
from repass.data.pooling import as_one
from repass.data.ranking import best_texts, first_choices
from repass.passes.base import Fitted, Rewrite, Systems
from repass.passes.cutting import merge
from repass.passes.runtime import SOLE, Runtime

Choices = dict[str, list[str]]  # each system's output

_STYLES = ("tokenize", "retokenize", "detokenize", "lowercase", "recase")


@dataclass(frozen=True)
class History:
    first: Systems  # each system's list as read, or else what its last decoder made
    outputs: Sequence[Choices | None]  # the first pass's, then each pass's
    finishing: Sequence[Rewrite]  # the text steps after the last decoder
    segments: NBest  # a list with the set's own ids, source and context
    lists: Sequence[Systems]  # after each pass, for their words' times and other details
    candidates: NBest | None  # `first` and what passes added to it, if they added any

    def choices(self, leaders: Sequence[str]) -> list[list[str] | None]:
        """The output of those systems, one for each point in the history."""
        pairs = zip(self.outputs, leaders, strict=True)
        return [each[leader] if each else None for each, leader in pairs]


def history_of(
    passes: Sequence[Fitted],
    states: Sequence[Systems],
    proposed: Sequence[NBest],
    runtime: Runtime,
    scored: bool,
) -> History:
    """`states` are the lists as read, and then after each pass.

    Output that will be `scored` is put in its final case and tokenisation, so that neither counts
    as a gain. A set has no output until it is decoded, nor while its segments are split.
    """
    restyling = scored and any(each.chooses for each in passes)

    def steps(among: Sequence[Fitted], system: str) -> list[Rewrite]:
        view = runtime.apart().at(system=system)
        return [rewrite for each in among if (rewrite := each.rewriting(view))]

    def chosen(nbest: NBest, system: str, start: int) -> list[str]:
        best = first_choices(nbest)
        for step in steps([p for p in passes[start:] if restyling and p.use in _STYLES], system):
            best = step(best)
        return best_texts(best)

    decoded = 0
    first, since = dict(states[0]), dict.fromkeys(states[0], 0)
    for done, each in enumerate(passes, 1):
        if each.kind == "decoder":
            first = {s: n if each.is_for(s) else first[s] for s, n in states[done].items()}
            since |= dict.fromkeys(filter(each.is_for, first), decoded := done)
    segments = next(iter(states[0].values()))
    outputs: list[Choices | None] = [
        {system: chosen(nbest, system, done) for system, nbest in systems.items()}
        if done >= decoded and all(nbest.ids == segments.ids for nbest in systems.values())
        else None
        for done, systems in enumerate(states)
    ]
    if decoded:
        outputs[0] = {s: chosen(merge(nbest), s, since[s]) for s, nbest in first.items()}
    lists, candidates = [*first.values(), *proposed], None
    if proposed and all(nbest.ids == segments.ids for nbest in lists):
        bare = (replace(own, features={}, lattices=None) for own in lists)
        candidates = as_one({str(n): own for n, own in enumerate(bare)})
    return History(first, outputs, steps(passes[decoded:], SOLE), segments, states[1:], candidates)
