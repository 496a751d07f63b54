"""What a pass is. A new one is a class with this method, with its options in its constructor."""

from typing import Protocol

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.plugins.find import guard


class Pass(Protocol):
    """Says which hypotheses compete. The run adds its features, tunes their weights and sorts."""

    def candidates(self, nbest: NBest) -> NBest: ...


def candidates_of(pass_: Pass, nbest: NBest) -> NBest:
    """With a user's mistakes as errors, since a lost segment would shift every later line."""
    name = type(pass_).__name__
    with guard(type(pass_), f"running {name}"):
        found = pass_.candidates(nbest)
    if not isinstance(found, NBest) or found.ids != nbest.ids:
        raise RepassError(f"{name} must give an NBest with a hypothesis or more for every segment.")
    return found
