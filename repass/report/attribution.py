"""Which inputs of a combination had each word of its output.

The output is aligned with the inputs afterwards, so this serves for any method of combination.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from repass.data.anchors import edit_operations
from repass.data.nbest import NBest
from repass.data.pooling import SYSTEM, as_one
from repass.data.ranking import best_texts
from repass.metrics.normalized import straight_quotes
from repass.report.diff import words_of
from repass.report.trace import PassTrace
from repass.workers.spread import spread_each

_MOST_INPUTS = 30
_DEEPEST = 10  # of a lone list, whose hypotheses are then the inputs
_FARTHEST = 10  # words, by which one can have moved
_TASK = 200  # segments
_GROWTH = {"insert": 1, "replace": 0, "delete": -1}
_MARKS = ".,;:!?\"'()[]«»"


@dataclass(frozen=True)
class InputMatch:
    """One input against the output's words. Where neither field says otherwise, it agrees."""

    lacks: list[int]  # the places of the words that it has nowhere
    instead: dict[int, str]  # what it has in a word's place, where that is more, less or other


def inputs_of(pooled: NBest) -> Iterator[dict[str, str]]:
    """For each segment, each system's first hypothesis; or a lone list's first few, by rank."""
    for start, end in pairwise(pooled.offsets.tolist()):
        firsts: dict[str, str] = {}
        for row in range(start, end) if pooled.details else ():
            name = pooled.details and pooled.details[row].get(SYSTEM)
            if name is not None and len(firsts) < _MOST_INPUTS:
                firsts.setdefault(str(name), pooled.texts[row])
        if len(firsts) < 2:
            texts = pooled.texts[start : min(end, start + _DEEPEST)]
            firsts = {f"hypothesis {rank}": text for rank, text in enumerate(texts, 1)}
        yield firsts


class _WordIds(dict[str, int]):
    """A number for each word, in which case and attached punctuation do not count."""

    def __init__(self) -> None:
        self._plain: dict[str, int] = {}

    def __missing__(self, word: str) -> int:
        lowered = straight_quotes(word.lstrip().lower())
        self[word] = self._plain.setdefault(lowered.strip(_MARKS) or lowered, len(self._plain))
        return self[word]

    def of(self, words: Sequence[str]) -> list[int]:
        return list(map(self.__getitem__, words))


def _match(ours: list[int], words: Sequence[str], numbers: _WordIds) -> InputMatch:
    """A word that moved a little is still had."""
    theirs = numbers.of(words)
    if not ours or ours == theirs:
        return InputMatch([], {})
    unmatched, spare = [], defaultdict(list)
    # Every word of the input goes under a word of the output: an extra one, under the next.
    extra: dict[int, int] = defaultdict(int)
    edits: list[Any] = edit_operations(ours, theirs).as_list()  # its stub has another type
    for kind, at, other in edits:
        extra[min(at, len(ours) - 1)] += _GROWTH[kind]
        if kind != "insert":
            unmatched.append(at)
        if kind != "delete":
            spare[theirs[other]].append(at)
    lacks = []
    for at in unmatched:
        if near := [place for place in spare[ours[at]] if abs(place - at) <= _FARTHEST]:
            spare[ours[at]].remove(near[0])
        else:
            lacks.append(at)
    instead, shift = {}, 0
    for at in sorted(extra):
        instead[at] = "".join(words[at + shift : at + shift + 1 + extra[at]]).lstrip()
        shift += extra[at]
    return InputMatch(lacks, instead)


def match_inputs(words: Sequence[str], inputs: Mapping[str, str]) -> dict[str, InputMatch]:
    numbers = _WordIds()
    wanted = numbers.of(words)
    return {name: _match(wanted, words_of(text), numbers) for name, text in inputs.items()}


@dataclass(frozen=True)
class AttributedOutput:
    """A segment of a combination's output."""

    words: list[str]
    new: frozenset[int]  # the places of the words that the choice before it lacked
    inputs: dict[str, InputMatch]


def attribute_words(trace: PassTrace, name: str, before: Sequence[str]) -> list[AttributedOutput]:
    """Of a combination, for one set. `before` is what would have been output without it."""
    (output,) = (sets[name] for sets in trace.outputs.values())
    pooled = as_one({system: sets[name] for system, sets in trace.inputs.items()})
    rows = list(zip(best_texts(output), before, inputs_of(pooled), strict=True))
    parts = [rows[start : start + _TASK] for start in range(0, len(rows), _TASK)]
    return [each for part in spread_each(_attribute_all, parts) for each in part]


def _attribute_all(rows: Sequence[tuple[str, str, dict[str, str]]]) -> list[AttributedOutput]:
    found, numbers = [], _WordIds()
    for text, old, inputs in rows:
        words = words_of(text)
        wanted = numbers.of(words)
        each = {own: _match(wanted, words_of(own), numbers) for own in {old, *inputs.values()}}
        matches = {system: each[own] for system, own in inputs.items()}
        found.append(AttributedOutput(words, frozenset(each[old].lacks), matches))
    return found


def count_attributed(segments: Sequence[AttributedOutput]) -> dict[str, Any]:
    """How many of the output's words each input had: of all, of the new ones, and it alone."""
    inputs: dict[str, Counter[str]] = defaultdict(Counter)
    unclaimed = 0
    for each in segments:
        lacking = Counter(at for own in each.inputs.values() for at in own.lacks)
        rare = {at for at, count in lacking.items() if count == len(each.inputs) - 1}
        unclaimed += sum(count == len(each.inputs) for count in lacking.values())
        for name, own in each.inputs.items():
            counts = inputs[name]
            counts["had"] += len(each.words) - len(own.lacks)
            counts["new"] += len(each.new.difference(own.lacks))
            counts["alone"] += len(rare.difference(own.lacks))
    return {
        "total": sum(len(each.words) for each in segments),
        "new": sum(len(each.new) for each in segments),
        "in_no_input": unclaimed,
        # A crowd has too many to list.
        "inputs": {n: dict(own) for n, own in inputs.items()}
        if len(inputs) <= _MOST_INPUTS
        else {},
    }
