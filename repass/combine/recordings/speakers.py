"""Who said each word of a combination: labels are matched across sources, voted on and smoothed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from repass.data.arrays import Bools, Floats, Ints
from repass.data.channels import best_pairs
from repass.data.formats.rttm import speakers_at
from repass.data.transcripts import Transcript, aligned, forward_filled

_NEAR = 1.0  # seconds from a turn, within which a word that is in none is taken to belong to it
_DIARIZER = 1.25  # the weight of a diarisation, which was given for nothing but its speakers
_CHANGES = 10  # so many changes of speaker show a source's habits
_BESIDE = 2  # units from a break, which count as beside it
_PHRASE = 40  # units; a text whose breaks are further apart says nothing of where changes belong
_MISSED, _ASTRAY = 0.2, 0.4  # shares of its changes: not at a break; and not even beside one
_SWITCH, _SWITCH_AT_BREAK = 6.0, 0.4  # what a change costs, in units, when changes are moved


@dataclass(frozen=True)
class Source:
    """One system's or diarisation's speaker labels for the output's units."""

    labels: Ints  # into `names`, or -1
    names: Sequence[str]
    timed: bool = False  # it is a diarisation, whose turns only roughly fit the words' times


def of_system(output: Transcript, own: Transcript) -> Source:
    used, labels = np.unique(np.append(own.words.speakers[own.rows], -1), return_inverse=True)
    names = [own.words.speaker_names[at] for at in used[1:]]
    if len(names) < 2 and labels[:-1].all():  # one label needs no alignment
        return Source(np.full(len(output), len(names) - 1), names)
    return Source(labels[aligned(output.keys, own.keys)[0]] - 1, names)


def of_turns(output: Transcript, turns: Sequence[Mapping[str, Any]]) -> Source:
    given = speakers_at(
        turns, output.starts.tolist(), (output.ends - output.starts).tolist(), _NEAR
    )
    numbers = {name: at for at, name in enumerate(dict.fromkeys(t["speaker"] for t in turns))}
    labels = np.array([numbers.get(name, -1) for name in given], np.int64)
    return Source(labels, [*map(str, numbers)], timed=True)


def tells_apart(source: Source) -> bool:
    return len(set(np.unique(source.labels).tolist()) - {-1}) > 1


def vote(sources: Sequence[Source], breaks: Bools) -> tuple[Source, bool]:
    """A label for every unit, given the units that begin a phrase; and whether to doubt them.

    Changes of speaker that often just miss a break are moved to it. A source whose changes fall
    anywhere is used only if all are like that, and alone it is left as it is.
    """
    changes = [np.flatnonzero(np.diff(forward_filled(source.labels))) + 1 for source in sources]
    near = np.convolve(breaks, np.ones(2 * _BESIDE + 1))[_BESIDE:-_BESIDE] > 0
    missed, astray = (
        np.array([np.count_nonzero(~mask[own]) / (len(own) + 1) for own in changes])
        for mask in (breaks, near)
    )
    judged = np.array([len(own) >= _CHANGES for own in changes]) & (breaks.mean() > 1 / _PHRASE)
    lost = judged & (astray > _ASTRAY)
    weights = np.where([own.timed for own in sources], _DIARIZER, 1) * (1 - missed / 4 - astray / 2)
    order = [at for at in np.argsort(-weights, kind="stable") if lost.all() or not lost[at]]
    weights, first = weights[order], order[0]
    labels, names = _matched([sources[at] for at in order], weights)
    if len(order) > 2:  # squared, since poor sources err together more often than by chance
        weights = (weights * _by_agreement(labels, len(names))) ** 2
    doubtful = len(sources) == 1 and lost[0]
    movable = len(sources) > 1 or astray[0] < _ASTRAY / 2
    noisy = judged[first] and movable and (missed[first] > _MISSED or sources[first].timed)
    starts = np.unique(np.concatenate([np.flatnonzero(breaks), *changes]))
    costs = np.where(breaks[starts], _SWITCH_AT_BREAK * noisy, _SWITCH * noisy + 1e-6)
    scores = np.add.reduceat(_scores(labels, weights, len(names)), starts)
    path = _best_path(scores, costs * weights.max())
    return Source(np.repeat(path, np.diff(starts, append=len(breaks))), names), bool(doubtful)


def _scores(labels: Sequence[Ints], weights: Floats, speakers: int) -> Floats:
    """Each unit's votes for each speaker."""
    scores = np.zeros((len(labels[0]), speakers + 1))
    for own, weight in zip(labels, weights, strict=False):
        scores[np.arange(len(own)), own] += weight
    return scores[:, :-1]


def _matched(sources: Sequence[Source], weights: Floats) -> tuple[list[Ints], list[str]]:
    """Map each source's labels to the earlier sources' speakers, by greatest overlap."""
    matched, names = [sources[0].labels], list(sources[0].names)
    for source in sources[1:]:
        scores = _scores(matched, weights, len(names))
        overlaps = np.array([scores[source.labels == at].sum(0) for at in range(len(source.names))])
        columns = best_pairs(overlaps)
        for at, name in enumerate(source.names):
            if columns[at] < 0 or not overlaps[at, columns[at]]:
                columns[at] = len(names)
                names.append(_unused(name, names))
            elif _is_name(name) and not _is_name(names[columns[at]]) and name not in names:
                names[columns[at]] = name
        matched.append(np.array([*columns, -1])[source.labels])
    return matched, names


def _by_agreement(labels: Sequence[Ints], speakers: int) -> Floats:
    """Each source's weight: the log odds of its accuracy. If errors are independent, two sources
    agree as often as the product of their accuracies."""

    def agreement(one: Ints, other: Ints) -> float:
        both = (one >= 0) & (other >= 0)
        return float(((one == other)[both].sum() + 1) / (both.sum() + 2))

    rates = np.array([[agreement(one, other) for other in labels] for one in labels])
    trios = [list(combinations({*range(len(labels))} - {i}, 2)) for i in range(len(labels))]
    squares = [
        np.median([rates[i, j] * rates[i, k] / rates[j, k] for j, k in own])
        for i, own in enumerate(trios)
    ]
    right = np.sqrt(squares).clip(0.01, 0.995)
    return np.asarray(np.log(right / (1 - right) * max(speakers - 1, 1)).clip(0.1))


def _is_name(label: str) -> bool:
    """Whether a label is a name, such as Anna, rather than A, 2 or SPEAKER_01."""
    return len(label) > 2 and not any(map(str.isdigit, label)) and "speaker" not in label.lower()


def _unused(name: str, names: Sequence[str]) -> str:
    tries = (name, *(f"{name}-{number}" for number in range(2, len(names) + 3)))
    return next(each for each in tries if each not in names)


def _best_path(scores: Floats, costs: Floats) -> Ints:
    """The Viterbi path of speakers over runs of units, with a cost for each change."""
    totals, best = np.zeros((len(scores) + 1, scores.shape[1])), np.zeros(len(scores), np.int64)
    for at, cost in enumerate(costs.tolist()):
        totals[at + 1] = np.maximum(totals[at], totals[at].max() - cost) + scores[at]
    speaker = totals[-1].argmax()
    for at in reversed(range(len(scores))):
        best[at] = speaker
        if totals[at, speaker] < totals[at].max() - costs[at]:
            speaker = totals[at].argmax()
    return best
