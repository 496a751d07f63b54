"""Features that score a hypothesis by its word links, with a model of parallel text."""

from collections.abc import Callable, Mapping
from pathlib import Path

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.sparse import Sparse
from repass.errors import log
from repass.features.aligner import oov_rates
from repass.features.base import Needs, OwnFigures
from repass.models.aligner.model import Aligner
from repass.models.linked.frequent import FrequentWords
from repass.models.linked.lexical import LexicalModel
from repass.models.linked.links import with_all_links
from repass.models.linked.osm import OperationModel
from repass.models.linked.reordering import ReorderingModel
from repass.models.parallel import ParallelText, pair_with_source

Scorer = Callable[[ParallelText], Mapping[str, Floats | Sparse]]


def linked_text(nbest: NBest, aligner: Aligner, path: Path, realign: bool) -> ParallelText:
    """A hypothesis keeps the list's links, unless `realign` is set. One without any is aligned."""
    text = pair_with_source(nbest, aligner.source.form, with_links=not realign)
    if text.links is None and not realign:
        log.info(f"{path}: the list has no links for these words, so the model aligns it.")
    return with_all_links(text, aligner)


class Linked:
    """A feature of word links, with a trained model.

    The model carries its own aligner, which knows the forms and the words of its training text.

    Args:
        model: The model's file.
        realign: Align again, ignoring the list's own links.
    """

    figures = OwnFigures()

    def __init__(self, path: Path, aligner: Aligner, scorer: Scorer, realign: bool) -> None:
        self._path, self._aligner, self._scorer, self._realign = path, aligner, scorer, realign
        self.needs = Needs(form=aligner.target.form, source=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats | Sparse]:
        text = linked_text(nbest, self._aligner, self._path, self._realign)
        self.figures = oov_rates(self._path, self._aligner, text)
        return self._scorer(text)


class Osm(Linked):
    """The operation sequence model's log probability, and Moses' four counts."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        loaded = OperationModel.load(model)
        super().__init__(model, loaded.aligner, loaded.score, realign)


class Reordering(Linked):
    """Lexicalised and hierarchical orientation scores, in both directions, and their total."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        loaded = ReorderingModel.load(model)
        super().__init__(model, loaded.aligner, loaded.score, realign)


class Lexical(Linked):
    """The lexical weight of the hypothesis given the source, and as `reverse` the other way."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        loaded = LexicalModel.load(model)
        super().__init__(model, loaded.aligner, loaded.score, realign)


class SparseWords(Linked):
    """Sparse counts of insertions, deletions and translations of frequent words."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        loaded = FrequentWords.load(model)
        super().__init__(model, loaded.aligner, loaded.score, realign)
