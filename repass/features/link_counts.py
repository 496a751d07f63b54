"""Features that only count in a hypothesis's word links, and so need no training."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from repass.data.arrays import Bools, Ints, group_of
from repass.data.language import HAN, KANA, pattern
from repass.data.nbest import NBest
from repass.data.sides import SOURCE, side_form
from repass.data.tokens import Tokens
from repass.errors import RepassError
from repass.features.base import Needs
from repass.features.linked import linked_text
from repass.models.aligner.model import Aligner
from repass.models.linked.cepts import find_cepts
from repass.models.linked.links import link_places, unlinked
from repass.models.linked.orientation import distortion
from repass.models.parallel import ParallelText, pair_with_source
from repass.plugins.options import require

_ALIGNER = "Give an aligner from `repass train aligner`, as in aligner=FILE."


class _Counting:
    """A feature that counts in the word links, and has no model.

    Args:
        aligner: An aligner, for hypotheses that have no links.
        realign: Align again, ignoring the list's own links.
    """

    def __init__(self, aligner: Path | None = None, *, realign: bool = False) -> None:
        require(bool(aligner) or not realign, f"realign=true has nothing to align by. {_ALIGNER}")
        self.path, self.realign = aligner, realign
        self.aligner = Aligner.load(aligner) if aligner else None
        self.needs = Needs(form=self.aligner.target.form if self.aligner else None, source=True)

    def check(self, nbest: NBest) -> None:
        if self.aligner is None and nbest.links is None:
            raise self._no_links()

    def _text(self, nbest: NBest) -> ParallelText:
        if self.aligner and self.path:
            return linked_text(nbest, self.aligner, self.path, self.realign)
        form = replace(side_form(nbest, SOURCE), subwords=None)
        text = pair_with_source(nbest, form, with_links=True)
        if text.links is None:
            raise self._no_links()
        return text

    def _no_links(self) -> RepassError:
        name = type(self).__name__.lower()
        return RepassError(f"'{name}' needs links between words, and the list has none. {_ALIGNER}")


class Distortion(_Counting):
    """Minus the distance jumped in the source."""

    def score(self, nbest: NBest) -> Mapping[str, Ints]:
        text = self._text(nbest)
        return {"distortion": -distortion(text, find_cepts(text))}


class Untranslated(_Counting):
    """Counts unlinked source words, and as `copied` the words left in the source's script."""

    def score(self, nbest: NBest) -> Mapping[str, Ints]:
        text = self._text(nbest)
        dropped = unlinked(link_places(text)[0], len(text.source.ids))
        source_row, target_row = group_of(text.source.offsets), group_of(text.target.offsets)
        return {
            "untranslated": np.bincount(source_row[dropped], minlength=len(text)),
            "copied": np.bincount(target_row[_copied(text)], minlength=len(text)),
        }


def _copied(text: ParallelText) -> Bools:
    """Where both sides have one script, only a word of its own source shows as copied."""
    source, target = text.source, text.target
    names = sorted({name for word in (*source.words, *target.words) for name in _scripts(word)})
    if not names:
        return np.zeros(len(target.ids), bool)
    (_, script), (written, own) = _main_scripts(source, names), _main_scripts(target, names)
    numbers: dict[str, int] = {}
    cells = []
    for side in (target, source):
        folded = [numbers.setdefault(word.lower(), len(numbers)) for word in side.words]
        cells.append(group_of(side.offsets) << 32 | np.array(folded, np.int64)[side.ids])
    pair = group_of(target.offsets)
    copied: Bools = written[target.ids, script[pair]] & (script[pair] >= 0)
    doubtful = copied & (script == own)[pair]
    copied[doubtful] = np.isin(cells[0][doubtful], cells[1])
    return copied


def _main_scripts(tokens: Tokens, names: Sequence[str]) -> tuple[Bools, Ints]:
    """Which scripts each word has; and for each text that of the most words, or -1 for none."""
    has = np.zeros((len(tokens.words), len(names)), bool)
    for row, word in zip(has, tokens.words, strict=True):
        row[[names.index(name) for name in _scripts(word)]] = True
    texts, present = group_of(tokens.offsets), has[tokens.ids].T
    votes = np.array([np.bincount(texts[row], minlength=len(tokens)) for row in present])
    return has, np.where(votes.any(axis=0), votes.argmax(axis=0), -1)


def _scripts(word: str) -> set[str]:
    return {_script(letter) for letter in unicodedata.normalize("NFKC", word) if letter.isalpha()}


@cache
def _script(letter: str) -> str:
    """The first word of its Unicode name. Japanese mixes three scripts, which count as one."""
    if pattern(f"[{HAN}{KANA}]").match(letter):
        return "CJK"
    return unicodedata.name(letter, "").partition(" ")[0]
