"""From scored edits to proposals whose gain is safe to act on with no dev set."""

import json
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from repass.checks.meaning import changes_meaning
from repass.correctors.base import Proposal
from repass.correctors.learnt.domain import Domain
from repass.correctors.learnt.examples import Example, Training, distance
from repass.correctors.learnt.keys import applied, is_printable, sentences_of
from repass.correctors.learnt.numbers import keeps_numbers, numbers_in, whole_edits
from repass.correctors.printing import Printer, case_of, spellings_in
from repass.correctors.proposals import proposals_of
from repass.correctors.sentences import Edit, Keys, Sentence
from repass.data.nbest import NBest
from repass.errors import log
from repass.models.modelfile import ModelFile, expect

Scored = Mapping[Edit, float]  # edits of a first hypothesis that are apart; higher is surer
Editor = Callable[[Sequence[Sequence[Sentence]]], Sequence[Scored]]

TIE = 0.5  # in errors, the harm of changing a wrong word into another wrong one

_NAME = "calibration"
_SURE = 2.0  # standard errors by which the held-out errors must fall


@dataclass(frozen=True)
class Calibration:
    """What a corrector knows of its training text, and how well it did on the held-out part."""

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    top: int  # hypotheses that are read
    stray_marks: bool
    spellings: dict[str, str]
    attested: list[str]  # edits that change a meaning, and that training showed twice
    domain: Domain
    slope: float = 0.0  # with the intercept, from an edit's score to its log odds
    intercept: float = 0.0
    helps: bool = False

    @classmethod
    def fit(
        cls, training: Training, top: int, held: Sequence[Example], edits: Sequence[Scored]
    ) -> "Calibration":
        """`edits` are those that a model made for examples which it was not trained on."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        domain = Domain.of(training.examples, held, [_made(own) for own in edits])
        known = _attested(training.examples)
        fitted = cls(top, training.stray_marks, training.spellings, known, domain)
        points = [(-5.0, -1.0), (5.0, 1.0)]  # so that there are both outcomes
        for (hypotheses, reference, _), own in zip(held, edits, strict=True):
            keys = hypotheses[0].keys
            for edit, score in fitted._allowed(hypotheses, own).items():
                saved = distance(keys, reference) - distance(applied(keys, [edit]), reference)
                points.append((score, saved or -TIE))
        scores, savings = np.array(points).T
        line = LogisticRegression().fit(scores[:, None], savings > 0, np.abs(savings))
        slope, intercept = max(float(line.coef_[0, 0]), 0.0), float(line.intercept_[0])
        fitted = replace(fitted, slope=slope, intercept=intercept)
        return replace(fitted, helps=fitted._improves(training.path.name, held, edits))

    def _improves(self, name: str, held: Sequence[Example], edits: Sequence[Scored]) -> bool:
        errors = []
        for (hypotheses, reference, _), own in zip(held, edits, strict=True):
            keys = hypotheses[0].keys
            made = applied(keys, _made(self._gains(hypotheses, own) or {}))
            errors.append((distance(keys, reference), distance(made, reference)))
        before, after = np.array(errors).T
        helps = (before - after).sum() > _SURE * np.linalg.norm(before - after)
        words = sum(len(each.reference) for each in held) / 100 or 1
        rates = f"{before.sum() / words:.2f}% to {after.sum() / words:.2f}%"
        found = f"On {len(held):,} held-out segments of {name}, errors go from {rates}"
        if helps:
            log.info("%s.", found)
        else:
            log.warning("%s. That is no sure gain, so this corrector will change nothing.", found)
        return bool(helps)

    def _allowed(self, hypotheses: Sequence[Sentence], edits: Scored) -> dict[Edit, float]:
        first = hypotheses[0]
        return {
            edit: score
            for edit, score in edits.items()
            if is_printable(first, edit)
            and (
                _keeps_meaning(first.keys, edit)
                or _rule(first.keys, edit) in self.attested
                or is_in_list(hypotheses, edit)
            )
        }

    def _gains(self, hypotheses: Sequence[Sentence], edits: Scored) -> dict[Edit, float] | None:
        """Each edit's log odds; None if the text is of another domain, where they do not hold."""
        scored = self._allowed(hypotheses, edits)
        gains = {edit: self.slope * score + self.intercept for edit, score in scored.items()}
        return gains if self.domain.holds(hypotheses[0].keys, _made(gains)) else None

    def propose(self, nbest: NBest, editor: Editor) -> list[list[Proposal]]:
        if not self.helps:
            log.warning(
                "A corrector did not help on its own held-out lists, so it changes nothing."
            )
            return [[] for _ in nbest.ids]
        lists = sentences_of(nbest.take(np.flatnonzero(nbest.ranks < self.top)), self.stray_marks)
        asked = [at for at, own in enumerate(lists) if self.domain.may_hold(own[0].keys)]
        edits = dict(zip(asked, editor([lists[at] for at in asked]), strict=True))
        every = [self._gains(own, edits.get(at, {})) for at, own in enumerate(lists)]
        if every.count(None) > max(len(every) / 2, 5):
            log.warning(
                "Most segments are unlike the corrector's training lists, and stay as they are."
            )
        pairs = zip(lists, every, strict=True)
        return [self._proposals(own, gains, nbest) if gains else [] for own, gains in pairs]

    def _proposals(
        self, hypotheses: Sequence[Sentence], gains: Scored, nbest: NBest
    ) -> list[Proposal]:
        first, spellings = hypotheses[0], ChainMap(spellings_in(hypotheses), self.spellings)
        printer = Printer(first, case_of(first.text, nbest.form), nbest.language, spellings)
        return proposals_of({printer.spelt(edit): gain for edit, gain in gains.items()}, printer)

    def stored(self) -> ModelFile:
        return ModelFile(_NAME, {}, {_NAME: np.frombuffer(json.dumps(asdict(self)).encode(), "u1")})

    @classmethod
    def restore(cls, stored: ModelFile) -> "Calibration":
        """Within `opening`."""
        found = TypeAdapter(cls).validate_json(stored.arrays[_NAME].tobytes())
        expect(found.top > 0 and all(found.spellings.values()))
        return found


def is_in_list(hypotheses: Sequence[Sentence], edit: Edit) -> bool:
    """Whether another hypothesis differs from the first by this edit."""
    return any(edit in whole_edits(hypotheses[0].keys, each.keys) for each in hypotheses[1:])


def _rule(keys: Keys, edit: Edit) -> str:
    return " ".join((*keys[edit.start : edit.end], "\t", *edit.new))


def _keeps_meaning(keys: Keys, edit: Edit) -> bool:
    """Numbers are judged apart, since they may be reworded."""
    old, new = (
        applied(own, [Edit(start, end, ()) for start, end, _ in numbers_in(own)])
        for own in (keys[edit.start : edit.end], edit.new)
    )
    return keeps_numbers(keys, edit) and not changes_meaning(old, new)


def _attested(examples: Sequence[Example]) -> list[str]:
    """Such as "four" to "for". Dropping a number or a negation is never one."""
    counts = Counter(
        _rule(first.keys, edit)
        for (first, *_), reference, _ in examples
        for edit in whole_edits(first.keys, reference)
        if edit.new and not _keeps_meaning(first.keys, edit)
    )
    return [rule for rule, count in counts.items() if count > 1]


def _made(edits: Scored) -> list[Edit]:
    return [edit for edit, score in edits.items() if score > 0]
