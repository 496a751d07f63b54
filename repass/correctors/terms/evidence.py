"""What speaks for and against a replacement, as numbers that a small network weighs."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein, Prefix

from repass.correctors.terms.line import PAUSE
from repass.correctors.terms.matches import Match, differing
from repass.data.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights.json")  # benchmarks/term_weights.py fits them

# Each with the sign that its weights are held to, so that unseen cases are judged sensibly.
EVIDENCE = {
    # Edits for each symbol: of the whole term, of the words that differ, and of its worse end.
    "letters": -1, "phones": -1, "classes": -1, "consonants": -1,
    "core letters": -1, "core phones": -1, "core classes": -1, "edge": -1,
    "length": 1, "core length": 0, "surplus sounds": -1, "missing sounds": -1, "same start": 1,
    "only the ending differs": 0, "plural": 0,
    "heard words": 0, "term words": 0, "pauses": -1, "part": -1, "listed": -1,
    "needless word": -1,
    # Costs: of the words that differ in their context and alone, and of those that do not.
    "heard in context": 1, "rarest heard": 1, "commonest heard": 1, "term in context": 0,
    "rarest of term": 0, "anchor": 1, "fit of term": 1,
    "capital": 1, "no capital": -1, "unsure": 1, "sure": -1,
    "doubt": 1, "agreement": -1, "support": 1, "supported": 1, "closer rival": 1,
    # From the whole recording.
    "rate": 1, "term seen": 0, "name seen": 1, "heard again": 0,
}  # fmt: skip

_FEWEST = 30_000  # words; a term that so many would have by chance says nothing about its list
_VOWELS = re.compile("[aeiou]")
_distance = Levenshtein.normalized_distance


class ListUsage:
    """How much of a list a recording has. The less, the likelier a match is an accident."""

    def __init__(self, matches: Sequence[Match], size: int, words: int) -> None:
        self.exact = Counter(match.entry.key for match in matches if match.is_exact)
        self.heard = Counter((match.heard, match.entry.key) for match in matches)
        sure = [match for match in matches if not match.entry.is_part and _is_sure(match)]
        self.seen = Counter(match.entry.key for match in sure)
        self.words, self.exposure, self.hits = words, size * words, 0.0
        for key, count in self.seen.items():
            cost = sure[0].line.lexicon.cost(key)
            by_chance = max(words, _FEWEST) * math.exp(-cost)
            self.hits += math.sqrt(count) * math.exp(-by_chance)


def _is_sure(match: Match) -> bool:
    return match.is_exact or (match.likeness > 0.85 and len(match.entry.sound.classes) > 8)


def rates(usages: Sequence[ListUsage]) -> list[float]:
    """How often a term of each list is said, for each word. Short recordings borrow from all."""
    pooled = (0.5 + sum(u.hits for u in usages)) / (5000 + sum(u.exposure for u in usages))
    most = max(sum(u.words for u in usages), 1000) / 4e6  # a few sentences prove no high rate
    return [min((own.hits + 2) / (own.exposure + 2 / pooled), most) for own in usages]


def evidence(match: Match, usage: ListUsage, rate: float, cased: bool) -> list[float]:
    """In the order of EVIDENCE."""
    line, entry, heard, wanted = match.line, match.entry, match.heard, match.wanted
    lexicon, start, end = line.lexicon, match.start, match.end
    old, new = differing(heard, wanted) if heard != wanted else (heard, wanted)
    ours, theirs, old_sound, new_sound = map(lexicon.sound_of, (heard, wanted, old, new))
    first, last = (lexicon.sound(wanted[at]).classes for at in (0, -1))
    edges = (first, ours.classes[: len(first)]), (last, ours.classes[-len(last) :])
    surplus = (len(old_sound.classes) - len(new_sound.classes)) / max(len(new_sound.classes), 1)
    shared = Prefix.similarity(old_sound.letters, new_sound.letters)

    first_old = start + next(at for at in range(len(heard)) if heard[at : at + len(old)] == old)
    changed = range(first_old, first_old + len(old))
    before = line.words[max(0, first_old - lexicon.reach) : first_old]
    after = line.words[changed.stop : changed.stop + lexicon.reach]
    plural = match.ending > 0 and "'" not in line.words[end - 1][-match.ending :]
    said = line.words[changed.start : changed.stop] if plural else old
    in_context = [lexicon.cost_between(before, words, after) for words in (said, new)]
    spaced = lexicon.language.spaced  # a character says little without the rest of its word
    alone = lexicon.costs(said if spaced else heard)
    anchor = lexicon.cost([word for word in heard if word not in old]) if spaced else 0

    capitals = [line.written(at, at + 1)[0].isupper() for at in changed if _may_be_name(match, at)]
    known = [own for own in line.confidences[changed.start : changed.stop] if own == own]
    doubt = max(line.doubts[changed.start : changed.stop])
    return [
        *map(_distance, ours, theirs),
        _distance(_VOWELS.sub("", old_sound.classes), _VOWELS.sub("", new_sound.classes)),
        *map(_distance, old_sound, new_sound),
        max(_distance(*pair) for pair in edges),
        math.log(min(1 + len(theirs.phones), 20)),
        math.log(min(1 + len(new_sound.phones), 20)),
        min(max(surplus, 0), 1),
        max(-surplus, 0),
        old_sound.classes[:1] == new_sound.classes[:1],
        shared > 2 and shared == min(len(old_sound.letters), len(new_sound.letters)),
        # Unless the rest is the term's very sound, an s is mostly a part of it, misheard.
        plural and lexicon.language.base == "en" and ours.classes != theirs.classes,
        math.log(min(len(alone), 4)),
        math.log(min(len(lexicon.costs(new)), 4)),
        min(line.gaps[start + 1 : end].count(PAUSE), 2),
        entry.is_part,
        match.listed,
        min(_needless(match), 4),
        min(in_context[0], 30),
        max(alone),
        min(alone),
        min(in_context[1], 30),
        max(lexicon.costs(new if spaced else wanted)),
        min(anchor, 20),
        max(-6, min(lexicon.cost(new) - in_context[1], 6)),
        cased and any(capitals),
        cased and bool(capitals) and not any(capitals) and _is_name(match),
        1 - min(known, default=1),
        min(known, default=0) > 0.95,
        math.sqrt(max(doubt, 0)),
        (doubt < 1e-9) * math.log(min(line.depth, 30)),
        math.sqrt(min(match.support, 1)),
        match.support > 0,
        max(match.closest - match.likeness, 0),
        math.log(rate),
        math.log1p(min(usage.exact[entry.key], 10)),
        usage.seen[entry.whole] > (_is_sure(match) and not entry.is_part),
        math.log(min(usage.heard[heard, entry.key], 10)),
    ]


def _needless(match: Match) -> float:
    """How nearly as like the term the words are without their first or last one, if that is new."""
    heard, wanted, sound = match.heard, match.wanted, match.line.lexicon.sound_of
    shorter = [heard[1:]] * (heard[0] != wanted[0]) + [heard[:-1]] * (heard[-1] != wanted[-1])
    each = [Indel.distance(sound(own).phones, sound(wanted).phones) for own in (heard, *shorter)]
    return max(0, 3 + each[0] - min(each[1:], default=99)) if len(heard) > len(wanted) else 0


def _may_be_name(match: Match, at: int) -> bool:
    return not match.line.follows_stop(at) and match.line.words[at].partition("'")[0] != "i"


def _is_name(match: Match) -> bool:
    return match.terms.shows_case and not match.entry.text.islower()


def log_odds(rows: Floats, name: str) -> Floats:
    """That each replacement is right, less some caution."""
    return network(rows, _weights(name)) - caution(rows)


@cache
def _weights(name: str) -> dict[str, Floats]:
    stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))[name]
    return {key: np.array(values) for key, values in stored.items()}


def caution(rows: Floats) -> Floats:
    """Some mistakes cost a reader more than their count says: replacing ordinary words that nothing
    casts doubt on, writing a term that is a common word, and writing only a part of a name."""
    known = dict(zip(EVIDENCE, rows.T, strict=True))
    cost = np.where(known["heard words"] > 0, known["heard in context"], known["rarest heard"])
    ordinary = np.interp(cost, [7, 11, 13, 14], [3.5, 1.5, 1.5, 0]) * (1 - known["supported"])
    common = np.interp(known["rarest of term"], [7.5, 10.5], [3, 0])
    is_name = known["anchor"] + known["capital"] > 0
    # As in "Dominic mentioned", which the engine did not take for a full name.
    beside_name = known["no capital"] * (known["anchor"] > 0) * (known["core classes"] > 0)
    beside_name *= (known["rarest heard"] < 13) * (1 - known["supported"])
    # Where a list has proved to hold what each sentence says, a miss is the likelier mistake.
    dense = np.interp(known["rate"], [-8.3, -7.7], [0, 1])
    doubts = (ordinary + common) * ~is_name + 2.5 * beside_name + 0.7 * known["part"]
    return np.asarray(doubts * (1 - dense / 2) - 0.4 * dense)


def network(rows: Floats, weights: Mapping[str, Any]) -> Floats:
    """A linear model, and a layer of tanh units beside it."""
    hidden = np.tanh(rows @ weights["hidden"] + weights["hidden bias"])
    return np.asarray(rows @ weights["linear"] + hidden @ weights["output"] + weights["bias"])
