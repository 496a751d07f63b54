"""The kinds of pass, and which of them a value of `use` names."""

from collections.abc import Callable
from pathlib import Path

from repass.errors import RepassError, suggest
from repass.passes.base import Fitted, Pass
from repass.passes.combining import Combining
from repass.passes.correcting import Correcting
from repass.passes.cutting import Cut
from repass.passes.decoding import Decoding
from repass.passes.ranking import Ranking
from repass.passes.rewriting import Step
from repass.plugins.builtin import BUILT_IN
from repass.plugins.find import find, installed

KINDS: list[type[Pass]] = [
    Ranking,
    Decoding,
    Combining,
    Correcting,
    Step,
    Cut,
]


def kind_of(use: str, locate: Callable[[str], Path] = Path) -> type[Pass]:
    """A user's class is known by its method. Anything else of theirs is a text step."""
    if ":" in use or use.endswith(".py"):
        factory = find("pass", use, locate)
        return next((each for each in KINDS if each.offers and hasattr(factory, each.offers)), Step)
    for plug_ins in (BUILT_IN.__getitem__, installed):  # the second reads every package's metadata
        names = {name: each for each in KINDS for name in each.names}
        for each in KINDS:
            if each.fitted.kind in BUILT_IN:
                names |= dict.fromkeys(plug_ins(each.fitted.kind), each)
        if use in names:
            return names[use]
    raise RepassError(f"unknown pass '{use}'. {suggest(use, names)}")


def fitted_kind(name: str) -> type[Fitted]:
    """By the name that a bundle stores."""
    return {each.fitted.kind: each.fitted for each in KINDS}[name]
