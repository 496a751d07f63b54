"""Word errors against a reference that has alternatives and optional words, as in `sclite -D`."""

from collections.abc import Callable, Sequence

import numpy as np

from repass.data.arrays import Ints
from repass.data.references import Choice, OptionalWord, Parts

LONGEST = 50_000  # words in a hypothesis or a reference, with all its alternatives

# One integer orders the paths: by edits, then by substitutions, then by the reference's length.
_WORD, _SUBSTITUTION, _EDIT = 1, 1 << 20, 1 << 40

Split = Callable[[str], Sequence[str]]


def count_words(parts: Parts, split: Split) -> int:
    return sum(
        sum(count_words(option, split) for option in part.options)
        if isinstance(part, Choice)
        else len(split(part if isinstance(part, str) else part.words))
        for part in parts
    )


def closest_reading(
    parts: Parts, hypotheses: Sequence[Sequence[str]], split: Split
) -> tuple[Ints, Ints]:
    """For each hypothesis, the fewest edits to any reading of the reference, and its length.

    An optional word that is left out is counted as correct, so it adds to the length.
    """
    numbers: dict[str, int] = {}
    lengths = [len(words) for words in hypotheses]
    ids = np.full((len(hypotheses), max(lengths)), -1)
    for row, words in enumerate(hypotheses):
        ids[row, : len(words)] = [numbers.setdefault(word, len(numbers)) for word in words]
    insertions = np.arange(ids.shape[1] + 1) * _EDIT

    def after(costs: Ints, parts: Parts) -> Ints:
        """`costs[h, j]` is that of the best way to have met the first j words of hypothesis h."""
        for part in parts:
            if isinstance(part, Choice):
                before, costs = costs, after(costs, part.options[0])
                for option in part.options[1:]:
                    costs = np.minimum(costs, after(before, option))
                continue
            for word in split(part if isinstance(part, str) else part.words):
                met = costs[:, :-1] + (ids != numbers.get(word, -2)) * (_EDIT + _SUBSTITUTION)
                costs = costs + (0 if isinstance(part, OptionalWord) else _EDIT)
                np.minimum(costs[:, 1:], met, out=costs[:, 1:])
                costs = np.minimum.accumulate(costs - insertions, axis=1) + (insertions + _WORD)
        return costs

    costs = after(np.tile(insertions, (len(ids), 1)), parts)[np.arange(len(ids)), lengths]
    return costs // _EDIT, costs % _SUBSTITUTION
