"""Asking a corrector for its proposals, and checking what it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from math import isfinite
from typing import Any

from repass.correctors.base import Corrector, Proposal
from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.apply import require_inputs
from repass.passes.component import Component
from repass.passes.runtime import Runtime
from repass.passes.tasks import Task, segment_keys
from repass.plugins.find import guard

Proposals = list[list[Proposal]]  # for each segment


@dataclass(frozen=True)
class Proposing(Task[Proposals]):
    verb = "Correcting"

    def run(self, built: Corrector, nbest: NBest) -> Proposals:
        name = type(built).__name__
        with guard(type(built), f"running {name}"):
            found = [list(own) for own in built.propose(nbest)]
        if len(found) != len(nbest):  # later lines would shift
            raise RepassError(f"{name} must give a list of proposals for every segment.")
        for own, size in zip(found, nbest.sizes.tolist(), strict=True):
            for each in (each for each in own if not _is_sound(each, size)):
                cause = f"{name} gave {each!r:.200}. It must give a Proposal with a text,"
                raise RepassError(f"{cause} finite numbers, and the rank of a hypothesis.")
        return found

    def join(self, parts: Sequence[Proposals]) -> Proposals:
        return [own for part in parts for own in part]

    def keys(self, nbest: NBest) -> Iterable[str]:
        return segment_keys(nbest, everything=True)

    def to_records(self, result: Proposals, nbest: NBest) -> Sequence[Any]:
        return [[*map(_record, own)] for own in result]

    def from_records(self, records: Sequence[Any]) -> Proposals:
        return [[Proposal(*each) for each in own] for own in records]


def _record(proposal: Proposal) -> list[Any]:
    text, gain, rank, scores = astuple(proposal)
    return [text, float(gain), int(rank), {key: float(value) for key, value in scores.items()}]


def _is_sound(given: object, hypotheses: int) -> bool:
    if not (isinstance(given, Proposal) and isinstance(given.text, str)):
        return False
    try:
        numbers = [given.gain, *given.scores.values()]
        return given.rank in range(hypotheses) and all(map(isfinite, numbers))
    except (TypeError, AttributeError):
        return False


def proposals_for(corrector: Component, nbest: NBest, runtime: Runtime) -> Proposals:
    """Built-in correctors are quicker than the cache, and use it only if they set `piece`."""
    traits = runtime.traits(Proposing, corrector)
    require_inputs(traits.needs, corrector.label, nbest)
    task = Proposing(corrector, "segment", traits.piece or 1)
    if traits.needs.whole_list:
        task = Proposing(corrector, "list")
    elif corrector.built_in and not traits.piece:
        task = Proposing(corrector)
    return runtime.map(task, nbest)
