"""Where a line may have a term: spans that sound like one, here or in another hypothesis."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from rapidfuzz.distance import Indel, Levenshtein

from repass.correctors.terms.lexicon import Chinese, Lexicon
from repass.correctors.terms.line import BARRIER, Line
from repass.correctors.terms.term_list import Entry, TermList
from repass.data.language import is_han, is_unspaced
from repass.terms.phrases import Key, occurrences

_SPLITS = 3  # how many more words than a term has may stand for it
# From these likenesses in another hypothesis, a term is always weighed; and is tried in that place.
_NEAR, _CLOSE = 0.78, 0.85
_AGAIN = 0.95  # the likeness from which a term is believed to be said twice in a row
_NUMERALS = frozenset("零一二两三四五六七八九十百千万亿")


@dataclass(slots=True)
class Match:
    """The line's words from `start` to `end` may be the entry's term."""

    line: Line
    start: int
    end: int
    entry: Entry
    terms: TermList
    likeness: float
    support: float = 0.0  # the share of the other hypotheses that have the term here
    closest: float = 0.0  # the best likeness among them
    listed: float = 0.0  # the share of the words to be replaced that are terms themselves
    cut: int = 0  # so many of the term's last letters give way to the ending
    ending: int = 0  # so many of the heard word's last letters stay

    @property
    def heard(self) -> Key:
        """Without the ending."""
        words = self.line.words[self.start : self.end]
        return (*words[:-1], words[-1][: -self.ending]) if self.ending else words

    @property
    def wanted(self) -> Key:
        """What the heard words would be if they were the term."""
        words = self.entry.said
        return (*words[:-1], words[-1][: -self.cut]) if self.cut else words

    @property
    def is_exact(self) -> bool:
        return self.heard == self.wanted and self.entry.said == self.entry.key


def find_matches(lines: Sequence[Line], terms: TermList) -> list[list[Match]]:
    """For each line. Those that are the term already are among them."""
    longest = terms.longest + _SPLITS
    spans = [list(line.spans(longest)) for line in lines]
    alternatives = [list(_alternative_spans(line, terms.longest)) for line in lines]
    sounds = [span[2] for own in spans for span in own]
    near = terms.nearest([*sounds, *(span[2] for own in alternatives for span in own)])
    found = []
    for line, own, others in zip(lines, spans, alternatives, strict=True):
        matches = [
            Match(line, start, end, entry, terms, likeness)
            for start, end, sound in own
            for entry, likeness in near.get(sound, ())
        ]
        heard: defaultdict[Entry, list[tuple[int, int, float, float]]] = defaultdict(list)
        for start, end, sound, words, share in others:
            for entry, likeness in near.get(sound, ()):
                heard[entry].append((start, end, likeness, share * (words == entry.key)))
        for entry, places in heard.items():
            for start, end in {(a, b) for a, b, likeness, _ in places if likeness >= _CLOSE}:
                matches += sorted(_inside(line, start, end, entry, terms), key=_nearness)[:1]
        exact = _exact(line, terms)
        exact += _inflected(matches, exact)
        suggested = {e for e, own in heard.items() if any(each[2] > _NEAR for each in own)}
        matches = _best_spans(matches, exact, suggested)
        for match in matches:
            for start, end, likeness, share in heard.get(match.entry, ()):
                if start < match.end and match.start < end:
                    match.support += share
                    match.closest = max(match.closest, likeness)
        found.append(exact + [m for m in matches if m.support or _needs_no_support(m)])
    return found


def _alternative_spans(line: Line, longest: int) -> Iterator[tuple[int, int, str, Key, float]]:
    """Runs of other hypotheses' words, each with the span of the line that it lies over."""
    reach, sound = min(longest - 1, 2), line.lexicon.sound
    for (start, end, own), share in line.alternatives.items():
        before = line.words[max(0, start - reach) : start]
        words, last = before + own + line.words[end : end + reach], len(before) + len(own)
        for a in range(last if own else 0):
            classes = "".join(sound(word).classes for word in words[a : len(before)])
            for b in range(max(a, len(before)), min(len(words), a + longest + 1)):
                classes += sound(words[b]).classes
                over = start - max(0, len(before) - a), end + max(0, b + 1 - last)
                yield *over, classes, words[a : b + 1], share


def _inside(line: Line, start: int, end: int, entry: Entry, terms: TermList) -> Iterator[Match]:
    for a in range(start, end):
        for b in range(a + 1, min(end, a + len(entry.said) + _SPLITS) + 1):
            sound = line.lexicon.sound_of(line.words[a:b]).classes
            likeness = Indel.normalized_similarity(sound, entry.sound.classes)
            if likeness > 0.3 and BARRIER not in line.gaps[a + 1 : b]:
                yield Match(line, a, b, entry, terms, likeness)


def _exact(line: Line, terms: TermList) -> list[Match]:
    spans = occurrences(line.words, terms.phrases)
    return [Match(line, a, b, terms.exact[line.words[a:b]], terms, 1.0) for a, b in spans]


