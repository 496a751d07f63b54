"""Who said each word of a combination: labels are matched across sources, voted on and smoothed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from repass.data.arrays import Bools, Floats, Ints
from repass.data.channels import best_pairs
from repass.data.transcripts import Transcript, aligned, filled

_NEAR = 1.0  # seconds from a turn, within which a word that is in none is taken to belong to it
_DIARIZER = 1.25  # the weight of a diarisation, which was given for nothing but its speakers
_UNTIDY, _CHANGES = 0.2, 10  # with such a share and number of changes mid-phrase, they are noise
_SWITCH, _SWITCH_AT_BREAK = 6.0, 0.4  # what a change of speaker costs then, in words


@dataclass(frozen=True)
class Source:
    """One opinion on the speakers of the output's units."""

    labels: Ints  # into `names`, or -1
    names: Sequence[str]
    weight: float = 1.0


def of_system(output: Transcript, own: Transcript) -> Source:
    labels = own.words.speakers[own.rows]
    if labels.min(initial=2**30) >= labels.max(initial=-1):  # one label needs no alignment
        return Source(np.full(len(output), labels.max(initial=-1)), own.words.speaker_names)
    return Source(np.append(labels, -1)[aligned(output.keys, own.keys)[0]], own.words.speaker_names)


def of_turns(output: Transcript, turns: Sequence[Mapping[str, Any]]) -> Source:
    """Where turns overlap, the one that began first has the floor."""
    names = list(dict.fromkeys(str(turn["speaker"]) for turn in turns))
    labels, distances = np.full(len(output), -1), np.full(len(output), _NEAR)
    middles = np.fmax.accumulate(np.nan_to_num(output.middles, nan=-np.inf))
    for turn in sorted(turns, key=lambda turn: turn["start"]):
        near = slice(*middles.searchsorted([turn["start"] - _NEAR, turn["end"] + _NEAR]))
        distance = np.maximum(turn["start"] - middles[near], middles[near] - turn["end"]).clip(0)
        labels[near][distance < distances[near]] = names.index(str(turn["speaker"]))
        distances[near] = np.minimum(distance, distances[near])
    return Source(labels, names, _DIARIZER)


def tells_apart(source: Source) -> bool:
    return len(set(np.unique(source.labels).tolist()) - {-1}) > 1


def vote(sources: Sequence[Source], breaks: Bools) -> Source:
    """A label for every unit. `breaks` are the units that begin a phrase.

    A source whose speakers change in mid-phrase counts for less, and its changes move to a break.
    """
    changes = [np.flatnonzero(np.diff(filled(source.labels))) + 1 for source in sources]
    untidy = np.array([np.count_nonzero(~breaks[own]) for own in changes])
    shares = untidy / (np.array(list(map(len, changes))) + 1)
    weights = np.array([source.weight for source in sources]) * (1 - shares / 2)
    order = np.argsort(-weights, kind="stable").tolist()
    scores, names = _matched([sources[at] for at in order], weights[order])
    noisy = shares[order[0]] > _UNTIDY and untidy[order[0]] >= _CHANGES
    starts = np.unique(np.concatenate([np.flatnonzero(breaks), *changes]))
    costs = np.where(breaks[starts], _SWITCH_AT_BREAK * noisy, _SWITCH * noisy + 1e-6)
    path = _best_path(np.add.reduceat(scores, starts), costs * weights.max())
    return Source(np.repeat(path, np.diff(starts, append=len(breaks))), names)


def _matched(sources: Sequence[Source], weights: Floats) -> tuple[Floats, list[str]]:
    """Each unit's votes for each speaker. A label is the speaker whose units it most shares."""
    scores, names = np.zeros((len(sources[0].labels), 0)), list[str]()
    for source, weight in zip(sources, weights, strict=True):
        units = np.flatnonzero(source.labels >= 0)
        used, labels = np.unique(source.labels[units], return_inverse=True)
        overlaps = np.array([scores[units[labels == at]].sum(axis=0) for at in range(len(used))])
        columns = best_pairs(overlaps)
        for at, name in enumerate(source.names[label] for label in used.tolist()):
            if columns[at] < 0 or not overlaps[at, columns[at]]:
                columns[at] = len(names)
                names.append(_unused(name, names))
            elif _is_name(name) and not _is_name(names[columns[at]]) and name not in names:
                names[columns[at]] = name
        scores = np.pad(scores, ((0, 0), (0, len(names) - scores.shape[1])))
        scores[units, np.array(columns)[labels]] += weight
    return scores, names


def _is_name(label: str) -> bool:
    """Such as Anna, rather than A, 2 or SPEAKER_01."""
    return len(label) > 2 and not any(map(str.isdigit, label)) and "speaker" not in label.lower()


def _unused(name: str, names: Sequence[str]) -> str:
    tries = (name, *(f"{name}-{number}" for number in range(2, len(names) + 3)))
    return next(each for each in tries if each not in names)


def _best_path(scores: Floats, costs: Floats) -> Ints:
    """Viterbi's: the speaker of each run of units, where a change before a run has its cost."""
    totals, best = np.zeros((len(scores) + 1, scores.shape[1])), np.zeros(len(scores), np.int64)
    for at, cost in enumerate(costs.tolist()):
        totals[at + 1] = np.maximum(totals[at], totals[at].max() - cost) + scores[at]
    speaker = totals[-1].argmax()
    for at in reversed(range(len(scores))):
        best[at] = speaker
        if totals[at, speaker] < totals[at].max() - costs[at]:
            speaker = totals[at].argmax()
    return best
