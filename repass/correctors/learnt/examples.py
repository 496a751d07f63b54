"""Lists with references, as examples to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.correctors.learnt.keys import sentences_of
from repass.correctors.printing import spellings_in
from repass.correctors.sentences import Keys, Sentence
from repass.data.form import detect_form
from repass.data.nbest import NBest
from repass.data.reading import read_listing
from repass.errors import RepassError
from repass.metrics.groups import groups_of
from repass.tuning.folds import deal_folds

_FEWEST = 20  # examples
_PIECE = 30  # words, of a segment that is cut for being over twice as long
_STRAY = 0.1  # marks are stray ones if a smaller share of the texts have any


class Example(NamedTuple):
    hypotheses: Sequence[Sentence]
    reference: Keys
    fold: int


@dataclass(frozen=True)
class Training:
    path: Path
    examples: list[Example]
    spellings: dict[str, str]  # of the references' words, as far as they show their case
    stray_marks: bool


def read_training(path: Path, ref: Path | None, top: int, folds: int) -> Training:
    """Of several references, the nearest counts. A fold keeps speakers and documents whole."""
    listing = read_listing(path, references=[ref] if ref else [])
    if listing.references is None:
        cause = "a corrector learns from a system's output with references, and this has none."
        raise RepassError(f"{cause} Name them with --train-ref, or the option `ref`.", path)
    nbest = listing.nbest.in_words()
    nbest = nbest.take(np.flatnonzero(nbest.ranks < top))
    references = NBest.from_lists([list(own) or [""] for own in listing.references])
    stray = _is_unpunctuated(nbest) and _is_unpunctuated(references)
    wanted = sentences_of(references, stray)
    examples, owners = [], []
    for at, (own, choices) in enumerate(zip(sentences_of(nbest, stray), wanted, strict=True)):
        keys = min((each.keys for each in choices), key=lambda k: distance(own[0].keys, k))
        if keys and own[0].keys:  # a blank is more often a gap in the data than a silence
            examples += (pieces := list(_pieces(own, keys)))
            owners += [at] * len(pieces)
    if len(examples) < _FEWEST:
        cause = f"{len(examples)} segments with references are too few to learn from."
        raise RepassError(f"{cause} Give at least {_FEWEST}, and a thousand if you can.", path)
    groups = groups_of(nbest)
    groups = groups and replace(groups, labels=groups.labels[owners])
    fold_of = deal_folds(len(examples), folds, groups).tolist()
    cased = [each for own in wanted for each in own] * (
        detect_form(references.texts).case == "mixed"
    )
    dealt = [Example(*pair, fold) for pair, fold in zip(examples, fold_of, strict=True)]
    return Training(path, dealt, spellings_in(cased), stray)


def distance(one: Sequence[str], other: Sequence[str]) -> int:
    return Levenshtein.distance(one, other)


def _is_unpunctuated(nbest: NBest) -> bool:
    sample = sentences_of(nbest.part(0, min(len(nbest), 1000)))
    return sum(bool("".join(own[0].gaps).strip()) for own in sample) < _STRAY * len(sample)


def _pieces(hypotheses: list[Sentence], reference: Keys) -> Iterator[tuple[list[Sentence], Keys]]:
    """A long segment is cut where it agrees with its reference, at a mark if there is one."""
    first = hypotheses[0]
    if len(first.keys) <= 2 * _PIECE:
        yield hypotheses, reference
        return
    cuts, matched = [0], _matched(first.keys, reference)
    for at in matched:
        size = at - cuts[-1]
        if at - 1 in matched and size >= (_PIECE // 2 if first.gaps[at].strip(", ") else _PIECE):
            cuts.append(at)
    bounds = []
    for keys in (*(each.keys for each in hypotheses), reference):
        places = {0: 0} | _matched(first.keys, keys)
        inner = np.interp(cuts[1:], list(places), list(places.values())).astype(int).tolist()
        bounds.append(pairwise([0, *inner, len(keys)]))
    for *spans, (start, end) in zip(*bounds, strict=True):
        parts = [each.part(*span) for each, span in zip(hypotheses, spans, strict=True)]
        if max(len(parts[0].keys), end - start) <= 4 * _PIECE:  # else one side skips a passage
            yield parts, reference[start:end]


def _matched(one: Keys, other: Keys) -> dict[int, int]:
    blocks = Levenshtein.editops(one, other).as_matching_blocks()
    return {block.a + n: block.b + n for block in blocks for n in range(block.size)}
