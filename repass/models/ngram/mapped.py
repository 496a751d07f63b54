"""The memory-mapped form: the model's arrays as they are, in a repass model file."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repass.data.checksums import once_per_version
from repass.data.files import PathLike
from repass.data.form import Form
from repass.models.modelfile import ModelFile, expect, opening, save_model
from repass.models.ngram.damage import has_zeroed_page
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import SPECIALS, Trie
from repass.models.ngram.vocabulary import Vocabulary

KIND = "ngram"


def save_mapped(path: PathLike, model: NgramModel) -> None:
    save_model(path, store_ngram(model))


def load_mapped(path: PathLike) -> NgramModel:
    with opening(path, KIND) as stored:
        model = restore_ngram(stored, path)
        if stored.sampled:
            expect(once_per_version(path, "zeroed", lambda: has_zeroed_page(model)) == "False")
    return model


def store_ngram(model: NgramModel) -> ModelFile:
    """Its header key and array names start with `ngram`, so other files can carry them."""
    parts = model.vocabulary._asdict() | model.trie._asdict()
    header = {KIND: {"counts": model.counts, "form": asdict(model.form)}}
    arrays = {f"{KIND}.{name}": array for name, array in parts.items()}
    return ModelFile(KIND, header, arrays)


def restore_ngram(stored: ModelFile, path: PathLike) -> NgramModel:
    """Within `opening`, the n-gram model that a file of any kind carries."""
    header = stored.header[KIND]
    model = NgramModel(
        Vocabulary(*(stored.arrays[f"{KIND}.{name}"] for name in Vocabulary._fields)),
        Trie(*(stored.arrays[f"{KIND}.{name}"] for name in Trie._fields)),
        tuple(int(count) for count in header["counts"]),
        Form(**header["form"]),
        path,
    )
    expect(_is_consistent(model))
    return model


def _is_consistent(model: NgramModel) -> bool:
    vocabulary, trie, counts = model.vocabulary, model.trie, model.counts
    nodes, inner = 1 + sum(counts), 1 + sum(counts[:-1])
    expected: list[tuple[NDArray[Any], type, int]] = [
        (vocabulary.letters, np.uint8, vocabulary.bounds[-1]),
        (vocabulary.bounds, np.int64, counts[0] + 1),
        (vocabulary.slots, np.int32, 1 << (2 * counts[0]).bit_length()),
        (trie.words, np.int32, nodes),
        (trie.log_probs, np.float32, nodes),
        (trie.suffixes, np.int32, nodes),
        (trie.backoffs, np.float32, inner),
        (trie.children, np.int32, inner + 1),
    ]
    return (
        counts[0] >= len(SPECIALS)
        and min(counts) >= 0
        and all(array.dtype == kind and array.shape == (size,) for array, kind, size in expected)
        and trie.children[[0, 1, -1]].tolist() == [1, counts[0] + 1, nodes]
    )
