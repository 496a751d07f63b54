"""What a feature is. A new one is a class with `score`, taking its options in its constructor."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from numpy.typing import ArrayLike

from repass.data.arrays import Ints
from repass.data.form import Form
from repass.data.nbest import NBest
from repass.data.sparse import Sparse


@dataclass(frozen=True)
class Needs:
    """What a feature must be given. Lists that lack it are refused before any scoring."""

    form: Form | None = None  # texts are converted to this; subwords are merged in any case
    source: bool = False
    links: bool = False
    context: tuple[str, ...] = ()  # keys that every segment must have
    columns: tuple[str, ...] = ()
    text_only: bool = False  # the score depends on the text alone, so each is scored once
    whole_list: bool = False  # a score depends on other segments, so the list is never sharded

    @property
    def sees_others(self) -> bool:
        """Whether a score depends on other segments. A text-only command's does not: it takes
        the whole list just to be started once."""
        return self.whole_list and not self.text_only


class OwnFigures(threading.local):
    """For a feature's class, as `figures`: each thread reads those of its own last call."""

    def __init__(self) -> None:
        self._figures: WeakKeyDictionary[object, dict[str, float]] = WeakKeyDictionary()

    def __get__(self, feature: object, owner: object = None) -> dict[str, float]:
        return {} if feature is None else self._figures.get(feature, {})

    def __set__(self, feature: object, figures: dict[str, float]) -> None:
        self._figures[feature] = figures


class Feature(Protocol):
    """Adds columns to a list.

    Optional: an attribute `needs: Needs`; a method `check(nbest)` that refuses a list before any
    heavy work; an attribute `figures: dict[str, float]`, set by `score`, for the run's results.
    """

    def score(self, nbest: NBest) -> Mapping[str, ArrayLike | Sparse]:
        """Columns of one value a row: natural logs, higher is better.

        The first is the main column, and takes the name that the user gives the feature;
        the others are named NAME_key. A `Sparse` stands for many columns, and their own names
        follow the one that a column in its place would have: NAME_own or NAME_key_own.
        """
        ...


def needs_of(feature: Feature) -> Needs:
    return getattr(feature, "needs", Needs())


class Steps(Protocol):
    """What a feature that reads left to right adds, to take part in a search. See docs/lattices.md.

    A state is any hashable object. Scores are one number for each state, or columns of them under
    the keys that `score` uses. Along a text, the scores add up to the text's `score`.

    It may also have any of these:

    - `key(state)`: hypotheses with equal keys merge. Without it, a state is its own key.
    - `encode(words)`: an array of numbers, which `step` then gets in place of the words.
    - `prefixes(state)`: from a start state, the `Prefixes` by which to judge an unfinished word.
    - `costly = True`, to see only the hypotheses that the other features leave.
    - `can_step = False`, if this model or these options do not read left to right.

    If `start` gives an array of integers, all states are such arrays, and nothing is looked up.
    """

    def start(self, nbest: NBest) -> Sequence[Any] | Ints:
        """A state for each segment."""
        ...

    def step(self, states: Any, words: Any) -> tuple[Any, Sequence[Any] | Ints]:
        """Each word's score after its state, and the state that follows."""
        ...

    def end(self, states: Any) -> Any:
        """The score of ending the text in each state."""
        ...


def can_step(feature: object) -> bool:
    methods = all(hasattr(feature, name) for name in ("start", "step", "end"))
    return methods and getattr(feature, "can_step", True)
