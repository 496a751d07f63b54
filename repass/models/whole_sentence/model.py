"""A trained whole-sentence model."""

import numpy as np

from repass.data.arrays import Floats, Ids, Ints
from repass.data.files import PathLike
from repass.models.modelfile import opening
from repass.models.neural.language_model import BUDGET, LanguageModel
from repass.models.neural.store import restore_network
from repass.models.ngram.mapped import restore_ngram
from repass.models.whole_sentence.network import SentenceNetwork
from repass.models.whole_sentence.ngram import Ngram
from repass.models.whole_sentence.settings import SentenceSettings

KIND = "whole-sentence"


class WholeSentenceModel(LanguageModel):
    """ln p_m, which is not normalised: the network's output, plus any reference's ln p."""

    def __init__(self, path: PathLike) -> None:
        with opening(path, KIND) as stored:
            super().__init__(path, stored)
            words, settings = len(self.vocabulary), SentenceSettings(**stored.header["settings"])
            self.network = restore_network(stored, lambda: SentenceNetwork(words, settings))
            self.reference: Ngram | None = None
            if settings.reference == "ngram":
                self.reference = Ngram(restore_ngram(stored, path), self.vocabulary)

    def score_ids(self, ids: Ids, offsets: Ints, budget: int = BUDGET) -> Floats:
        return self.network.score(ids, offsets, budget) + self.reference_scores(ids, offsets)

    def reference_scores(self, ids: Ids, offsets: Ints) -> Floats:
        if self.reference is None:
            return np.zeros(len(offsets) - 1)
        return self.reference.score_ids(ids, offsets)
