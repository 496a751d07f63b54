"""The training text of every model of linked words."""

from pathlib import Path

from repass.errors import RepassError, log
from repass.models.aligner.model import Aligner
from repass.models.linked.links import with_all_links
from repass.models.parallel import ParallelText, read_parallel


def read_linked(
    source: Path, target: Path, align: Path | None, language: str | None
) -> tuple[ParallelText, Aligner]:
    """The pairs that have no empty side, with links, and an aligner trained on them.

    The model is to carry that aligner, for hypotheses that come without links.
    """
    text = read_parallel(source, target, align, language)
    if empty := len(text) - len(text.whole):
        log.warning(f"{target}: {empty} of {len(text)} pairs have an empty side and are left out.")
    text = text.take(text.whole)
    aligner = Aligner.fit(text)
    if text.links is None:
        text = with_all_links(text, aligner)
    if text.links is None or not len(text.links.pairs):
        raise RepassError(f"no word is linked to one of {source}. Give more text.", target)
    return text, aligner
