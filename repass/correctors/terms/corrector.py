"""The corrector `correct-terms`."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from repass.checks.identify import language_of
from repass.correctors.base import PART_OF, Proposal
from repass.correctors.printing import Printer
from repass.correctors.proposals import proposals_of
from repass.correctors.sentences import Edit
from repass.correctors.terms.evidence import EVIDENCE, ListUsage, evidence, log_odds, rates
from repass.correctors.terms.lexicon import Chinese, Lexicon, lexicon_of
from repass.correctors.terms.line import lines_of
from repass.correctors.terms.matches import Match, find_matches
from repass.correctors.terms.style import as_edit, wants_restyling
from repass.correctors.terms.term_list import TermList
from repass.data.arrays import Floats
from repass.data.form import Form, detect_form
from repass.data.language import Language, is_han, plain_words
from repass.data.nbest import NBest
from repass.errors import RepassError, log
from repass.features.base import Needs
from repass.terms import TERMS, Terms, has_terms
from repass.terms.files import TermFile, checked_terms, read_term_file
from repass.terms.phrases import listed

_ORDINARY = 10.0  # the cost in their context up to which words are taken at face value
_RESTYLING = 2.0  # the gain of writing a term's own words as they are listed
_LEAST = -2.0  # the gain below which an edit is not even an alternative
_BLOCK = 2000  # segments that are searched at once


class TermCorrector:
    """Replaces words that sound like a listed name or term.

    Args:
        terms: A term list. Each segment's own terms also count.
        boost: Added to each replacement's log odds. Higher changes more.
        keep_case: Write terms as listed, even in all-lower-case or all-capital text.
    """

    needs = Needs(whole_list=True)  # how well a list fits is judged from all segments
    presumed_helpful = True

    def __init__(
        self, terms: Path | None = None, *, boost: float = 0.0, keep_case: bool = False
    ) -> None:
        self._path, self._boost, self._keep_case = terms, boost, keep_case

    def check(self, nbest: NBest) -> None:
        if not (self._path or has_terms(nbest)):
            raise RepassError("there are no terms to correct by. Give a list of names as --terms.")
        if self._file and not terms_for(nbest, self._file):
            log.warning("%s has no terms.", self._path)

    def propose(self, nbest: NBest) -> list[list[Proposal]]:
        return propose_terms(nbest, self._file or (), self._boost, self._keep_case)

    @cached_property
    def _file(self) -> TermFile | None:
        return read_term_file(self._path) if self._path else None


def terms_for(nbest: NBest, file: Path | TermFile) -> Terms:
    """The transcript's language is guessed only to choose among the columns of a table."""
    file = read_term_file(file) if isinstance(file, Path) else file
    return file.terms(None, lexicon_for(nbest).language.base if file.concepts else None)


