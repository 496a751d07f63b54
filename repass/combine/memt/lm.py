"""The language model of the search, and what each place is in that model's own words."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from repass.combine.memt.sequences import END, Sequences
from repass.data.arrays import Floats, Ids, offsets_of
from repass.data.conversion import convert
from repass.data.form import Form, unescape
from repass.data.units import MARK
from repass.data.words import Words
from repass.features.oov import report_oov
from repass.messages import filtered
from repass.metrics.normalized import straight_quotes
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import EOS, UNK

_ORDER = 3
_MOST = 4  # words of the model to one token


class SearchLm(NamedTuple):
    model: NgramModel
    words: Ids  # [places, at most _MOST], padded with -1

    @property
    def unknown(self) -> Floats:
        """How many of each place's words the model lacks."""
        return np.asarray((self.words == UNK).sum(axis=1), np.float64)

    def mean_log_prob(self, sequences: Sequences) -> float:
        """Of the places."""
        is_word = (self.words >= 0) & (sequences.keys != END)[:, None]
        offsets = offsets_of(is_word.sum(axis=1))[sequences.bounds]
        return float(
            self.model.score_ids(self.words[is_word], offsets).sum() / max(len(is_word), 1)
        )


def train_on_inputs(sequences: Sequences) -> SearchLm:
    """A trigram model of all the inputs, whose words are the numbers of their keys."""
    names = [str(key) for key in range(int(sequences.keys.max(initial=END)) + 1)]
    stream = [names[key] for key in sequences.keys.tolist()]
    texts = [
        " ".join(stream[start : end - 1]) for start, end in pairwise(sequences.bounds.tolist())
    ]
    # So repetitive a text always falls back on fixed discounts.
    with filtered(lambda record: "discounts" not in record.getMessage()):
        model = estimate_ngram(texts or names, _ORDER)
    numbers = model.ids(names)
    numbers[END] = EOS
    return SearchLm(model, numbers[sequences.keys][:, None])


def apply_model(model: NgramModel, sequences: Sequences, words: Words, form: Form) -> SearchLm:
    """A model that has no marks as words of their own does not see them."""
    wanted = model.form
    if wanted.punctuation == "attached":
        wanted = replace(wanted, punctuation="none")
    marks = np.zeros(len(words.spelling_names), bool)
    marks[words.spellings] = words.flags & MARK > 0
    names = [
        "" if mark and wanted.punctuation == "none" else straight_quotes(unescape(name))
        for name, mark in zip(words.spelling_names, marks.tolist(), strict=True)
    ]
    # Marks are apart already, so only clitics such as 's may be left to split.
    split = wanted.punctuation == "split" and form.punctuation != "split"
    have = Form(form.case, "attached" if split else None, language=form.language)
    ids, offsets = model.encode(convert(names, have, wanted))
    sizes = np.diff(offsets)
    table = np.full((len(names) + 1, np.clip(sizes.max(initial=1), 1, _MOST)), -1, np.int32)
    for at in range(table.shape[1]):
        table[:-1][sizes > at, at] = ids[offsets[:-1][sizes > at] + at]
    table[-1, 0] = EOS
    own = table[np.append(words.spellings, -1)[sequences.tokens]]
    in_words = own[sequences.tokens >= 0]
    unknown, total = int((in_words == UNK).sum()), int((in_words >= 0).sum())
    report_oov(Path(model.path).name, unknown, total, model.counts[0])
    return SearchLm(model, own)
