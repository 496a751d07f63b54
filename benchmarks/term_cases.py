"""What the weights of `correct-terms` are fitted on: tune splits, with lists of many kinds.

The lists range from a recording's own names to thousands of irrelevant terms.
"""

import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jieba
import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.harness import REPASS, data, run
from benchmarks.terms import ENGINES, biasing_lists, participants, unrelated
from repass import read
from repass.correctors.terms.lexicon import lexicon_of
from repass.correctors.terms.voted import beside_inputs
from repass.data.files import read_lines
from repass.data.language import Language, is_han
from repass.data.nbest import NBest


class Case(NamedTuple):
    name: str
    nbest: NBest  # with each segment's terms
    references: Sequence[str]
    groups: Sequence[str]  # the segments of one go into the same fold
    even: bool = False


def _case(name, nbest, lists, references, groups, every=1, first=0, even=False) -> Case:
    nbest = replace(nbest, context=[{"terms": own} for own in lists])
    nbest = nbest.take(np.flatnonzero(nbest.segment_of % every == first))
    return Case(name, nbest, references[first::every], groups[first::every], even)


def books() -> Iterator[Case]:
    nbest, references = read(data("asr-librispeech/tune.other.jsonl.gz"))
    lists, speakers = biasing_lists("tune"), [name.partition("-")[0] for name in nbest.ids]
    truth = [own[0] for own in references], speakers

    def top(depth):
        return nbest.take(np.flatnonzero(nbest.ranks < depth))

    yield _case("books, 30-best", nbest, lists, *truth)
    yield _case("books, 1-best", top(1), lists, *truth, 2)
    yield _case("books, 5-best, no scores", replace(top(5), features={}), lists, *truth, 2, 1)
    yield _case("books, 5-best, another's list", top(5), lists[999:] + lists[:999], *truth, 3)
    everyones = sorted({word for own in lists[::3] for word in own[:-100]})
    yield _case("books, 3-best, one list for all", top(3), [everyones] * len(lists), *truth, 3)


def calls() -> Iterator[Case]:
    folder = data("asr-earnings21-calls/tune")
    references, systems = read(folder / "ref-conec")[0], {e: read(folder / e)[0] for e in ENGINES}
    ids, names = references.ids, [*participants("tune").values()]
    slides = [[line.split()[0] for line in read_lines(folder / f"context/{n}.txt")] for n in ids]
    capitals = r"(?<=[a-z,] )[A-Z][\w&-]+(?: [A-Z][\w&-]+){0,3}"
    phrases = [sorted(set(re.findall(capitals, text))) for text in references.texts]
    for engines in ENGINES[:3], ENGINES:
        with tempfile.TemporaryDirectory() as work:
            run(*REPASS, "combine", "--test", *(folder / e for e in engines), "--work", work)
            output, _ = read(Path(work, "output/test.jsonl"))
        inputs = NBest.from_lists([*zip(*(systems[e].texts for e in engines), strict=True)])
        systems[f"vote of {len(engines)}"] = beside_inputs(output, inputs)

    def case(name, engine, lists, *part):
        given = systems[engine], lists, references.texts, ids
        assert list(given[0].ids) == list(ids)
        return _case(f"calls, {name}, {engine}", *given, *part, even=True)

    for engine in systems:
        yield case("names", engine, names)
    yield case("another's names", "speechmatics", names[1:] + names[:1])
    for at, engine in enumerate([*ENGINES[:4], "vote of 3", "vote of 6"]):
        yield case("phrases", engine, phrases, 2, at % 2)
    for at, engine in enumerate(ENGINES[:2]):
        yield case("slides", engine, slides, 3, at)
    yield case("all calls' phrases", "google", [sorted(set().union(*phrases))] * len(ids), 3)
    others = unrelated(5000)
    yield case("unrelated", "speechmatics", [others] * len(ids), 3, 1)
    yield case("names and unrelated", "rev-espnet", [own + others[::5] for own in names], 3, 2)


def chinese() -> Iterator[Case]:
    """Written text with simulated errors, for want of a recogniser's: half of the rare words are
    replaced by characters that sound alike and fit the context."""
    lexicon, rng = lexicon_of(Language.of("zh")), random.Random(3)
    lines = read_lines(data("wmt22-zhen/tune/source.txt"))
    lines += read_lines(data("wmt24-enzh/tune/ref.A.txt.gz"))
    lines = [line for line in lines if 0 < len(line) < 150]
    alike = defaultdict(list)
    for each in [word for word in lexicon.frequencies if len(word) == 1 and is_han(word)][:3000]:
        alike[lexicon.sound(each).classes].append(each)

    def like(character):
        sound = lexicon.sound(character).classes
        if rng.random() < 0.15:
            sound = rng.choice([s for s in alike if Levenshtein.distance(s, sound) <= 1] or [sound])
        own = alike.get(sound) or [character]
        return rng.choices(own, [lexicon.frequencies.get(each, 1) ** 0.5 for each in own])[0]

    def misheard(line, word):
        before, _, after = line.partition(word)
        tries = {"".join(like(c) if rng.random() < 0.6 else c for c in word) for _ in range(6)}
        choices = sorted(tries - {word}) or [word]
        best = min(choices, key=lambda new: lexicon.cost(before[-3:] + new + after[:3]))
        return before + best + after

    words = [[w for w in jieba.lcut(line) if w[1:] and all(map(is_han, w))] for line in lines]
    rare = [[word for word in own if lexicon.word_cost(word) > 13] for own in words]
    pool = [w for w in [*lexicon.frequencies][20_000::20] if w[1:] and all(map(is_han, w))]
    groups = [str(at // 25) for at in range(len(lines))]
    for share, others in (0.1, 5), (0.3, 100), (1, 1000), (0, 20), (0, 500):
        terms, texts = {group: rng.sample(pool, others) for group in groups}, []
        for line, own, every, group in zip(lines, rare, words, groups, strict=True):
            terms[group] += [word for word in every if rng.random() < share / 20]
            # A name may sound like ordinary words.
            at = rng.randrange(len(line))
            if rng.random() < 0.15 and all(map(is_han, span := line[at : at + rng.choice([2, 3])])):
                terms[group].append("".join(map(like, span)))
            for word in (word for word in own if rng.random() < share):
                terms[group].append(word)
                line = misheard(line, word) if word in line and rng.random() < 0.5 else line
            texts.append([line])
        name, lists = f"Chinese, {share:.0%} of rare words, {others} others", map(terms.get, groups)
        yield _case(name, NBest.from_lists(texts), lists, lines, groups)
