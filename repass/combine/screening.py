"""Checks and terms around any method: the inputs are marked before it, and its output is verified.

An input that fails a check has no vote (see votes.py). One that lacks a term votes, but cannot win.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from repass.checks import FAILED, gravity
from repass.checks.failures import find_failures
from repass.combine import NEW, REJECTED
from repass.combine.select import Select
from repass.combine.votes import system_names, votes_with_trust
from repass.data.nbest import NBest, reordered
from repass.data.ranking import first_choices
from repass.terms import FOUND, INFLECTED, MISSING, Terms, has_terms, term_rank

if TYPE_CHECKING:
    from repass.terms.matching import TermCheck

Marks = Mapping[str, Any]  # a row's details

_KEYS = frozenset([FAILED, FOUND, INFLECTED, MISSING, NEW, REJECTED])


@dataclass(frozen=True)
class Screen:
    """Plain data, which a bundle stores. The languages are codes, or None if unknown."""

    checks: Sequence[str] = ()
    terms: Terms | None = ()  # for all segments, beside their own; None ignores those too
    language: str | None = None
    source_language: str | None = None

    def marks(self, nbest: NBest, inputs: NBest | None = None) -> list[dict[str, list[str]]]:
        """Each row's failures and terms. `inputs` are its segments' hypotheses, if not its own."""
        marks: list[dict[str, list[str]]] = [{} for _ in nbest.texts]
        failures = find_failures(nbest, self.language, inputs) if self.checks else ()
        for own, failed in zip(marks, failures, strict=False):
            own[FAILED] = [name for name in failed if name in self.checks]
        if self.uses_terms(nbest):
            for own, usage in zip(marks, self._term_check.usage(nbest), strict=True):
                own |= usage
        return [{key: value for key, value in own.items() if value} for own in marks]

    def uses_terms(self, nbest: NBest) -> bool:
        return self.terms is not None and bool(self.terms or has_terms(nbest))

    @cached_property
    def _term_check(self) -> "TermCheck":
        from repass.terms.matching import TermCheck  # the stemmers are slow to import

        return TermCheck(self.terms or (), self.source_language, self.language)

    def verified(self, output: NBest, inputs: NBest, trust: Mapping[str, float]) -> NBest:
        """Without the rows that do worse than the best of the marked `inputs`, so that no later
        pass can choose one. Where the method's own choice does, that of `select` is the segment's
        only row. Its columns are 0."""
        given, names = inputs.details or [{}] * len(inputs.texts), system_names(inputs)
        texts, details = list(output.texts), list(output.details or [{}] * len(output.texts))
        firsts, bars, rejected = output.offsets[:-1], [], []
        for at, (start, end) in enumerate(pairwise(inputs.offsets.tolist())):
            rows = range(end - 1, start - 1, -1)
            marks = {inputs.texts[row]: _ours(given[row]) for row in rows}
            bars.append(min(map(_rank, marks.values())))
            failed = {names[row]: given[row].get(FAILED) for row in rows}
            rejected.append({name: own for name, own in sorted(failed.items()) if own})
            for row in range(*output.offsets[at : at + 2]):
                details[row] = {**details[row], **marks.get(texts[row], {NEW: True})}
        if new := [row for row, own in enumerate(details) if NEW in own]:
            theirs = reordered(inputs, np.unique(output.segment_of[new]).tolist())
            for row, own in zip(new, self.marks(output.take(np.array(new)), theirs), strict=True):
                details[row] = {**details[row], **own}
        ranks = zip(map(_rank, details), output.segment_of.tolist(), strict=True)
        good = np.array([rank <= bars[at] for rank, at in ranks], bool)
        if worse := np.flatnonzero(~good[firsts]).tolist():
            chosen = first_choices(_selected(reordered(inputs, worse), trust))
            for at, row in enumerate(firsts[worse].tolist()):
                texts[row], details[row] = chosen.texts[at], (chosen.details or ())[at]
        for row, failures in zip(firsts.tolist(), rejected, strict=True):
            details[row] = {**details[row], REJECTED: failures} if failures else details[row]
        output = replace(output, texts=texts, details=details if any(details) else None)
        if good.all():
            return output
        replaced = np.isin(output.segment_of, worse)
        columns = {name: np.where(replaced, 0.0, own) for name, own in output.features.items()}
        kept = (good & ~replaced) | (output.ranks == 0)
        return output.with_features(columns).take(np.flatnonzero(kept))


def with_marks(nbest: NBest, marks: Sequence[Marks]) -> NBest:
    """Marks that an earlier run left in the list go."""
    if not any(marks) and all(map(_KEYS.isdisjoint, nbest.details or ())):
        return nbest
    rows = zip(nbest.details or [{}] * len(marks), marks, strict=True)
    details = [{**{k: v for k, v in old.items() if k not in _KEYS}, **new} for old, new in rows]
    return replace(nbest, details=details)


def _ours(details: Marks) -> Marks:
    return {key: value for key, value in details.items() if key in _KEYS}


def _rank(marks: Marks) -> tuple[int, int]:
    """Lower is better."""
    return gravity(marks.get(FAILED, ())), -term_rank(marks)


def _selected(inputs: NBest, trust: Mapping[str, float]) -> NBest:
    everyone = dict(trust) | {name: 1.0 for name in system_names(inputs) if name not in trust}
    select = Select()
    return select.run(select.prepare(votes_with_trust(inputs, everyone, False)), None)
