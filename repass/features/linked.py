"""Features that score a hypothesis by its word links, with a model of parallel text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from repass.data.arrays import Floats
from repass.data.nbest import NBest
from repass.data.sparse import Sparse
from repass.errors import log
from repass.features.aligner import report_both_sides
from repass.features.base import Needs, OwnFigures
from repass.models.aligner.model import Aligner
from repass.models.linked.frequent import FrequentWords
from repass.models.linked.lexical import LexicalModel
from repass.models.linked.links import with_all_links
from repass.models.linked.osm import OperationModel
from repass.models.linked.reordering import ReorderingModel
from repass.models.parallel import ParallelText, pair_with_source


class _Model(Protocol):
    @property
    def aligner(self) -> Aligner: ...

    def score(self, text: ParallelText) -> Mapping[str, Floats | Sparse]: ...


def linked_text(nbest: NBest, aligner: Aligner, path: Path, realign: bool) -> ParallelText:
    """A hypothesis keeps the list's links, unless `realign` is set. One without any is aligned."""
    text = pair_with_source(nbest, aligner.source.form, with_links=not realign)
    if text.links is None and not realign:
        log.info(f"{path}: the list has no links for these words, so the model aligns it.")
    return with_all_links(text, aligner)


class _Linked:
    figures = OwnFigures()

    def __init__(self, path: Path, model: _Model, realign: bool) -> None:
        self.path, self.model, self.realign = path, model, realign
        self.needs = Needs(form=model.aligner.target.form, source=True)

    def score(self, nbest: NBest) -> Mapping[str, Floats | Sparse]:
        text = linked_text(nbest, self.model.aligner, self.path, self.realign)
        self.figures = report_both_sides(self.path, self.model.aligner, text)
        return self.model.score(text)


class Osm(_Linked):
    """The operation sequence model's log probability; gaps, open gaps, gap width and deletions."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        super().__init__(model, OperationModel.load(model), realign)


class Reordering(_Linked):
    """Lexicalised and hierarchical orientation scores, in both directions, and their total."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        super().__init__(model, ReorderingModel.load(model), realign)


class Lexical(_Linked):
    """The lexical weight of the hypothesis given the source, and as `reverse` the other way."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        super().__init__(model, LexicalModel.load(model), realign)


class SparseWords(_Linked):
    """Sparse counts: insertions, deletions and translations of frequent words, and cept sizes."""

    def __init__(self, model: Path, *, realign: bool = False) -> None:
        super().__init__(model, FrequentWords.load(model), realign)
