"""Choosing each word's sense, and its inflection, by how it fits its neighbours."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from repass.data.arrays import offsets_of
from repass.data.conversion import convert
from repass.data.form import Form, has_escapes
from repass.models.choices import Choices, best_options
from repass.models.ngram.load import load_for_search
from repass.models.ngram.trie import UNK
from repass.text.dictionary.inflection import inflections

# In natural logs. An LM prefers short and frequent words whatever they mean, so a share of each
# gloss's unigram log probability is given back.
_FREQUENCY = 0.3
_RANK = 1.0  # times the log of a sense's place in its entry
_INFLECTED = 2.0
_EXTRA_WORD = 2.0
_BEAM = 6.0
_SENSES = 8
_PLAIN = re.compile("[a-z ]*")


class _Options(NamedTuple):
    texts: list[str]
    words: list[list[int]]
    bonuses: list[float]


class SenseChooser:
    def __init__(self, lm: Path, *, inflect: bool) -> None:
        self._model = load_for_search(lm)
        self._inflect = inflect
        self._options = lru_cache(maxsize=1 << 15)(self._score)

    def choose(self, lines: Sequence[Sequence[str | tuple[str, ...]]]) -> list[list[str]]:
        """Each line is fixed text and tuples of senses; each tuple becomes one string."""
        slots = [piece for line in lines for piece in line]
        fixed = list({piece: None for piece in slots if isinstance(piece, str)})
        context = dict(zip(fixed, self._encode([self._edges(text) for text in fixed]), strict=True))
        options = [
            _Options([piece], [context[piece]], [0.0])
            if isinstance(piece, str)
            else self._options(piece)
            for piece in slots
        ]
        words = [words for slot in options for words in slot.words]
        choices = Choices(
            offsets_of([len(line) for line in lines]),
            offsets_of([len(slot.texts) for slot in options]),
            offsets_of([len(option) for option in words]),
            np.array([word for option in words for word in option], np.int32),
            np.array([bonus for slot in options for bonus in slot.bonuses]),
        )
        best = (best_options(self._model, choices, _BEAM) - choices.slots[:-1]).tolist()
        chosen = (slot.texts[at] for slot, at in zip(options, best, strict=True))
        return [[next(chosen) for _ in line] for line in lines]

    def _edges(self, text: str) -> str:
        """Words that are further than the order from every gloss cannot sway a choice."""
        words, order = text.split(), self._model.order
        return " ".join(words if len(words) <= 2 * order else words[:order] + words[-order:])

    def _score(self, senses: tuple[str, ...]) -> _Options:
        costs = {sense: _RANK * float(np.log(n)) for n, sense in enumerate(senses[:_SENSES], 1)}
        given = len(costs)
        for sense, cost in list(costs.items()) if self._inflect else ():
            for form in inflections(sense):
                costs.setdefault(form, cost + _INFLECTED)
        options = _Options([], [], [])
        encoded = self._encode(list(costs))
        unigrams = iter(self._model.advance(0, [w for words in encoded for w in words])[0].tolist())
        for n, (text, words) in enumerate(zip(costs, encoded, strict=True)):
            frequency = sum(next(unigrams) for _ in words)
            if n < given or UNK not in words:  # an inflection counts only if the LM knows it
                length = _EXTRA_WORD * max(0, len(words) - 1)
                options.texts.append(text)
                options.words.append(words)
                options.bonuses.append(-costs[text] - length - _FREQUENCY * frequency)
        return options

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        ids, offsets = self._model.encode([self._in_form(text) for text in texts])
        words, bounds = ids.tolist(), offsets.tolist()
        return [words[bounds[n] : bounds[n + 1]] for n in range(len(texts))]

    def _in_form(self, text: str) -> str:
        want = self._model.form
        if want.case != "upper" and _PLAIN.fullmatch(text):
            return text
        have = Form(
            "upper" if text.isupper() and len(text) > 5 else "mixed", escaped=has_escapes(text)
        )
        # Retokenising is slow, and is needed only where a mark touches a word or stands apart.
        if re.search(r"\w[^\w\s-]|[\"(]\w", text) and not have.escaped:
            have = replace(have, punctuation="attached")
        elif want.punctuation != "split" and re.search(r"[^\w\s]", text):
            have = replace(have, punctuation="split")
        return convert([text], have, want)[0]
