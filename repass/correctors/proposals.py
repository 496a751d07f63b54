"""From edits with gains to a corrector's proposals."""

import math
from collections.abc import Callable, Iterable, Mapping

from repass.correctors.base import Proposal
from repass.correctors.sentences import Edit

_ALTERNATIVES = 4


def proposals_of(
    gains: Mapping[Edit, float], printed: Callable[[Iterable[Edit]], str]
) -> list[Proposal]:
    """First the text with all the edits that gain, and then with one doubtful edit more or less.

    The alternatives are for features and tuned weights to choose, or to win if the first fails a
    check. The edits must not overlap.
    """
    best = {edit for edit, gain in gains.items() if gain > 0}
    doubtful = sorted(gains, key=lambda edit: abs(gains[edit]))[:_ALTERNATIVES]
    return [
        Proposal(printed(own), math.fsum(map(gains.__getitem__, own)), scores={"edits": len(own)})
        for own in (best, *(best ^ {edit} for edit in doubtful))
        if own
    ]
