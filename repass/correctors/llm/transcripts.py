"""How far to believe a corrected transcript, with no dev set.

A recogniser errs by sound. So an edit is believed if its words sound like those that they replace,
or if another hypothesis or a term has them. A reply that changes much else is no correction at all.
benchmarks/llm.py shows what these weights let through.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from rapidfuzz.distance import Prefix

from repass.checks.identify import is_other_language, language_of
from repass.checks.meaning import changes_meaning
from repass.correctors.llm.reply import FORBIDDEN, Diff, Reply, has_run, word_count
from repass.correctors.llm.sound import are_homophones, likeness
from repass.correctors.sentences import Unit
from repass.data.language import Language, is_han
from repass.data.units import FIGURE, IN_WORD, PROTECTED
from repass.metrics.normalized import NORMALIZERS

_ALIKE, _NEAR = 0.5, 0.8  # likenesses: where an edit breaks even, and of near homophones
_SOUND, _SUPPORT, _TERM, _UNSURE = 6.0, 2.0, 1.5, 2.0  # the weights of the evidence for an edit
_MINOR = 0.5  # the gain of an edit that is likely enough, but has no evidence
_FEW = 0.3  # a share of the words that a correction may well change
_REWRITING = 2.0  # what each edit loses, times the share that is changed beyond that
_CONTEXT = 5  # words; in fewer, a function word may be all the meaning
_APART = 0.2  # of likeness, by which an edit must gain from leaving out a word
_SEARCHED = 12  # units; a longer edit is judged as one
_FILLER = re.compile("u+[hm]+|erm?|hm+|mm+|ah|ähm?|euh|ehm?|嗯|呃")
_DOUBLES = {"that", "had", "die", "der", "das", "sie", "nous", "vous", "dat"}  # may be right twice
_PAIRED = re.compile(r'[][(){}"“”„«»「」（）]')
_STEPS = (1, 0), (0, 1), (1, 1)


class Transcript(Reply):
    @cached_property
    def gains(self) -> dict[Diff, float]:
        """For each edit of words, or for none if the reply is no correction."""
        parts = (part for diff in self.diffs if self._matters(diff) for part in self._parts(diff))
        gains = {diff: self._gain(diff) for diff in parts}
        written = sum(diff.d - diff.c for diff in gains if not self._support(diff))
        excess = max(0.0, written / len(self.text.units) - _FEW)
        gains = {diff: gain - _REWRITING * excess for diff, gain in gains.items()}
        doubted = [diff for diff, gain in gains.items() if gain <= 0]
        words = max(len(self.known.first.units), len(self.text.units))
        is_far = sum(diff.size for diff in doubted) > _FEW * words
        if is_far or self.has_other_script() or (excess and self._translates()):
            return {}
        return {} if any(self.is_remark_or_cut(e, self.longer(e)) for e in doubted) else gains

    def stands_alone(self, diff: Diff) -> bool:
        """Whether it holds without the other edits, with which a new ending may agree."""
        old, new = ("".join(unit.key for unit in side) for side in self.sides(diff))
        stem = Prefix.similarity(old, new)
        inflects = stem >= max(3, min(len(old), len(new)) - 1) and not self.is_term(diff)
        return bool(old and new) and self.gains[diff] > _MINOR and not inflects

    def capitals(self) -> list[Diff]:
        """The few words inside sentences that it gives a capital, as names."""
        old, new = self.known.first, self.text
        found, a, c = [], 0, 0
        for diff in [*self.diffs, Diff(len(old.units), 0, len(new.units), 0)]:
            found += [
                Diff(i, i + 1, j, j + 1)
                for i, j in zip(range(a, diff.a), range(c, diff.c), strict=True)
                if old.units[i].text.islower() and not new.units[j].text.islower()
                if not (new.opens_sentence(j) or old.units[i].flags & PROTECTED)
            ]
            a, c = diff.b, diff.d
        return found if 2 * len(found) < sum(unit.text.islower() for unit in old.units) else []

    @property
    def has_same_words(self) -> bool:
        return not (any(map(self._matters, self.diffs)) or self.has_other_script())

    def _matters(self, diff: Diff) -> bool:
        """It is not only about fillers, hyphens, stops, contractions or regional spelling."""
        old, new = (
            " ".join(unit.key for unit in side if not _FILLER.fullmatch(unit.key)).casefold()
            for side in self.sides(diff)
        )
        if self.known.language.base in (None, "en") and _is_same_english(old, new):
            return False
        if re.search(r"\d", old) or not (re.search("[.-]", old + new) or re.search(" n?'", old)):
            return old != new
        return re.sub("[ .-]", "", old) != re.sub("[ .-]", "", new)

    def _parts(self, diff: Diff) -> Iterator[Diff]:
        """A word at either end that only lowers the likeness is an edit of its own."""
        a, b, c, d = diff
        if a < b and c < d and 1 < diff.size < _SEARCHED and not self.is_term(diff):
            cuts = [(Diff(a, a + i, c, c + j), Diff(a + i, b, c + j, d)) for i, j in _STEPS]
            cuts += [(Diff(b - i, b, d - j, d), Diff(a, b - i, c, d - j)) for i, j in _STEPS]
            end, rest = max(cuts, key=lambda cut: self._likeness(cut[1]))
            marked = any(unit.gap.strip() for unit in self.text.units[c + 1 : d])
            margin = 0.0 if marked else _APART
            if self._likeness(rest) > self._likeness(diff) + margin and not self._support(diff):
                yield from [end] * self._matters(end)
                yield from self._parts(rest)
                return
        yield diff

    def _gain(self, diff: Diff) -> float:
        old, new = self.sides(diff)
        if self._is_forbidden(diff):
            return FORBIDDEN
        gain = -1.0 - diff.size / 2
        if old and new:
            gain = _SOUND * (self._likeness(diff) - _ALIKE) + _TERM * self.is_term(diff)
        gain = max(gain, _MINOR) if self._is_minor(diff) else gain
        if support := self._support(diff):
            gain = max(gain, -1.0) + _SUPPORT + support
        doubts = [1 - unit.confidence for unit in old if not math.isnan(unit.confidence)]
        return gain + _UNSURE * (max(doubts, default=0.1) - 0.1)

    def _is_forbidden(self, diff: Diff) -> bool:
        old, new = self.sides(diff)
        if any(unit.flags & PROTECTED and unit.key != "<unk>" for unit in (*old, *new)):
            return True
        if self.drops_term(diff) or any(_PAIRED.search(unit.gap) for unit in old[1:]):
            return True
        if self.known.has_new_markup("".join(self.text.gaps[diff.c : diff.d + 1])):
            return True
        gaps = self.known.first.gaps[diff.a], self.known.first.gaps[diff.b]
        if not new and all(map(str.strip, gaps)) and _PAIRED.search("".join(gaps)):
            return True  # only one of the two gaps would stay
        if self._support(diff):
            return False
        had, has = ([unit.key for unit in side] for side in (old, new))
        figures = [any(unit.flags & FIGURE for unit in side) for side in (old, new)]
        if not all(figures) and are_homophones(_spelt(old), _spelt(new), self.known.language):
            return False
        is_near = self._likeness(diff) >= _NEAR
        if self._is_counted(diff) and not is_near:
            return True
        if not figures[0] and is_near:  # a number was heard as a word
            has = [unit.key for unit in new if not unit.flags & FIGURE]
        at_end = diff.d == len(self.text.units) and not self.text.tail.strip()
        broken_off = at_end and has and "".join(had)[:-2].startswith("".join(has))
        return bool(changes_meaning(had, has) or sorted(had) == sorted(has) or broken_off)

    def _is_counted(self, diff: Diff) -> bool:
        """Whether it replaces only the word after a figure, which may be its unit."""
        units = self.known.first.units
        if not (diff.a and diff.b - diff.a == diff.d - diff.c == 1) or self.is_term(diff):
            return False
        figure, word = units[diff.a - 1 : diff.b]
        follows = bool(figure.flags & FIGURE) and word.gap == " "
        return follows and not self.known.is_function_word(word)

    def _is_minor(self, diff: Diff) -> bool:
        """A function word is put in or gives way to a like one, or a doubled word is taken out.

        In Japanese, whose readings are not known here, one kanji gives way to another.
        """
        (old, new), keys, language = self.sides(diff), self.known.first.keys, self.known.language
        if language.base == "ja" and old and new and all(is_han(u.key) for u in (*old, *new)):
            return diff.size == 1
        if diff.size > 1 or len(keys) < _CONTEXT:
            return False
        if not new:
            return self._is_stutter(diff.a)
        if not all(map(self.known.is_function_word, (*old, *new))):
            return False
        if any(new[0].key in keys[own.a : own.b] for own in self.diffs):  # it only moved
            return False
        if old:
            return self._likeness(diff) >= _ALIKE
        if not 0 < diff.a < len(keys) or new[0].key in keys[diff.a - 1 : diff.a + 1]:
            return False
        return not self.known.first.units[diff.a].flags & FIGURE  # "rose 40" is not "rose to 40"

    def _is_stutter(self, at: int) -> bool:
        """As in "the the", but not in "very, very", "A A B" or "we saw it. It was"."""
        units = self.known.first.units
        return any(
            one.key == other.key
            and other.gap == " "
            and other.key not in _DOUBLES
            and (other.text.islower() or other.text == "I" or len(other.text) > 1)
            for one, other in pairwise(units[max(at - 1, 0) : at + 2])
        )

    def _likeness(self, diff: Diff) -> float:
        a, b, c, d = diff
        if a == b or c == d:
            return 0.0
        if not self.known.language.spaced:  # one character says little, so whole words compare
            units = self.text.units
            while a and c and units[c].flags & IN_WORD and self.known.language.base != "zh":
                a, c = a - 1, c - 1
            while units[d:] and units[d].flags & IN_WORD and self.known.language.base != "zh":
                b, d = b + 1, d + 1
        old, new = map(_spelt, self.sides(Diff(a, b, c, d)))
        return likeness(old, new, self.known.language)

    def _support(self, diff: Diff) -> float:
        """The share of the other hypotheses that have its words, between the same neighbours."""
        others = self.known.others
        runs = [["", *self.text.keys, ""][diff.c : diff.d + 2]]
        if diff.a < diff.b and diff.c < diff.d and diff.b - diff.a <= diff.d - diff.c + 1:
            runs = [runs[0][1:], runs[0][:-1]]  # one neighbour is enough for a replacement
        runs = [run for run in runs if not has_run(["", *self.known.first.keys, ""], run)]
        found = sum(any(has_run(["", *own.keys, ""], run) for run in runs) for own in others)
        return found / max(len(others), 1)

    def _translates(self) -> bool:
        """A kindred language may sound alike all through."""
        come = [
            unit for diff in self.diffs for unit in self.sides(diff)[1] if not self.is_term(diff)
        ]
        code = word_count(come) > 1 and language_of([self.known.first.text])
        return bool(code and is_other_language(self.text.text, code))


def _is_same_english(*sides: str) -> bool:
    """As "it's" is "it is", and "colour" is "color"."""
    if not all(re.fullmatch("[a-z' ]+", side) for side in sides):
        return False
    normalize, english = NORMALIZERS["whisper"], Language.of("en")
    old, new = (normalize(side.replace("cannot", "can't"), english) for side in sides)
    return old == new


def _spelt(units: Sequence[Unit]) -> list[str]:
    """The words as they are written. A figure's key is only its value."""
    texts = (unit.text.lower() if unit.flags & FIGURE else unit.key for unit in units)
    return [word for text in texts for word in re.split(r"[\s-]+", text) if word]
