"""A network's arcs in the words of an n-gram model."""

from pathlib import Path

import numpy as np

from repass.combine.network.mesh import Mesh
from repass.combine.network.paths import Reader
from repass.combine.words import MARK
from repass.data.arrays import Floats, group_of, offsets_of, take_groups
from repass.data.conversion import convert
from repass.features.oov import report_oov
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import UNK


def read_arcs(mesh: Mesh, lm: NgramModel) -> Reader:
    """Each token is put in the model's form on its own. A mark that it lacks is skipped."""
    words, tokens = mesh.words, mesh.spokesmen
    ids, offsets = lm.encode([*convert(words.spelling_names, mesh.votes.nbest.form, lm.form), ""])
    spellings = np.full(len(tokens), len(words.spelling_names))
    spellings[mesh.is_word] = words.spellings[tokens[mesh.is_word]]
    marks = np.zeros(len(offsets) - 1, bool)
    marks[words.spellings[words.flags & MARK > 0]] = True
    unknown = np.bincount(group_of(offsets), ids == UNK, len(marks)) > 0
    spellings[(marks & unknown)[spellings]] = len(words.spelling_names)
    places, bounds = take_groups(offsets, spellings)
    return Reader(lm.trie, lm.start, ids[places], bounds)


def unknown_words(reader: Reader) -> Floats:
    """For each arc, how many of its words the model lacks."""
    return np.diff(offsets_of(reader.words == UNK)[reader.offsets]).astype(np.float64)


def check_fit(mesh: Mesh, lm: NgramModel) -> None:
    """Warn if the model lacks many of the systems' words."""
    reader, tokens = read_arcs(mesh, lm), mesh.arcs.of_token
    unknown, total = unknown_words(reader)[tokens].sum(), np.diff(reader.offsets)[tokens].sum()
    report_oov(Path(lm.path).name, int(unknown), int(total), lm.counts[0])
