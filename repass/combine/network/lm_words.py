"""A network's arcs in the words of an n-gram model."""

from pathlib import Path

import numpy as np

from repass.combine.network.networks import Networks
from repass.combine.network.paths import LmArcs
from repass.combine.words import MARK
from repass.data.arrays import Floats, group_of, offsets_of, take_groups
from repass.data.conversion import convert
from repass.features.oov import report_oov
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import UNK


def encode_arcs(nets: Networks, lm: NgramModel) -> LmArcs:
    """Each token is put in the model's form on its own. A mark that it lacks is skipped."""
    words, tokens = nets.words, nets.representatives
    ids, offsets = lm.encode([*convert(words.spelling_names, nets.votes.nbest.form, lm.form), ""])
    spellings = np.full(len(tokens), len(words.spelling_names))
    spellings[nets.is_word] = words.spellings[tokens[nets.is_word]]
    marks = np.zeros(len(offsets) - 1, bool)
    marks[words.spellings[words.flags & MARK > 0]] = True
    unknown = np.bincount(group_of(offsets), ids == UNK, len(marks)) > 0
    spellings[(marks & unknown)[spellings]] = len(words.spelling_names)
    places, bounds = take_groups(offsets, spellings)
    return LmArcs(lm.trie, lm.start, ids[places], bounds)


def unknown_words(lm_arcs: LmArcs) -> Floats:
    """For each arc, how many of its words the model lacks."""
    return np.diff(offsets_of(lm_arcs.words == UNK)[lm_arcs.offsets]).astype(np.float64)


def check_vocabulary(nets: Networks, lm: NgramModel) -> None:
    """Warn if the model lacks many of the systems' words."""
    lm_arcs, tokens = encode_arcs(nets, lm), nets.arcs.of_token
    unknown, total = unknown_words(lm_arcs)[tokens].sum(), np.diff(lm_arcs.offsets)[tokens].sum()
    report_oov(Path(lm.path).name, int(unknown), int(total), lm.counts[0])
