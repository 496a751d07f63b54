"""The `recase` step."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from repass.data.arrays import offsets_of, take_groups
from repass.data.language import Language
from repass.data.masking import rewrite_masked, spans_but_escapes
from repass.models.choices import Choices, best_options
from repass.models.recasing.model import Recaser, lm_word
from repass.models.recasing.starts import is_start
from repass.models.recasing.words import first_word, gaps, is_word, spelling, split

_BATCH = 5000  # lines searched together
_MAY_START = re.compile(r"[.?!:。？！…\"“”&]\W*\w")
# In a small text these may be seen only opening sentences, as names often are.
_NEVER_NAMES = frozenset({
    "the", "an", "this", "that", "these", "those", "there", "here", "he", "she", "it", "we", "you",
    "they", "my", "your", "his", "her", "our", "their", "what", "who", "why", "how", "when",
    "where", "which", "if", "and", "but", "or", "so", "yes", "no", "do", "does", "did", "is",
    "are", "was", "were", "can", "could", "will", "would", "let", "please",
})  # fmt: skip
_FORM_WEIGHT = 0.5  # the weight of a form's share of its word, beside the LM
_NAME_THRESHOLD = 0.5  # the log odds that an unknown word must reach to get a capital
_OPENER_BONUS = 1.5  # the log odds that it gains if training saw it, though only opening sentences


class _Options(NamedTuple):
    spelling: str  # as the model knows the token
    forms: list[str]
    words: list[str]  # what the LM sees for each form
    bonuses: list[float]


class Recase:
    """Restores the case of raw or tokenised text.

    Nothing but case changes. A word that has a capital already keeps it, unless the whole line is
    in capitals.

    Args:
        model: The model's file.
        language: The text's language. By default, the model's.
    """

    trainer = "recaser"

    def __init__(self, model: Path, *, language: str | None = None) -> None:
        self._model = Recaser.load(model)
        named = Language.of(language)
        self._language = named if named.base else self._model.language
        self._options = lru_cache(maxsize=1 << 17)(self._find_options)

    def __call__(self, lines: Sequence[str]) -> list[str]:
        todo = [line for line in dict.fromkeys(lines) if line.lower() != line.upper()]
        done: dict[str, str] = {}
        for start in range(0, len(todo), _BATCH):
            batch = todo[start : start + _BATCH]
            done.update(
                zip(batch, rewrite_masked(self._recase, batch, spans_but_escapes), strict=True)
            )
        return [done.get(line, line) for line in lines]

    def _recase(self, lines: Sequence[str]) -> list[str]:
        lower = self._language.lower
        parted = [split(lower(line) if _is_all_capitals(line) else line) for line in lines]
        types: dict[str, int] = {}
        numbers = [types.setdefault(token, len(types)) for parts in parted for token in parts[1::2]]
        table = [self._options(token) for token in types]
        offsets = offsets_of([len(parts) // 2 for parts in parted])
        rows, slots = take_groups(
            offsets_of([len(o.forms) for o in table]), np.array(numbers, np.int64)
        )
        words = self._model.lm.ids([word for options in table for word in options.words])
        bonuses = np.array([bonus for options in table for bonus in options.bonuses])
        choices = Choices(offsets, slots, np.arange(len(rows) + 1), words[rows], bonuses[rows])
        forms = [form for options in table for form in options.forms]
        chosen = [forms[row] for row in rows[best_options(self._model.lm, choices)].tolist()]
        spellings = [table[number].spelling for number in numbers]
        bounds = offsets.tolist()
        for line, parts, start, end in zip(lines, parted, bounds, bounds[1:], strict=False):
            parts[1::2] = chosen[start:end]
            for at in self._starts(line, spellings[start:end]):
                word = parts[2 * at + 1]
                if word.islower() and is_word(word):  # not iPhone
                    parts[2 * at + 1] = self._capitalize(word)
        return ["".join(parts) for parts in parted]

    def _starts(self, line: str, tokens: list[str]) -> list[int]:
        inner = gaps(tokens) if _MAY_START.search(line) else ()
        first = first_word(tokens)
        starts = [gap.at for gap in inner if is_start(gap, self._model.starts)]
        return starts if first < 0 else [first, *starts]

    def _find_options(self, token: str) -> _Options:
        known = spelling(token)
        if not is_word(token):
            return _Options(known, [token], [known], [0.0])
        forms = self._forms(token)
        words = [lm_word(form, self._model.forms, self._model.language) for form in forms]
        return _Options(known, list(forms), words, list(forms.values()))

    def _forms(self, word: str) -> dict[str, float]:
        """The cases that a word may take, each with what is added to its LM score."""
        model = self._model
        if not word.islower():
            return {word: 0.0}
        if cases := model.forms.get(word):
            total = sum(cases.values())
            return {form: _FORM_WEIGHT * math.log(count / total) for form, count in cases.items()}
        if word == "i" and self._language.base in (None, "en"):
            return {"I": 0.0}
        if not word.isalpha() or len(word) == 1 or word in _NEVER_NAMES:
            return {word: 0.0}
        if not model.names.weights.any():  # the text was too small to show what names are like
            return {self._capitalize(word) if word in model.openers else word: 0.0}
        odds = model.names.odds(word, model.forms) + _OPENER_BONUS * (word in model.openers)
        return {word: 0.0, self._capitalize(word): odds - _NAME_THRESHOLD}

    def _capitalize(self, word: str) -> str:
        """Not where that would change the letters, as it would turn ß into Ss."""
        capital = self._language.capitalize(word)
        return capital if self._language.lower(capital) == word else word


def _is_all_capitals(line: str) -> bool:
    """All in capitals, as some recognisers write; but "I" or "OK" alone is as it should be."""
    return line.isupper() and len(line.split()) > 1
