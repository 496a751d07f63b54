"""A network's arcs in the words of an n-gram model."""

from pathlib import Path

import numpy as np

from repass.combine.network.networks import Networks
from repass.combine.network.paths import LmArcs
from repass.data.arrays import Floats, offsets_of, take_groups
from repass.data.conversion import convert
from repass.features.oov import report_oov
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import UNK


def encode_arcs(nets: Networks, lm: NgramModel) -> LmArcs:
    """Each arc's spelling is put in the model's form on its own. The model sees no marks."""
    words = nets.written
    ids, offsets = lm.encode([*convert(words.spelling_names, nets.votes.nbest.form, lm.form), ""])
    spellings = np.append(words.spellings, len(words.spelling_names))[nets.representatives]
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
