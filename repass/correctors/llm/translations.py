"""How far to believe an edited or fused translation, with no dev set.

It wins or loses whole, since its words must agree. It should be made of what the hypotheses and
the terms say, and keep what all the hypotheses agree on.
"""

from collections import Counter
from functools import cached_property, reduce
from operator import and_, or_
from statistics import fmean

from rapidfuzz.distance import Indel

from repass.checks.meaning import changes_meaning, has_negation, numbers_in
from repass.correctors.llm.reply import FORBIDDEN, Reply, word_count
from repass.correctors.sentences import Sentence

_FEW = 0.25  # the share of words that may be new or lost, beside one
_WEIGHT = 8.0
_NEAR = 0.5  # the share of its words that it must have in the order of some hypothesis
_STEM = 4  # letters


class Translation(Reply):
    @cached_property
    def gain(self) -> float | None:
        """None for a reply that is no such translation, whatever a dev set may say of the model."""
        known, new = self.known, _stems(self.text)
        hypotheses = [_stems(own) for own in (known.first, *known.others)]
        said = reduce(or_, map(Counter, [*hypotheses, *map(_stems, known.terms)]))
        novel, lost = Counter(new) - said, reduce(and_, map(Counter, hypotheses)) - Counter(new)
        changed = 0
        for diff in self.diffs:
            had, has = self.sides(diff)
            gone = word_count([unit for unit in had if unit.key[:_STEM] in lost])
            come = word_count([unit for unit in has if unit.key[:_STEM] in novel])
            if self.is_remark_or_cut(diff, max(-gone, min(self.longer(diff), come))):
                return None
            changed += max(gone, come)
        near = max(Indel.normalized_similarity(new, own) for own in hypotheses)
        if near < _NEAR or self.has_other_script():
            return None
        gain = _WEIGHT * (_FEW - max(changed - 1, 0) / word_count(known.first.units))
        return gain if self._keeps_meaning() else gain + FORBIDDEN

    @property
    def agreement(self) -> float:
        """How much nearer it is to the other hypotheses than the first one is."""
        own, first, *others = map(_stems, [self.text, self.known.first, *self.known.others])
        near = Indel.normalized_similarity
        return fmean([near(own, other) - near(first, other) for other in others] or [0.0])

    def _keeps_meaning(self) -> bool:
        """It loses no term. Its numbers and negations are some hypothesis's, or the source's."""
        known, new = self.known, _words(self.text)
        had, has, *terms = ({*_stems(own)} for own in (known.first, self.text, *known.terms))
        if any(own <= had and not own <= has for own in terms):
            return False
        if not all(changes_meaning(_words(own), new) for own in (known.first, *known.others)):
            return True
        first, source = _words(known.first), _words(known.source) if known.source else []
        if has_negation(first) != has_negation(new):
            return has_negation(new) == has_negation(source) and numbers_in(first) == numbers_in(
                new
            )
        wrong, right = numbers_in(first) - numbers_in(new), numbers_in(new) - numbers_in(first)
        return bool(right) and right <= numbers_in(source) and not wrong & numbers_in(source)


def _stems(text: Sentence) -> list[str]:
    return [key[:_STEM] for key in text.keys]


def _words(text: Sentence) -> list[str]:
    """Less the word for "one", which comes and goes as an article."""
    return [unit.key for unit in text.units if unit.key != "1" or unit.text == "1"]
