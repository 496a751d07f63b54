"""Cutting a dev set of a few whole recordings into pieces, so that it can be cross-validated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.combine.votes import Votes, votes_with_trust
from repass.data.arrays import Bools, Ints, offsets_of
from repass.data.language import plain_words
from repass.data.word_details import of_words
from repass.tuning.dev_set import DevSet

_MANY = 50  # segments, which need no cutting
_PIECE = 100  # words, about


def count_words(text: str) -> int:
    return len(plain_words(text))


def project(keys: Sequence[object], others: Sequence[object]) -> tuple[Ints, Bools]:
    """For each position and the end, where it falls in `others`; and which keys are there too."""
    positions, same = np.zeros(len(keys) + 1, np.int64), np.zeros(len(keys), bool)
    for tag, start, end, low, high in Levenshtein.opcodes(keys, others, score_hint=64).as_list():
        positions[start:end] = np.minimum(low + np.arange(end - start), high)
        same[start:end] = tag == "equal"
    positions[0], positions[-1] = 0, len(others)
    return positions, same


def cut_long_segments(votes: Votes, dev_set: DevSet) -> tuple[Votes, DevSet, Ints] | None:
    """Cut at spaces, where the hypotheses and the references agree. None if there is no need.

    Also gives each piece's segment. A piece has its row's columns, and its words' details.
    References with alternatives become plain ones.
    """
    nbest, references = votes.nbest, dev_set.references
    longest = max((len(own[0].split()) for own in references if own), default=0)
    if len(votes) >= _MANY or longest < 2 * _PIECE or nbest.source is not None:
        return None  # a source cannot be cut to match, and the metric may read it
    rows: list[int] = []
    texts: list[str] = []
    details: list[Mapping[str, Any]] = []
    segments: list[int] = []
    cut_references: list[Sequence[str]] = []
    for segment, (first, end) in enumerate(pairwise(nbest.offsets.tolist())):
        words = [text.split() for text in (*references[segment], *nbest.texts[first:end])]
        count = len(references[segment])
        for starts, ends in pairwise(_cuts(words).T.tolist()):
            pieces = [" ".join(own[a:b]) for own, a, b in zip(words, starts, ends, strict=True)]
            segments.append(segment)
            cut_references.append(pieces[:count])
            texts += pieces[count:]
            for at, row in enumerate(range(first, end), count):
                rows.append(row)
                own = nbest.details[row] if nbest.details else {}
                details.append(of_words(own, range(starts[at], ends[at]), len(words[at])))
    cut = replace(
        nbest,
        ids=[f"{nbest.ids[segment]}/{at}" for at, segment in enumerate(segments)],
        offsets=offsets_of(nbest.sizes[segments]),
        texts=texts,
        features={name: column[rows] for name, column in nbest.features.items()},
        details=details,
        context=nbest.context and [nbest.context[segment] for segment in segments],
        moved=None,
        lattices=None,
    )
    votes = replace(votes_with_trust(cut, votes.trust_by_name, votes.fixed), spoken=votes.spoken)
    return votes, replace(dev_set, references=cut_references), np.array(segments)


def _cuts(texts: Sequence[Sequence[str]]) -> Ints:
    """Shape [texts, cuts], from 0 to each text's length. The first text sets the pieces' sizes."""
    keys = [["".join(plain_words(word)) for word in words] for words in texts]
    projected = [project(keys[0], own) for own in keys]
    cuts = [0]
    if (length := len(keys[0])) >= 2 * _PIECE:
        agreeing = np.convolve(np.sum([same for _, same in projected], axis=0), np.ones(4))[1:]
        while length - cuts[-1] >= 2 * _PIECE:
            low = cuts[-1] + 3 * _PIECE // 4
            cuts.append(low + int(agreeing[low : low + _PIECE // 2].argmax()))
    ends = [[len(own)] for own in keys]
    return np.hstack([[np.r_[0, positions[cuts[1:]]] for positions, _ in projected], ends])
