"""Where a sentence starts inside a line: English rules, corrected by counts from the text."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from repass.models.recasing.words import CLOSE, OPEN, Gap

StartCounts = Mapping[str, Sequence[int]]  # for each cue, how often it was no start, and a start

_ABBREVIATIONS = frozenset({
    "mr", "mrs", "ms", "dr", "prof", "st", "mt", "jr", "sr", "vs", "etc", "inc", "ltd", "co",
    "corp", "approx", "fig", "vol", "ave", "dept", "al", "cf",
})  # fmt: skip
_ENDINGS = frozenset(["com", "org", "net", "edu", "gov", "io", "txt", "pdf", "html", "exe"])
_RULE_WEIGHT = 2.0  # how many examples the rule is worth


def cues(gap: Gap) -> Iterator[str]:
    """The marks alone, then with the word before them and with the word after."""
    kind = f"{_guess(gap)} {gap.marks}"  # each rule is counted apart
    yield kind
    yield f"{kind} {gap.before} _"
    yield f"{kind} _ {gap.after}"


def is_start(gap: Gap, start_counts: StartCounts) -> bool:
    """Naive Bayes, with each estimate smoothed towards the more general one."""
    general, *specific = (start_counts.get(cue, (0, 0)) for cue in cues(gap))
    prior = (general[1] + _RULE_WEIGHT * _guess(gap)) / (sum(general) + _RULE_WEIGHT)
    shares = [(yes + _RULE_WEIGHT * prior) / (no + yes + _RULE_WEIGHT) for no, yes in specific]
    return sum(map(_odds, shares)) - _odds(prior) > 0


def _odds(share: float) -> float:
    return math.log(share / (1 - share))


def _guess(gap: Gap) -> float:
    """The chance of a start, as English is commonly written."""
    marks = gap.marks
    if marks == "." and (gap.before in _ABBREVIATIONS or gap.after in _ENDINGS):
        return 0.1
    if marks == "." and len(gap.before) == 1 and gap.before.isalpha():  # e.g., U.S.
        return 0.05
    if marks.endswith(OPEN):
        return 0.9 if re.search("[.?!:,]", marks) else 0.3
    if re.search(r"[,;:]$|\.\.", marks):
        return 0.3
    if re.search(f"[?!]{CLOSE}$", marks):  # "Why?" he asked.
        return 0.4
    return 0.9
