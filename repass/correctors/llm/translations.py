"""How far to believe an edited or fused translation, with no dev set.

It wins or loses whole, since its words must agree. It should be made of what the hypotheses and
the terms say, and keep what all the hypotheses agree on.
"""

import re
from collections import Counter
from functools import cached_property, reduce
from operator import and_, or_
from statistics import fmean

from anyascii import anyascii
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
        if near < _NEAR or self.has_other_script() or known.has_new_markup(self.text.text):
            return None
        gain = _WEIGHT * (_FEW - max(changed - 1, 0) / word_count(known.first.units))
        return gain if self._keeps_meaning() and not self._copies_source() else gain + FORBIDDEN

    def is_written_alike(self) -> bool:
        """Whether it starts and ends as a hypothesis or the source does, and closes its quotes.

        A bullet, a stray quote, a lost full stop and a lost capital all fail this.
        """
        seen = zip(*map(_outline, self.known.texts), strict=True)
        return all(own in others for own, others in zip(_outline(self.text), seen, strict=True))

    @property
    def agreement(self) -> float:
        """How much nearer it is to the other hypotheses than the first one is."""
        own, first, *others = map(_stems, [self.text, self.known.first, *self.known.others])
        near = Indel.normalized_similarity
        return fmean([near(own, other) - near(first, other) for other in others] or [0.0])

    def _copies_source(self) -> bool:
        """Whether it leaves untranslated a word, and no name, that every hypothesis translates."""
        known = self.known
        copied = {*known.source.keys} if known.source else set()
        copied -= {key for own in (known.first, *known.others, *known.terms) for key in own.keys}
        plain = (unit for unit in self.text.units if unit.text.isalpha() and unit.text.islower())
        return any(unit.key in copied and len(unit.key) >= _STEM for unit in plain)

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
            same_numbers = numbers_in(first) == numbers_in(new)
            return same_numbers and has_negation(new) == has_negation(source)
        wrong, right = numbers_in(first) - numbers_in(new), numbers_in(new) - numbers_in(first)
        return bool(right) and right <= numbers_in(source) and not wrong & numbers_in(source)


def _outline(text: Sentence) -> tuple[str, str, bool, int]:
    """Its first and last marks, whether it starts in lower case, and whether a quote stays open.

    The style of a mark does not count, nor its order among those beside it.
    """
    gaps = [anyascii(re.sub("[«»„“”「」]", '"', gap)).replace(" ", "") for gap in text.gaps]
    head, tail = ("".join(sorted(gaps[at])) for at in (0, -1))
    is_lower = any(unit.text[0].islower() for unit in text.units[:1])
    return head, tail, is_lower, "".join(gaps).count('"') % 2


def _stems(text: Sentence) -> list[str]:
    return [key[:_STEM] for key in text.keys]


def _words(text: Sentence) -> list[str]:
    """Less the word for "one", which comes and goes as an article."""
    return [unit.key for unit in text.units if unit.key != "1" or unit.text == "1"]
