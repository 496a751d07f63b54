"""What a recaser holds, and its file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.files import PathLike
from repass.data.language import Language
from repass.models.modelfile import ModelFile, expect, opening, save_model
from repass.models.ngram.mapped import restore_ngram, store_ngram
from repass.models.ngram.model import NgramModel
from repass.models.recasing.names import Forms, NameClassifier
from repass.models.recasing.starts import StartCounts

KIND = "recaser"


def lm_word(form: str, forms: Forms, language: Language) -> str:
    """A word seen once stands in the LM as its class, which teaches it where unknown words go."""
    cases = forms.get(language.lower(form), {})
    if form in cases and sum(cases.values()) > 1:
        return form
    return "<rare>" if form == form.lower() else "<Rare>"


@dataclass(frozen=True)
class Recaser:
    lm: NgramModel  # of text in which a sentence's first word has its own case
    forms: Forms  # each word's cases, counted inside sentences, commonest first
    openers: frozenset[str]  # words seen only with a capital at the start of a sentence
    starts: StartCounts
    names: NameClassifier

    @property
    def language(self) -> Language:
        """Whose lower case the keys of `forms` are in."""
        return Language.of(self.lm.form.language)

    def save(self, path: PathLike) -> None:
        tables = {"forms": self.forms, "openers": sorted(self.openers), "starts": self.starts}
        arrays: dict[str, NDArray[Any]] = {
            "tables": np.frombuffer(json.dumps(tables).encode(), np.uint8),
            "speller": self.names.weights,
        }
        save_model(path, ModelFile(KIND, {}, arrays).carrying(store_ngram(self.lm)))

    @classmethod
    def load(cls, path: PathLike) -> "Recaser":
        with opening(path, KIND) as stored:
            tables = json.loads(stored.arrays["tables"].tobytes())
            forms, starts = tables["forms"], tables["starts"]
            lm = restore_ngram(stored, path)
            lower = Language.of(lm.form.language).lower
            names = NameClassifier(stored.arrays["speller"])
            expect(
                names.is_valid()
                and all(cases and _are_counts([*cases.values()], 1) for cases in forms.values())
                and all(word in (lower(f), f.lower()) for word in forms for f in forms[word])
                and all(len(pair) == 2 and _are_counts(pair, 0) for pair in starts.values())
            )
            return cls(lm, forms, frozenset(tables["openers"]), starts, names)


def _are_counts(values: Sequence[object], least: int) -> bool:
    return all(type(value) is int and least <= value < 2**40 for value in values)
