"""The n-gram model that makes noise and serves as the reference, in the network's numbering."""

from itertools import pairwise

import numpy as np

from repass.data.arrays import Floats, Ids, Ints, take_groups
from repass.models.neural.corpus import Corpus
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import BOS
from repass.models.vocabulary import BOUNDARY, Vocabulary


class Ngram:
    """Takes and gives the ids of a network's vocabulary, all of which the model knows."""

    def __init__(self, model: NgramModel, vocabulary: Vocabulary) -> None:
        self.model, self.size = model, len(vocabulary)
        self._to_ngram = model.ids(vocabulary.spellings)
        self._to_network = np.zeros(model.counts[0], np.int32)
        self._to_network[self._to_ngram] = np.arange(self.size)

    @classmethod
    def estimate(cls, corpus: Corpus, order: int) -> "Ngram":
        """From the lines that are not held out, and a line for each word that they lack."""
        positions, offsets = take_groups(corpus.offsets, np.flatnonzero(~corpus.held))
        spellings = np.array(corpus.vocabulary.spellings, object)
        words = spellings[corpus.ids[positions]].tolist()
        lines = [" ".join(words[start:end]) for start, end in pairwise(offsets.tolist())]
        lines += sorted(set(corpus.vocabulary.words).difference(words))
        return cls(estimate_ngram(lines, order), corpus.vocabulary)

    def score_ids(self, ids: Ids, offsets: Ints) -> Floats:
        return self.model.score_ids(self._to_ngram[ids], offsets)

    def sample(self, count: int, max_length: int, seed: int) -> tuple[Ids, Ints]:
        """Draw sentences. Any that runs past `max_length` words is dropped."""
        drawn = self.model.sample_sentences(count, max_length, seed)
        positions, offsets = take_groups(drawn.offsets, np.flatnonzero(drawn.complete))
        return self._to_network[drawn.ids[positions]], offsets

    def states(self, histories: Ids) -> Ints:
        """The state after each row of ids, which is padded on the left with boundaries."""
        return self.model.states(np.where(histories == BOUNDARY, BOS, self._to_ngram[histories]))

    def draw(self, states: Ints, rng: np.random.Generator) -> Ids:
        return self._to_network[self.model.draw(states, rng)]
