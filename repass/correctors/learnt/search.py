"""Scoring candidate edits, and making the best ones round after round.

Stored trees refer to the features by position. So add new ones at the end, and change none.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Indel, JaroWinkler

from repass.correctors.learnt.counts import (
    END,
    LONGEST,
    ORDER,
    START,
    WRONG,
    Counts,
    contexts,
    core,
    spelling,
    triggers,
)
from repass.correctors.learnt.examples import distance
from repass.correctors.learnt.keys import applied, differences, is_apart
from repass.correctors.learnt.numbers import numbers_in, rewordings, shape, whole_edits
from repass.correctors.sentences import Edit, Keys, Sentence
from repass.data.arrays import Floats
from repass.models.trees import Table

_ROUNDS = 6
_LEAST = -2.0  # the log odds below which an edit is not even an alternative
_VOWELS = str.maketrans("bdgvzcqm", "ptkfskkn", "aeiouyhw'")


@dataclass
class Draft:
    """A first hypothesis while it is edited."""

    hypotheses: Sequence[Sentence]
    keys: Keys
    origins: list[int | None]  # each word's place in the hypothesis, if it is from there
    places: set[int]  # the gaps at which to look for edits
    odds: dict[int, float] = field(default_factory=dict)  # by the last old word before the edit
    alternatives: dict[Edit, float] = field(default_factory=dict)

    @classmethod
    def of(cls, hypotheses: Sequence[Sentence]) -> "Draft":
        keys = hypotheses[0].keys
        return cls(hypotheses, keys, list(range(len(keys))), set(range(len(keys) + 1)))

    def edit(self, scored: dict[Edit, float]) -> None:
        """Make the best edits that do not bear on each other. Others wait for the next round."""
        if not self.odds:
            self.alternatives = {edit: odds for edit, odds in scored.items() if odds <= 0}
        chosen: list[Edit] = []
        for edit in sorted(scored, key=scored.__getitem__, reverse=True):
            if scored[edit] > 0 and is_apart(edit, chosen, 2):
                chosen.append(edit)
        near = [False] * len(self.keys)
        for edit in sorted(chosen, reverse=True):
            start, end, new = edit
            before = max((at for at in self.origins[:start] if at is not None), default=-1)
            self.odds[before] = min(scored[edit], self.odds.get(before, math.inf))
            self.origins[start:end] = [None] * len(new)
            near[start:end] = [True] * len(new)
            near[max(start - 1, 0) : start] = [True] * bool(start)
        self.keys = applied(self.keys, chosen)
        self.places = {at + n for at, own in enumerate(near) if own for n in range(-2, 5)}
        self.places |= {0, 1, 2} if any(edit.start == 0 for edit in chosen) else set()

    def result(self) -> dict[Edit, float]:
        """What was changed, as edits of the hypothesis, and the best edits that were not made."""
        first, found = self.hypotheses[0].keys, {}
        before, start = -1, 0
        for end, origin in enumerate([*self.origins, len(first)]):
            if origin is not None:
                old, new = first[before + 1 : origin], self.keys[start:end]
                for a, b, words in whole_edits(old, new) if old != new else ():
                    odds = (self.odds.get(at, math.inf) for at in range(before, origin))
                    found[Edit(before + 1 + a, before + 1 + b, words)] = min(odds)
                before, start = origin, end + 1
        for edit in sorted(self.alternatives, key=self.alternatives.__getitem__, reverse=True):
            if is_apart(edit, list(found)):
                found[edit] = self.alternatives[edit]
        return found


Scorer = Callable[[list[tuple[int, Edit]], Table], Floats]  # gives each draft's edit its log odds


def search(counts: Counts, drafts: Sequence[Draft], score: Scorer) -> None:
    for _ in range(_ROUNDS):
        edits, table = _described(counts, drafts)
        if not edits:
            return
        scored: list[dict[Edit, float]] = [{} for _ in drafts]
        for (at, edit), odds in zip(edits, score(edits, table).tolist(), strict=True):
            if odds > _LEAST:
                scored[at][edit] = odds
        for draft, own in zip(drafts, scored, strict=True):
            draft.edit(own)


def _described(counts: Counts, drafts: Sequence[Draft]) -> tuple[list[tuple[int, Edit]], Table]:
    """The candidates that are worth scoring, and their features."""
    edits = [(at, e) for at, draft in enumerate(drafts) for e in _candidates(counts, draft)]
    texts = []
    for at, (start, end, new) in edits:
        keys = drafts[at].keys
        left, right = keys[max(0, start - ORDER + 1) : start], keys[end : end + ORDER - 1]
        texts += [" ".join(left + own + right) for own in (keys[start:end], new)]
    if not texts:
        return [], np.empty((0, 0), np.float32)
    gains = np.diff(counts.lm.score(texts).log_probs)[::2].tolist()
    best: dict[tuple[int, int], float] = {}  # the highest gain at each word and gap
    for (at, edit), gain in zip(edits, gains, strict=True):
        for place in _covered(edit):
            best[at, place] = max(gain, best.get((at, place), gain))
    kept, rows = [], []
    others = [
        [f" {START} {' '.join(h.keys)} {END} " for h in d.hypotheses[1:]] if d.places else []
        for d in drafts
    ]
    numbers = [set(rewordings(draft.keys) if draft.places else ()) for draft in drafts]
    for (at, edit), gain in zip(edits, gains, strict=True):
        draft, masked = drafts[at], edit in numbers[at]
        behind = max(best[at, place] for place in _covered(edit)) - gain
        places = contexts(draft.keys, edit.start, edit.end, masked)
        phrase = " ".join(shape(edit.new) if masked else edit.new)
        likely = counts.fixed[f"{places[0]}\t{phrase}"] > 0.1 * counts.seen[places[0]]
        if likely or (gain > -1 and behind < 8):
            row = [gain, behind, masked]
            for key in places:
                count = counts.fixed.get(f"{key}\t{phrase}", 0)
                row += [count, (count + 0.05) / (counts.seen.get(key, 0) + 1)]
            kept.append((at, edit))
            rows.append(row + _features(counts, draft, edit, others[at]))
    return kept, np.array(rows, np.float32)


def _covered(edit: Edit) -> range:
    """Gaps have the even numbers, and words the odd."""
    inner = edit.start < edit.end
    return range(2 * edit.start + inner, 2 * edit.end + 1 - inner)


def _candidates(counts: Counts, draft: Draft) -> list[Edit]:
    if not draft.places:
        return []
    keys = draft.keys
    # A number of several words is reworded whole, or not at all.
    inner = {at for a, b, _ in numbers_in(keys) if b - a > 1 for at in range(2 * a + 1, 2 * b)}
    found = [e for e in counts.candidates(keys, draft.places) if inner.isdisjoint(_covered(e))]
    found += rewordings(keys)
    for other in dict.fromkeys(each.keys for each in draft.hypotheses[1:]):
        for edit in differences(draft.keys, other):
            start, end, new = edit
            untouched = None not in draft.origins[max(start - 1, 0) : end + 1]
            if untouched and max(end - start, len(new)) <= LONGEST and start in draft.places:
                found.append(edit)
    return list(dict.fromkeys(found))


def _features(counts: Counts, draft: Draft, edit: Edit, others: list[str]) -> list[float]:
    (start, end, words), keys = edit, draft.keys
    phrases, seen, fixed = counts.phrases.get, counts.seen.get, counts.fixed.get
    olds, first = keys[start:end], draft.hypotheses[0]
    old, new = " ".join(olds), " ".join(words)
    left, right = keys[start - 1] if start else START, keys[end] if end < len(keys) else END
    near = zip(dict.fromkeys(first.keys), triggers(first.keys, olds), strict=True)
    known = near if fixed(f"\t{old}\t\t{new}") else ()
    rates = (fixed(f"{p}\t{new}", 0) / (seen(f"\t{k}\t", 0) + 2) for k, p in known)
    row = [max(rates, default=0), fixed(core(olds, words), 0)]
    wrong = [(fixed(f"\t{k}\t\t{WRONG}", 0) + 0.5) / (seen(f"\t{k}\t", 0) + 1) for k in olds]
    row += [min(wrong, default=math.nan), max(wrong, default=math.nan)]
    for own, phrase in ((olds, old), (words, new)):
        whole = " ".join((left, *own, right))
        edges = f"{left} {(*own, right)[0]}", f"{(left, *own)[-1]} {right}"
        row += [phrases(each, 0) for each in (phrase, whole, *edges)]
        row += [min((phrases(key, 0) for key in own), default=math.nan), len(own), len(phrase)]
        for needle in (f" {whole} ", f" {phrase} " if own else f" {whole} "):
            row.append(sum(needle in each for each in others) / len(others) if others else math.nan)
    one, other = spelling(old), spelling(new)
    row += [distance(one, other), Indel.normalized_similarity(one, other)]
    row += [JaroWinkler.similarity(one, other), len(words) - len(olds)]
    row.append(Indel.normalized_similarity(one.translate(_VOWELS), other.translate(_VOWELS)))
    origins = draft.origins[start:end]
    sure = [first.units[at].confidence for at in origins if at is not None]
    row += [min(sure, default=math.nan), origins.count(None), start == 0, end == len(keys)]
    return row