def _inflected(matches: list[Match], exact: list[Match]) -> list[Match]:
    """Those that are the term with an ending."""
    found, taken = [], {match.end for match in exact}
    for match in sorted(matches, key=lambda match: match.start):
        *before, last = match.heard
        *wanted, own = match.entry.key
        if before == wanted and last.startswith(own[:-1]) and match.end not in taken:
            _keep_ending(copy := replace(match))
            if copy.ending and copy.is_exact:
                found.append(copy)
                taken.add(match.end)
    return found


def _best_spans(
    matches: list[Match], exact: list[Match], suggested: Container[Entry]
) -> list[Match]:
    """Of one term's spans that overlap, the nearest, so that no neighbour is swallowed.

    A span beside another of the same term must be close, or else a stray syllable would double it.
    """
    taken: defaultdict[Key, set[int]] = defaultdict(set)
    terms_at = {at: match for match in exact for at in range(match.start, match.end)}
    for match in exact:
        taken[match.entry.key].update(range(match.start, match.end))
    kept = []
    for match in sorted(matches, key=_nearness):
        if not (own := taken[match.entry.key]).isdisjoint(places := range(match.start, match.end)):
            continue
        own.update(places)
        if (match.start - 1 in own or match.end in own) and match.likeness < _AGAIN:
            continue
        if not (match.entry in suggested or _is_worth_weighing(match)):
            continue
        words = match.line.words
        lost = [
            terms_at[at] for at in places if at in terms_at and words[at] not in match.entry.key
        ]
        if match.heard != match.entry.key and match.heard in match.terms.exact:
            continue
        if all(other.end - other.start == 1 for other in lost):
            match.listed = len(lost) / len(places)
            _keep_ending(match)
            kept += [match] * _may_replace(match, match.line.lexicon)
    return kept


def _is_worth_weighing(match: Match) -> bool:
    """The commoner the words and the longer the list, the nearer a term must be. This spares two
    thirds of the work, and loses one in a hundred of the replacements that come near winning."""
    rarest = min(max(match.line.lexicon.costs(match.heard)), 15)
    return match.likeness >= min(0.95 + 0.03 * math.log(match.terms.size) - 0.039 * rarest, 0.95)


def _needs_no_support(match: Match) -> bool:
    """Whether it needs no other hypothesis. A known acronym must sound the same, as EBIT and EBITDA
    do not. Without spaces, any run of characters may match, and a small change is another word."""
    line = match.line
    if line.lexicon.language.spaced:
        heard = line.written(match.start, match.end)
        is_acronym = heard.isupper() and heard.lower() in line.lexicon.frequencies
        return not is_acronym or line.text.isupper() or _distance(match) == 0
    if any(map(is_han, match.wanted)):
        return _distance(match) <= len(match.wanted) // 4  # letters of pinyin
    return match.likeness >= _CLOSE


def _nearness(match: Match) -> tuple[float, int]:
    letters = match.line.lexicon.sound_of(match.heard).letters
    likeness = match.likeness + Indel.normalized_similarity(letters, match.entry.sound.letters)
    return -likeness, match.end - match.start


def _keep_ending(match: Match) -> None:
    """A possessive, a plural or a case ending stays, unless it is the term's own last sound."""
    lexicon, whole = match.line.lexicon, _distance(match)
    match.cut, match.ending = lexicon.inflected(match.entry.said[-1], match.heard[-1])
    plain = match.entry.said == match.entry.key or not match.cut
    if match.ending and not (plain and (match.is_exact or _distance(match) < whole)):
        match.cut = match.ending = 0


def _distance(match: Match) -> int:
    sound = match.line.lexicon.sound_of
    return Levenshtein.distance(sound(match.heard).classes, sound(match.wanted).classes)


def _may_replace(match: Match, lexicon: Lexicon) -> bool:
    """No number changes, no word is only added or dropped, and no apostrophe only dropped.
    Chinese characters go one for one."""
    heard, wanted = match.heard, match.wanted
    if heard == wanted:
        return True
    if not all(core := differing(heard, wanted)):
        return False
    if tuple(word.replace("'", "") for word in core[0]) == core[1]:
        return False
    if any(map(str.isdigit, "".join(heard + wanted))) or lexicon.numbers(core[1]):
        return lexicon.numbers(heard) == lexicon.numbers(wanted)
    if isinstance(lexicon, Chinese) and any(map(is_han, heard + wanted)):
        counts = all(_NUMERALS.issuperset(own) for own in core)
        return not counts and [*map(is_han, heard)] == [*map(is_han, wanted)]
    if any(map(is_unspaced, heard + wanted)):  # how Japanese reads a Han character is unknown
        return _scripts(heard) == _scripts(wanted) and not any(map(is_han, core[0] + core[1]))
    # In most languages but English, a term may well be listed with an ending.
    is_stem = heard[-1] in (wanted[-1][:-1], wanted[-1][:-2]) and heard[:-1] == wanted[:-1]
    return not is_stem or lexicon.language.base == "en"


def _scripts(words: Key) -> set[str]:
    return {re.split("[ -]", unicodedata.name(word[0], ""))[0] for word in words}


def differing(heard: Key, wanted: Key) -> tuple[Key, Key]:
    """Each without the words that both begin or end with."""
    while heard and wanted and heard[0] == wanted[0]:
        heard, wanted = heard[1:], wanted[1:]
    while heard and wanted and heard[-1] == wanted[-1]:
        heard, wanted = heard[:-1], wanted[:-1]
    return heard, wanted
