"""A left-context joint model, a word at a time.

A search does not know the words to come, so it cannot align a text as a whole. Each word is linked
as IBM Model 2 would link it in a text as long as the first pass's choice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from repass.data.arrays import Floats, Ids
from repass.data.tokens import number_words
from repass.models.aligner.ibm2 import Ibm2
from repass.models.aligner.sweep import FLOOR
from repass.models.neural.window import score_windows
from repass.models.nnjm.model import JointModel
from repass.models.parallel import ParallelText
from repass.models.vocabulary import BOUNDARY, UNKNOWN


@dataclass(frozen=True, eq=False)
class _Source:
    padded: Ids  # as the network numbers them, with a window of boundaries after half of one
    words: Ids  # as the aligner numbers them
    length: int  # of the first pass's choice

    def link(self, model: Ibm2, word: int, place: int) -> int:
        row = slice(*model.rows[word : word + 2])
        chances = (self.words[:, None] == model.columns[row]) @ model.probabilities[row]
        places = np.arange(1, len(self.words) + 1) / len(self.words)
        prior = np.exp(-model.tension * abs(places - (place + 1) / self.length))
        return int(np.argmax(np.maximum(chances, FLOOR) * prior))


class Position(NamedTuple):
    source: _Source
    place: int  # how many words there are so far
    history: tuple[int, ...]
    link: int = 0  # of the last word


def start(model: JointModel, firsts: ParallelText) -> list[Position]:
    own, theirs = model.source.encode(firsts.source), model.aligner.numbered(firsts).source.ids
    window, history = model.layout.window, (BOUNDARY,) * (model.layout.order - 1)
    spans = zip(pairwise(firsts.source.offsets), firsts.target.lengths.tolist(), strict=True)
    sources = [
        _Source(np.pad(own[a:b], (window // 2, window)), theirs[a:b], max(length, 1))
        for (a, b), length in spans
    ]
    return [Position(source, 0, history) for source in sources]


def advance(
    model: JointModel, states: Sequence[Position], words: Sequence[str], normalize: bool
) -> tuple[Floats, list[Position]]:
    """Each word's log probability, and the state after it. "" is the end of the text."""
    tokens, target = number_words([word or "." for word in words]), model.aligner.target
    ids = np.where([*map(bool, words)], model.target.encode(tokens), BOUNDARY).astype(np.int32)
    after, contexts = [], []
    for state, own, word in zip(states, ids, target.vocabulary.encode(tokens), strict=True):
        source, place, history, _ = state
        link = max(len(source.words) - 1, 0)
        if link and own != BOUNDARY:
            link = source.link(target.model, word, place)
        contexts.append([*history, *source.padded[link : link + model.layout.window]])
        after.append(Position(source, place + 1, (*history[1:], int(own)), link))
    scores = score_windows(model.network, np.array(contexts, np.int32), ids, normalize=normalize)
    return scores + (ids == UNKNOWN) * model.target.unknown_share, after