def lexicon_for(nbest: NBest) -> Lexicon:
    """Identifying a language takes a second and fails on a few words, so English is tried first."""
    if (language := nbest.language).base:
        return lexicon_of(language)
    texts = [nbest.texts[row] for row in nbest.offsets[:-1][:: len(nbest) // 200 + 1]]
    words = [word for text in texts for word in plain_words(text[:2000])]

    def knows(lexicon: Lexicon, share: float) -> bool:
        return sum(lexicon.word_cost(word) < 11 for word in words) > share * len(words)

    if language.script is None:
        english = lexicon_of(Language.of("en"))
        if knows(english, 0.55) or (len(words) < 6 and "".join(words).isascii()):
            return english
    guessed = lexicon_of(Language.of(language_of(texts) or language))
    # By another language's frequencies, every word would be rare, and so suspect.
    return guessed if knows(guessed, 0.25) else lexicon_of(language)


def propose_terms(
    nbest: NBest,
    shared: Terms | TermFile,
    boost: float = 0.0,
    keep_case: bool = False,
    even: bool = False,
) -> list[list[Proposal]]:
    """For each segment. With `even`, all of its hypotheses count alike as evidence."""
    form, lexicon = form_of(nbest), lexicon_for(nbest)
    if isinstance(shared, TermFile):
        shared = shared.terms(None, lexicon.language.base)
    segments, matches, rows = weighed_matches(nbest, shared, lexicon, form, even)
    odds = log_odds(rows, lexicon.weights) + boost
    if isinstance(lexicon, Chinese):  # its own weights know only homophones in one hypothesis
        known = [any(map(is_han, match.wanted)) and not match.support for match in matches]
        odds = np.where(known, odds, log_odds(rows, Lexicon.weights) + boost)
    form = replace(form, case=None) if keep_case else form
    ranked: list[list[tuple[float, Edit, float]]] = [[] for _ in nbest.ids]
    printers: dict[int, Printer] = {}
    pairs = zip(segments, matches, strict=True)
    exact = {(at, m.start, m.end) for at, m in pairs if m.is_exact and not m.ending}
    costs = rows[:, [*EVIDENCE].index("heard in context")].tolist()
    for at, match, gain, cost in zip(segments, matches, odds.tolist(), costs, strict=True):
        if match.is_exact:
            gain = _RESTYLING if wants_restyling(match, form) else -math.inf
        elif (at, match.start, match.end) in exact:  # a term of the other list
            continue
        elif match.heard == match.wanted:  # the user said that it sounds so
            gain = max(gain, min(cost - _ORDINARY, _RESTYLING) + boost)
        if gain <= _LEAST:
            continue
        if at not in printers:
            printers[at] = Printer(match.line.sentence, form.case or "mixed", lexicon.language)
        if printers[at]([edit := as_edit(match, form, printers[at])]) != match.line.text:
            mended = len(match.entry.key) * math.tanh(gain / 2)  # words, in expectation
            ranked[at].append((mended / (1 + match.is_exact), edit, gain))
    return [proposals_of(_apart(own), printers[at]) if own else [] for at, own in enumerate(ranked)]


def form_of(nbest: NBest) -> Form:
    return nbest.form if nbest.form.case else detect_form(nbest.texts)


def weighed_matches(
    nbest: NBest, shared: Terms, lexicon: Lexicon, form: Form, even: bool = False
) -> tuple[list[int], list[Match], Floats]:
    """Every match, with its segment and its row of evidence."""
    lines = lines_of(nbest, lexicon, even)
    segments, matches, rows = list[int](), list[Match](), list[Floats]()
    for lists in _lists(nbest, shared):  # the shared one, and the segments' own
        found, usages = [], []
        for terms, members in lists:
            term_list = _term_list(terms, lexicon)
            blocks = (members[at : at + _BLOCK] for at in range(0, len(members), _BLOCK))
            each = (own for b in blocks for own in find_matches([lines[i] for i in b], term_list))
            found.append([(at, m) for at, own in zip(members, each, strict=True) for m in own])
            words = sum(len(lines[at].words) for at in members)
            usages.append(ListUsage([match for _, match in found[-1]], term_list.size, words))
        for own, usage, rate in zip(found, usages, rates(usages), strict=True):
            segments += [at for at, _ in own]
            matches += [match for _, match in own]
            weighed = [evidence(match, usage, rate, form.case == "mixed") for _, match in own]
            rows.append(np.array(weighed, np.float64).reshape(-1, len(EVIDENCE)))
    return segments, matches, np.concatenate([np.zeros((0, len(EVIDENCE))), *rows])


def _lists(nbest: NBest, shared: Terms) -> list[list[tuple[tuple[str, ...], list[int]]]]:
    """The shared list, and the segments' own: each once for a recording, with its segments."""
    groups: list[dict[tuple[int, str], list[int]]] = [defaultdict(list), defaultdict(list)]
    numbers, lists = dict[int, int](), dict[tuple[str, ...], int]()  # a long list is read once
    for at, context in enumerate(nbest.context or [{}] * len(nbest)):
        for terms, group in zip((shared, context.get(TERMS)), groups, strict=True):
            if terms and id(terms) not in numbers:
                own = tuple(listed(checked_terms(terms, f"segment '{nbest.ids[at]}'")))
                numbers[id(terms)] = lists.setdefault(own, len(lists))
            if terms:
                recording = str(context.get("recording", context.get(PART_OF)))
                group[numbers[id(terms)], recording].append(at)
    each = list(lists)
    return [[(each[number], own) for (number, _), own in group.items()] for group in groups]


_term_list = lru_cache(4)(TermList)


def _apart(ranked: Iterable[tuple[float, Edit, float]]) -> dict[Edit, float]:
    """The gains of the best edits that do not overlap."""
    kept, taken = {}, set[int]()
    for _, edit, gain in sorted(ranked, reverse=True):
        if taken.isdisjoint(range(edit.start, edit.end)):
            taken.update(range(edit.start, edit.end))
            kept[edit] = gain
    return kept
