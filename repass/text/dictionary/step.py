"""The `dictionary` step."""

import re
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from repass.data.form import Case
from repass.data.language import has_han
from repass.data.masking import rewrite_masked, spans_but_escapes
from repass.errors import missing_extra
from repass.text.dictionary.glossing import Glosser, Piece, Unknown
from repass.text.dictionary.reading import bundled_cedict, read_dictionary
from repass.text.dictionary.writing import MARK, join_pieces
from repass.text.style import Convention, Style


class Dictionary:
    """Translates leftover Chinese words and punctuation into English.

    Words are found by longest match, and glosses follow the style of the text. `brief` raises BLEU
    a little and loses meaning: 红苹果 gives "apple".

    Args:
        dictionary: A table or a CC-CEDICT file. By default, the `chinese` extra's.
        lm: An n-gram model that chooses among senses.
        names: Write unlisted names in pinyin.
        unknown: What to do with other characters.
        brief: Gloss only a compound's main parts, which loses meaning.
        case: The text's case. By default, it is guessed.
        tokenized: Whether marks stand apart. By default, it is guessed.
        convention: Moses' `don 't`, or the Penn Treebank's `do n't`. By default, it is guessed.
        escaped: Use Moses' escapes. By default, it is guessed.
    """

    guessed = ("case", "tokenized", "convention", "escaped")

    def __init__(
        self,
        dictionary: Path | None = None,
        *,
        lm: Path | None = None,
        names: bool = True,
        unknown: Unknown = "keep",
        brief: bool = False,
        case: Case | None = None,
        tokenized: bool | None = None,
        convention: Convention | None = None,
        escaped: bool | None = None,
    ) -> None:
        self._style = partial(
            Style, case=case, tokenized=tokenized, convention=convention, escaped=escaped
        )
        words = read_dictionary(dictionary) if dictionary else bundled_cedict()
        if (names or unknown == "romanize") and not find_spec("pypinyin"):
            raise missing_extra("chinese", "pinyin (for names, or for unknown=romanize)")
        self._glosser = Glosser(words, names=names, unknown=unknown, brief=brief)
        self._chooser = None
        if lm is not None:
            from repass.text.dictionary.senses import SenseChooser  # loads numba

            self._chooser = SenseChooser(lm, inflect=words.general)

    def __call__(self, lines: Sequence[str]) -> list[str]:
        todo = list(set(filter(_needs_work, lines)))
        rewrite = partial(self._rewrite, self._style(lines))
        done = dict(zip(todo, rewrite_masked(rewrite, todo, spans_but_escapes), strict=True))
        return [done.get(line, line) for line in lines]

    def _rewrite(self, style: Style, lines: Sequence[str]) -> list[str]:
        split = [self._glosser.pieces(line) for line in lines]
        done = []
        for pieces, chosen in zip(split, self._choose(split), strict=True):
            glossed = (isinstance(piece, tuple) for piece in pieces)
            done.append(join_pieces(list(zip(chosen, glossed, strict=True)), style))
        return done

    def _choose(self, lines: list[list[Piece]]) -> list[list[str]]:
        if self._chooser and lines:
            return self._chooser.choose(lines)
        return [[p if isinstance(p, str) else p[0] for p in line] for line in lines]


def _needs_work(line: str) -> bool:
    if line.isascii():
        return False
    # A mark among no letters is more likely part of an emoticon.
    return has_han(line) or bool(MARK.search(line) and re.search("[A-Za-z0-9]", line))
