"""What every trained neural language model offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from repass.data.arrays import Floats, Ids, Ints
from repass.data.files import PathLike
from repass.data.form import Form
from repass.models.modelfile import ModelFile
from repass.models.neural.corpus import number_sentences
from repass.models.scores import TextScores, count_by_text
from repass.models.vocabulary import UNKNOWN, Vocabulary

BUDGET = 8192  # words whose states are held at once


class LanguageModel(ABC):
    def __init__(self, path: PathLike, stored: ModelFile) -> None:
        """Call within `opening`."""
        self.path, self.kind, self.header = path, stored.kind, stored.header
        self.vocabulary = Vocabulary.from_header(stored.header["vocabulary"])
        self.form = Form(**stored.header["form"])

    def encode(self, texts: Sequence[str]) -> tuple[Ids, Ints]:
        tokens = number_sentences(texts)
        return self.vocabulary.encode(tokens), tokens.offsets

    def score(self, texts: Sequence[str], budget: int = BUDGET) -> TextScores:
        """Natural log probabilities of whole sentences, with `<unk>`'s shared among OOV words."""
        ids, offsets = self.encode(texts)
        unknown = count_by_text(ids == UNKNOWN, offsets)
        scores = self.score_ids(ids, offsets, budget) + unknown * self.vocabulary.unknown_share
        return TextScores(scores, unknown, offsets[1:] - offsets[:-1])

    @abstractmethod
    def score_ids(self, ids: Ids, offsets: Ints, budget: int = BUDGET) -> Floats:
        """The log probability of each `ids[offsets[i]:offsets[i + 1]]`, with `<unk>` as a word."""
