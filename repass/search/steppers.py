"""Features as a search uses them: weighted, in their own form, and with numbers for states."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from repass.data.arrays import Floats, Ints, offsets_of
from repass.data.nbest import NBest
from repass.data.ranking import is_broken
from repass.errors import RepassError
from repass.features import apply
from repass.features.base import Feature, Steps, needs_of
from repass.models.prefixes import Prefixes
from repass.plugins.find import guard

FORBIDDEN = -1e9  # a broken score. It is finite, so that a path is found even if all have one


class Spelled(NamedTuple):
    """Word i is `tokens[offsets[i]:offsets[i + 1]]`: in a model's form, none or several."""

    tokens: NDArray[Any]
    offsets: Ints


class Stepper:
    """One feature, for one search of a list's segments.

    `weights` has a weight for each of the feature's keys, of which the main one is first.
    """

    def __init__(
        self, feature: Steps, label: str, weights: Mapping[str, float], nbest: NBest
    ) -> None:
        self.feature, self.weights = feature, weights
        self.weight = next(iter(weights.values()))
        self.costly: bool = getattr(feature, "costly", False)
        self._label, self._form = label, nbest.form
        self._wanted = needs_of(cast(Feature, feature)).form
        self._tokens: dict[str, list[str]] = {}
        # States that are objects: each one's number, each number's state and key, and past steps.
        self._numbers: dict[Hashable, int] = {}
        self._key_numbers: dict[Hashable, int] = {}
        self._states: list[Any] = []
        self._keys: list[int] = []
        self._known: dict[tuple[int, Any], tuple[float, int]] = {}
        first = self._call("start", apply.in_form(nbest, self._wanted))
        self.first = apply.checked_states(first, label, len(nbest))
        self.start = self._numbered(self.first)

    def spell(self, words: Sequence[str]) -> Spelled:
        if new := [word for word in dict.fromkeys(words) if word not in self._tokens]:
            texts = apply.texts_in_form(new, self._form, self._wanted)
            self._tokens.update(zip(new, map(str.split, texts), strict=True))
        each = [self._tokens[word] for word in words]
        with self._guard():
            tokens = apply.encoded(self.feature, list(chain.from_iterable(each)))
        return Spelled(tokens, offsets_of(list(map(len, each))))

    def step(self, states: Ints, words: Spelled, labels: Ints) -> tuple[Floats, Ints]:
        """The weighted score of each label's word after its state, and the state that follows."""
        scores, states = np.zeros(len(states)), states.copy()
        rows, at, ends = np.arange(len(states)), words.offsets[labels], words.offsets[labels + 1]
        while len(going := np.flatnonzero(at < ends)):
            rows, at, ends = rows[going], at[going] + 1, ends[going]
            own, states[rows] = self._step(states[rows], words.tokens[at - 1])
            scores[rows] += own
        return scores, states

    def end(self, states: Ints) -> Floats:
        distinct, places = np.unique(states, return_inverse=True)
        given = [self._states[at] for at in distinct.tolist()] if self._states else distinct
        return self._weighted(self._call("end", given), len(distinct))[places]

    def prefixes(self) -> list[Prefixes]:
        """For each segment."""
        return [self._call("prefixes", state) for state in self.first.tolist()]

    def keys(self, states: Ints) -> Ints:
        if not self._states:
            return states
        return np.fromiter(map(self._keys.__getitem__, states.tolist()), np.int64, len(states))

    def _step(self, states: Ints, tokens: NDArray[Any]) -> tuple[Floats, Ints]:
        if not self._states:
            return self._ask(states, tokens)
        pairs = list(zip(states.tolist(), tokens.tolist(), strict=True))
        if new := {pair: row for row, pair in enumerate(pairs) if pair not in self._known}:
            given = [self._states[state] for state, _ in new]
            scores, after = self._ask(given, tokens[list(new.values())])
            found = zip(scores.tolist(), after.tolist(), strict=True)
            self._known.update(zip(new, found, strict=True))
        scores, after = map(np.array, zip(*map(self._known.__getitem__, pairs), strict=True))
        return scores, after

    def _ask(self, states: Any, words: NDArray[Any]) -> tuple[Floats, Ints]:
        returned = self._call("step", states, apply.plain(words))
        scores, after = apply.checked_step(returned, self._label, len(states))
        return self._weighted(scores, len(states)), self._numbered(after)

    def _numbered(self, states: NDArray[Any]) -> Ints:
        if self.first.dtype != object:
            return states
        key, numbers = getattr(self.feature, "key", None), []
        with self._guard():
            for state in states.tolist():
                number = self._numbers.setdefault(state, len(self._states))
                if number == len(self._states):
                    self._states.append(state)
                    own = self._key_numbers.setdefault(key(state), number) if key else number
                    self._keys.append(own)
                numbers.append(number)
        return np.array(numbers, np.int64)

    def _weighted(self, scores: object, count: int) -> Floats:
        columns = apply.checked_columns(scores, self._label, count)
        if not isinstance(scores, Mapping):
            columns = {next(iter(self.weights)): columns[self._label]}
        total = np.zeros(count)
        for key, column in cast(Mapping[str, Floats], columns).items():
            if key not in self.weights:
                raise RepassError(
                    f"'{self._label}' steps with a column '{key}' that `score` lacks."
                )
            broken = is_broken(column)
            total += np.where(broken, 0.0, column) * self.weights[key] + broken * FORBIDDEN
        return total

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._guard():
            return getattr(self.feature, method)(*arguments)

    def _guard(self) -> Any:
        return guard(type(self.feature), f"searching with '{self._label}'")


def stepper_for(
    feature: Any, name: str | None, label: str, weights: Mapping[str, float], nbest: NBest
) -> Stepper | None:
    """None if its columns have no weight, or if it reads words where the list has subwords."""
    wanted = needs_of(feature).form
    if nbest.form.subwords not in (None, wanted and wanted.subwords):
        return None
    columns = apply.score_columns(feature, label, nbest.take([0]))
    names = zip(columns, apply.name_columns(columns, name), strict=True)
    own = {key: weights.get(column, 0.0) for key, column in names}
    return Stepper(feature, label, own, nbest) if any(own.values()) else None
