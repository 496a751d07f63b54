"""The options that all neural trainers share, and how they are laid over defaults."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from repass.errors import RepassError

_MEDIUM_TEXT, _LARGE_TEXT = 100_000, 3_000_000  # words


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options whose defaults follow a preset, or the size of the text."""

    embedding: int
    hidden: int
    layers: int = 1
    dropout: float
    batch: int  # words
    rate: float
    epochs: int | None


S = TypeVar("S", bound=Settings)
Trainer = TypeVar("Trainer", bound=Callable[..., None])


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user gave. `None` leaves an option to the `Settings`.

    Args:
        embedding: Length of word vectors; else by text size.
        hidden: Units in a layer; else by text size.
        dropout: Share dropped in training; else by text size.
        batch: Words in a step; else by text size.
        rate: Peak learning rate; else by text size.
        epochs: The most epochs; else by text size.
        patience: Stop after this many epochs without gain.
        vocabulary: The most words to keep.
        min_count: Rarer words count as unknown.
        seed: The random seed.
        language: The language of the text.
    """

    embedding: int | None = None
    hidden: int | None = None
    dropout: float | None = None
    batch: int | None = None
    rate: float | None = None
    epochs: int | None = None
    patience: int = 3
    vocabulary: int = 100_000
    min_count: int = 2
    seed: int = 1
    language: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.dropout or 0) < 1:
            remedy = "Give a share from 0 to below 1, such as 0.2."
            raise RepassError(f"dropout is {self.dropout}. {remedy}")
        check_positive(**asdict(self) | {"dropout": None, "seed": None})

    def settings(self, preset: S | None, by_size: Sequence[S], words: int, **own: Any) -> S:
        """These options and a trainer's `own`, over the preset or the defaults for so many words.

        `by_size` has the defaults for a small, a medium and a large text.
        """
        check_positive(**own)
        defaults = preset or by_size[(words >= _MEDIUM_TEXT) + (words >= _LARGE_TEXT)]
        given: Mapping[str, Any] = asdict(self) | own
        chosen = {name: given[name] for name in vars(defaults) if given.get(name) is not None}
        return replace(defaults, **chosen)


def with_shared_options(train: Trainer) -> Trainer:
    """Replace `**shared` by the fields of `Options`, in a trainer's signature and its `Args:`."""
    signature = inspect.signature(train)
    own = {name: each for name, each in signature.parameters.items() if name != "shared"}
    shared = inspect.signature(Options).parameters
    every = [*own.values(), *(each for name, each in shared.items() if name not in own)]
    vars(train)["__signature__"] = signature.replace(parameters=every)
    train.__annotations__ = {each.name: each.annotation for each in every}
    described = inspect.cleandoc(Options.__doc__ or "").partition("Args:\n")[2].splitlines()
    added = [line for line in described if line.split(":")[0].strip() not in own]
    train.__doc__ = "\n".join([inspect.cleandoc(train.__doc__ or ""), *added])
    return train


def check_positive(**options: object) -> None:
    """Of the options that are numbers."""
    for name, value in options.items():
        if isinstance(value, int | float) and value is not False and not 0 < value < math.inf:
            raise RepassError(f"{name} is {value}. Give a number above 0.")
