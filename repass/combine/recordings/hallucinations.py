"""Words that a recogniser wrote and nobody said.

Scores, loops and stock phrases only raise a suspicion. The other systems decide: a suspect goes
if they were silent there, and stays if they heard it too.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from repass.combine.recordings.times import Span, find_gaps
from repass.data.arrays import Bools, offsets_of
from repass.data.figures.finding import is_number
from repass.data.transcripts import Transcript, runs_of

_NO_SPEECH, _COMPRESSED = 0.6, 2.4  # Whisper's own thresholds
_SURELY_NO_SPEECH, _UNLIKELY = 0.8, -0.8  # a no_speech_prob, and an avg_logprob
_PERIOD, _LOOP, _LONG_LOOP = 40, 10, 24  # units: of the longest phrase, and of all its copies
_SLACK = 1.5  # seconds by which another system may place the same words differently
_STOCK_PHRASE = 25  # units, at most, of a sentence that is one
# The credits of videos, which Whisper learnt to write over silence. Without spaces, as keys are.
_STOCK = re.compile(
    r"thank(s|you)(somuch|verymuch)?forwatching|(please|likeand|forgetto)subscribe|amara\.org"
    r"|(subtitles|captions|transcribed)by|untertitel(ung)?(imauftrag|des|der|von)|sous-titr(age|es)"
    r"|merci.?d.?avoirregardé|subtítulos(realizados)?por|graciasporver|legendaspela"
    r"|sottotitoli(creati|acura)|продолжениеследует|субтитры(сделал|создавал)|редакторсубтитров"
    r"|ご(视|視)(听|聴)ありがとう|[谢感]谢[观收]看|字幕由|请不吝点赞|시청해주셔서감사"
)


@dataclass(frozen=True)
class Suspect:
    first: int
    end: int  # of its units
    reason: str
    scored: bool = False  # the system's own scores doubt it, so it confirms no other system
    strong: bool = False  # it goes even if as many systems have it as lack it
    hopeless: bool = False  # it goes unless a system confirms it
    period: int = 0  # of a loop


def suspects(own: Transcript, pieces: Sequence[Mapping[str, Any]]) -> list[Suspect]:
    """`pieces` have the system's scores, on the clock of its own times."""
    stock, loops = list(_stock_phrases(own)), list(_loops(own))
    scored = []
    for piece in pieces:
        silence, ratio, likelihood = (
            value if isinstance(value := piece.get(key), int | float) else 0
            for key in ("no_speech_prob", "compression_ratio", "avg_logprob")
        )
        if silence <= _NO_SPEECH and ratio <= _COMPRESSED:
            continue
        inside = np.flatnonzero((piece["start"] <= own.middles) & (own.middles < piece["end"]))
        if len(inside):
            first, end = int(inside[0]), int(inside[-1]) + 1
            if silence > _NO_SPEECH:
                lost = likelihood < _UNLIKELY or any(first <= s.first < end for s in stock)
                reason, strong = f"no_speech_prob {silence:.2f}", silence > _SURELY_NO_SPEECH
                scored.append(Suspect(first, end, reason, True, strong, lost))
            else:
                scored.append(Suspect(first, end, f"compression_ratio {ratio:.1f}", True))
    return [*loops, *scored, *stock]


def _stock_phrases(own: Transcript) -> Iterator[Suspect]:
    names = np.array(own.words.key_names, object)[own.keys].tolist()
    if not (matches := list(_STOCK.finditer("".join(names)))):
        return
    places = offsets_of(list(map(len, names)))
    bounds = np.r_[np.flatnonzero(own.phrase_starts(pause=1.0)), len(own)]
    for match in matches:
        first, last = places.searchsorted([match.start(), match.end() - 1], "right") - 1
        first, end = bounds[bounds <= first].max(), bounds[bounds > last].min()
        if end - first <= _STOCK_PHRASE:
            yield Suspect(int(first), int(end), "stock phrase", strong=True)


def _loops(own: Transcript) -> Iterator[Suspect]:
    """Digits that repeat are a number, which another system may write as one unit."""
    covered = np.zeros(len(own), bool)
    for period in range(1, min(_PERIOD, len(own) // 2) + 1):
        repeated = own.keys[period:] == own.keys[:-period]
        for first, end in runs_of(repeated, max(_LOOP - period, period)):
            length = end - first + period
            if covered[first : first + length].mean() > 0.5:
                continue
            if not all(is_number(own.words.key_names[k]) for k in own.keys[first : first + period]):
                covered[first : first + length] = True
                strong = length >= max(_LONG_LOOP, 4 * period)
                yield Suspect(first, first + length, "repetition", strong=strong, period=period)


def hallucinated(
    said: Mapping[str, Transcript], doubts: Mapping[str, Sequence[Suspect]]
) -> dict[str, list[Suspect]]:
    """For each system, the suspect spans to drop. The transcripts must be synchronised."""
    gaps = find_gaps(said, {name: outside(own, doubts[name]) for name, own in said.items()})
    sound = {n: outside(own, [s for s in doubts[n] if s.scored]) for n, own in said.items()}
    going: dict[str, list[Suspect]] = {name: [] for name in said}
    for name, own in said.items():
        for suspect in doubts[name]:
            if not outside(own, going[name])[suspect.first : suspect.end].all():
                continue
            middle = float(np.median(own.middles[suspect.first : suspect.end]))
            others = [(said[n], sound[n]) for n in said if n != name and not _in(middle, gaps[n])]
            if (first := _first_dropped(own, suspect, others)) < suspect.end:
                going[name].append(Suspect(first, suspect.end, suspect.reason))
    return going


def _first_dropped(
    own: Transcript, suspect: Suspect, others: Sequence[tuple[Transcript, Bools]]
) -> int:
    """Where dropping starts. A loop keeps as many copies as the other systems have."""
    first, end, period = suspect.first, suspect.end, suspect.period
    keys, start, stop = own.keys[first:end].tolist(), own.starts[first], own.ends[end - 1]
    confirming, against, copies = 0, 0, 0
    for other, sound in others:
        near = (start - _SLACK <= other.middles) & (other.middles <= stop + _SLACK)
        during = (start <= other.middles) & (other.middles <= stop)
        shared = LCSseq.similarity(keys, other.keys[near].tolist())
        # Other words in its place are for the vote to judge, unless it is a long loop.
        heard = shared if period and suspect.strong else max(shared, int(during.sum()))
        if 2 * heard >= len(keys) + period:
            confirming += bool(sound[during if during.any() else near].mean() > 0.5)
        else:
            against += 1
            if period and (2 * shared > period or 2 * during.sum() > period):
                copies = max(copies, round(shared / period), 1)
    if against:
        goes = confirming <= against * suspect.strong
    else:
        goes = not confirming and suspect.hopeless
        if period and suspect.strong and not others:
            goes, copies = True, 1
    return first + copies * period if goes else end


def outside(own: Transcript, spans: Sequence[Suspect]) -> Bools:
    kept = np.ones(len(own), bool)
    for span in spans:
        kept[span.first : span.end] = False
    return kept


def _in(time: float, spans: Sequence[Span]) -> bool:
    return any(start <= time <= end for start, end in spans)
