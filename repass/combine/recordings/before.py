"""Before the vote: dropping what was hallucinated, and marking where a system is missing."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from repass.combine.recordings.hallucinations import hallucinated, outside, suspects
from repass.combine.recordings.times import find_gaps, synchronized, timed_by_position
from repass.data.nbest import NBest
from repass.data.pooling import ABSENT, SYSTEM, is_recorded
from repass.data.transcripts import Transcript, transcripts
from repass.data.word_details import (
    DROPPED,
    DURATIONS,
    ESTIMATED_TIMES,
    GAPS,
    PER_WORD,
    PIECES,
    STARTS,
    spans_in,
)
from repass.errors import log, some

COUNTED = "counted_times"  # in a row's details: its times only count words, to say where gaps are
DIARIZATIONS = "diarizations"  # in the details of a segment's first row: each a list of turns

_LONG = 30  # seconds of a gap that the user is told of
_ENOUGH, _RELATED = 50, 0.1  # units; and the least share of their triples that another has too

Row = dict[str, Any]


def prepare(pooled: NBest) -> NBest:
    """Drop hallucinations and mark gaps, in each system's first choice for each recording."""
    if not is_recorded(pooled) or len({row.get(SYSTEM) for row in pooled.details or ()}) < 2:
        return pooled
    pooled = _without_diarizers(pooled)
    texts, details = list(pooled.texts), [dict(row) for row in pooled.details or ()]
    ballots = [first_rows(pooled, at) for at in range(len(pooled))]
    rows = [row for own in ballots for row in own.values()]
    made = transcripts([texts[r] for r in rows], [details[r] for r in rows], pooled.form.language)
    said = dict(zip(rows, made, strict=True))
    for name, own in zip(pooled.ids, ballots, strict=True):
        for system in _unrelated(name, {system: said[row] for system, row in own.items()}):
            texts[own[system]], details[own[system]] = "", {SYSTEM: system, ABSENT: True}
            del own[system]
        if any(len(said[row]) for row in own.values()):
            examined = {system: (said[row], details[row]) for system, row in own.items()}
            for system, text in _examine(name, examined).items():
                texts[own[system]] = text
    return replace(pooled, texts=texts, details=details)


def first_rows(pooled: NBest, segment: int) -> dict[str, int]:
    """The first row of each system that has the segment."""
    rows: dict[str, int] = {}
    for row in range(*pooled.offsets[segment : segment + 2]):
        own = pooled.details[row] if pooled.details else {}
        if own.get(ABSENT) is not True or pooled.texts[row]:
            rows.setdefault(str(own.get(SYSTEM)), row)
    return rows


def _without_diarizers(pooled: NBest) -> NBest:
    """A system with turns and no words, as RTTM is, has no vote on words. Its turns stay."""
    details = [dict(row) for row in pooled.details or ()]
    turns = [[p for p in spans_in(row, PIECES) if "speaker" in p] for row in details]
    names = [row.get(SYSTEM) for row in details]
    worded = {name for name, text in zip(names, pooled.texts, strict=True) if text.strip()}
    diarizers = {name for name, own in zip(names, turns, strict=True) if own} - worded
    if not (diarizers and worded):
        return pooled
    for first, end in pairwise(pooled.offsets.tolist()):
        given = [turns[row] for row in range(first, end) if names[row] in diarizers and turns[row]]
        for row in range(first, end):
            details[row] |= {ABSENT: True} if names[row] in diarizers else {DIARIZATIONS: given}
    # Beside one system it stays as a row that abstains, so that there is something to combine.
    kept = [row for row, name in enumerate(names) if name not in diarizers or len(worded) < 2]
    return replace(pooled, details=details).take(kept)


def _examine(name: str, systems: Mapping[str, tuple[Transcript, Row]]) -> dict[str, str]:
    """Update the details of one segment's rows in place, and return the changed texts."""
    said = {system: own for system, (own, _) in systems.items()}
    rows = {system: row for system, (_, row) in systems.items()}
    doubts = {s: suspects(own, spans_in(rows[s], PIECES)) for s, own in said.items()}
    longest = sorted(said, key=lambda system: (-len(said[system]), system))
    if counted := not any(own.timed for own in said.values()):
        said[longest[0]] = timed_by_position([said[system] for system in longest])
    clocked, odd = synchronized(said, {s: bool(rows[s].get(ESTIMATED_TIMES)) for s in said})
    going = hallucinated(clocked, doubts)
    kept = {system: outside(own, going[system]) for system, own in said.items()}
    gaps, texts = find_gaps(clocked, kept), {}
    for system, (own, row) in systems.items():
        if going[system]:
            texts[system], words = own.only(kept[system])
            for key in PER_WORD:
                row.pop(key, None)
            row |= words
            row[DROPPED] = [
                dropped(system, clocked[system], each.first, each.end, each.reason, not counted)
                for each in going[system]
            ]
        if system in odd:
            log.warning(
                "In %s, the times of '%s' are not the others', and are ignored.", name, system
            )
            row.pop(STARTS)
            row.pop(DURATIONS, None)
        if gaps[system]:
            row[GAPS] = [[float(start), float(end)] for start, end in gaps[system]]
        if long := [f"{a:.0f} to {b:.0f} s" for a, b in gaps[system] if b - a >= _LONG]:
            where = "a long stretch" if counted else some(long, 3)
            log.warning("In %s, '%s' lacks %s, and has no vote there.", name, system, where)
    for system in said if counted and any(gaps.values()) else ():
        if len(own := clocked[system]) and not going[system]:
            rows[system] |= own.details(starts=own.starts, ends=own.ends) | {COUNTED: True}
    return texts


def _unrelated(name: str, said: Mapping[str, Transcript]) -> list[str]:
    """The systems that share almost no word triples with the rest, as when files are mixed up."""
    keys = {s: own.keys.astype(np.int64) for s, own in said.items() if len(own) >= _ENOUGH}
    triples = {s: own[2:] << 42 ^ own[1:-1] << 21 ^ own[:-2] for s, own in keys.items()}
    related: set[str] = set()
    for pair in combinations(triples, 2):
        shorter, longer = sorted((triples[system] for system in pair), key=len)
        if not related.issuperset(pair) and np.isin(shorter, longer).mean() >= _RELATED:
            related.update(pair)
    if (odd := [system for system in triples if system not in related]) and len(triples) > 1:
        what = f"'{odd[0]}' shares" if len(odd) == 1 else f"{some(odd)} share"
        message = "In %s, %s next to no words with the others%s. Are the files mixed up?"
        log.warning(message, name, what, ", and so cannot vote" * bool(related))
    return odd if related else []


def dropped(
    system: str, own: Transcript, first: int, end: int, reason: str, timed: bool = True
) -> Row:
    start, stop = (
        round(float(t), 3) if timed else None for t in (own.starts[first], own.ends[end - 1])
    )
    text = own.text(first, end)
    return {"system": system, "start": start, "end": stop, "text": text, "reason": reason}
