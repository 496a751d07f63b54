"""What `correct-edits` counts in its training lists, and the edits that those counts suggest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import Indel, Postfix, Prefix

from repass.correctors.learnt.examples import Example, distance
from repass.correctors.learnt.keys import applied, differences
from repass.correctors.learnt.numbers import rewordings, shape
from repass.correctors.sentences import Edit, Keys
from repass.messages import withheld
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.model import NgramModel

START, END = "<start>", "<end>"
ORDER = 4
LONGEST = 4  # words on each side of an edit
WRONG = "<wrong>"  # as the new side of an edit: anything else

_CHOICES = 300  # the commonest phrases beside a word, which are searched for a similar one


@dataclass(frozen=True)
class Counts:
    """Phrases have spaces between their words, and tabs part the fields of a key."""

    phrases: Counter[str]  # of the references
    seen: Counter[str]  # of the hypotheses: left word, phrase, right word; either word may be empty
    fixed: Counter[str]  # a key of `seen`, and what the phrase should have been
    lm: NgramModel

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Counts":
        phrases, seen, fixed = Counter[str](), Counter[str](), Counter[str]()
        olds = set[Keys]()
        for hypotheses, reference, _ in examples:
            row = (START, *reference, END)
            phrases.update(" ".join(row[a:b]) for a, b in spans(len(row), 1, ORDER))
            keys = hypotheses[0].keys
            for error in differences(keys, reference):
                fixed.update(f"\t{key}\t\t{WRONG}" for key in keys[error.start : error.end])
                for start, end, new in _parts(keys, error):
                    olds.add(old := keys[start:end])
                    places = contexts(keys, start, end) + triggers(keys, old)
                    fixed.update(f"{place}\t{' '.join(new)}" for place in places)
                    fixed[core(old, new)] += 1
            for start, end in dict.fromkeys(edit[:2] for edit in rewordings(keys)):
                seen.update(contexts(keys, start, end, masked=True))
            for start, end, new in _right_rewordings(keys, reference):
                places = contexts(keys, start, end, masked=True)
                fixed.update(f"{place}\t{' '.join(shape(new))}" for place in places)
        for hypotheses, _, _ in examples:
            keys = hypotheses[0].keys
            for start, end in spans(len(keys), 0, LONGEST):
                if keys[start:end] in olds:
                    seen.update(contexts(keys, start, end))
                elif end - start == 1:
                    seen[f"\t{keys[start]}\t"] += 1
        with withheld():  # that a text is small is no news here
            lm = estimate_ngram([" ".join(each.reference) for each in examples], ORDER)
        return cls(phrases, seen, fixed, lm)

    def candidates(self, keys: Keys, places: set[int]) -> Iterator[Edit]:
        """Edits that touch the gaps at `places`: those that were seen, and where the references
        never have the words in this order, phrases of theirs that fit or are spelt alike."""
        row = (START, *keys, END)
        odd = [f"{row[at]} {row[at + 1]}" not in self.phrases for at in range(len(keys) + 1)]
        for start, end in spans(len(keys), 0, LONGEST):
            if places.isdisjoint(range(start, end + 1)):
                continue
            old, left, right = " ".join(keys[start:end]), row[start], row[end + 1]
            if old:
                found = self._rules.get(f"\t{old}\t", [])[:8]
            else:
                found = (
                    self._rules.get(f"{left}\t\t", [])[:3] + self._rules.get(f"\t\t{right}", [])[:3]
                )
            if end - start < LONGEST and any(odd[start : end + 1]):
                found += self._between.get((left, right), [])[: 2 * (end - start < 2)]
                if old and (odd[start] or odd[start + 1]) and (odd[end] or odd[end - 1]):
                    found += self._alike(old, left, right)
                if end - start == 1 and old not in self.phrases:
                    found += self._split(old)
            yield from (Edit(start, end, tuple(new.split())) for new in found if new != old)

    def _alike(self, old: str, left: str, right: str) -> list[str]:
        found = []
        for side in (f"{left}\t", f"\t{right}", *["\t"] * (old not in self.phrases)):
            letters, phrases = self._beside.get(side, ((), ()))
            nearest = process.extract(
                spelling(old),
                letters,
                scorer=Indel.normalized_similarity,
                limit=3,
                score_cutoff=0.55,
            )
            found += [phrases[at] for _, _, at in nearest]
        return found

    def _split(self, word: str) -> list[str]:
        """As the fewest and commonest words of the references, if it is made of such."""
        letters = spelling(word)[:40]
        best: dict[int, tuple[int, int, str]] = {0: (0, 0, "")}
        for start, end in spans(len(letters), 1, len(letters)):
            if start in best and (count := self.phrases[part := letters[start:end]]):
                size, rarity, words = best[start]
                option = size + 1, rarity - count.bit_length(), f"{words} {part}"
                best[end] = min(option, best.get(end, option))
        size, _, words = best.get(len(word.replace("-", "")), (0, 0, ""))
        return [words.strip()] * (0 < size <= LONGEST + 1)

    @cached_property
    def _rules(self) -> dict[str, list[str]]:
        rules = defaultdict(list)
        for key, _ in self.fixed.most_common():
            place, _, new = key.rpartition("\t")
            if "<" not in new:  # not WRONG, nor a number's shape
                rules[place].append(new)
        return rules

    @cached_property
    def _between(self) -> dict[tuple[str, str], list[str]]:
        between = defaultdict(list)
        for phrase, _ in self.phrases.most_common():
            if len(words := phrase.split()) > 1:
                between[words[0], words[-1]].append(" ".join(words[1:-1]))
        return between

    @cached_property
    def _beside(self) -> dict[str, tuple[list[str], list[str]]]:
        """The phrases after a word, before a word, and anywhere; and their letters."""
        beside = defaultdict[str, tuple[list[str], list[str]]](lambda: ([], []))
        for phrase, _ in self.phrases.most_common():
            (first, _, tail), (head, _, last) = phrase.partition(" "), phrase.rpartition(" ")
            for side, own in (
                ((f"{first}\t", tail), (f"\t{last}", head)) if tail else [("\t", phrase)]
            ):
                letters, phrases = beside[side]
                if "<" not in own and len(phrases) < (_CHOICES if tail else 10 * _CHOICES):
                    letters.append(spelling(own))
                    phrases.append(own)
        return beside


def spans(size: int, shortest: int, longest: int) -> Iterator[tuple[int, int]]:
    for start in range(size + 1):
        for end in range(start + shortest, min(start + longest, size) + 1):
            yield start, end


def spelling(phrase: str) -> str:
    return phrase.replace(" ", "").replace("-", "")


def contexts(keys: Keys, start: int, end: int, masked: bool = False) -> list[str]:
    """A phrase alone, with the word before it, with the one after it, and with both."""
    left, right = keys[start - 1] if start else START, keys[end] if end < len(keys) else END
    old = " ".join(shape(keys[start:end]) if masked else keys[start:end])
    return [f"\t{old}\t", f"{left}\t{old}\t", f"\t{old}\t{right}", f"{left}\t{old}\t{right}"]


def triggers(keys: Keys, old: Keys) -> list[str]:
    """A phrase with each word of its sentence, as "dollars" may be missing wherever "$" stands."""
    return [f"{key}\t{' '.join(old)}\t<near>" for key in dict.fromkeys(keys)]


def core(old: Keys, new: Keys) -> str:
    """The letters that an edit changes, which carry over to other words: "s" at an end."""
    one, other = " ".join(old), " ".join(new)
    head = Prefix.similarity(one, other)
    tail = Postfix.similarity(one[head:], other[head:])
    changed = "\t".join(each[head : len(each) - tail] for each in (one, other))
    return f"<core>{bool(head):d}{bool(tail):d}\t{changed}"


def _right_rewordings(keys: Keys, reference: Keys) -> Iterator[Edit]:
    wanted, errors = f" {' '.join(reference)} ", distance(keys, reference)
    for edit in rewordings(keys):
        if (
            f" {' '.join(edit.new)} " in wanted
            and distance(applied(keys, [edit]), reference) < errors
        ):
            yield edit


def _parts(keys: Keys, error: Edit) -> list[Edit]:
    """The error, and the smaller ones that it falls into where its letters align."""
    start, end, new = error
    if max(end - start, len(new)) > 2 * LONGEST:
        return []

    def letters(edit: Edit) -> int:
        return distance(spelling("".join(keys[edit.start : edit.end])), spelling("".join(edit.new)))

    found, whole = [error], letters(error)
    for cut in range(start, end + 1):
        for other in range(len(new) + 1):
            halves = Edit(start, cut, new[:other]), Edit(cut, end, new[other:])
            if sum(map(letters, halves)) == whole:
                found += halves
    sizes = {each: max(each.end - each.start, len(each.new)) for each in found}
    return [
        e
        for e, size in sizes.items()
        if 0 < size <= LONGEST + 1 and e.end - e.start <= LONGEST and keys[e.start : e.end] != e.new
    ]
