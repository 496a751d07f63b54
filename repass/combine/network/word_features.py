"""The learned voter's features of an arc's word: its spelling, frequency and LM scores."""

import numpy as np
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import cpdist

from repass.combine.network.cells import Columns, neighbors, rivals
from repass.combine.network.lm_words import encode_arcs, unknown_words
from repass.combine.network.networks import Networks
from repass.combine.network.paths import Graph, LmArcs, posteriors
from repass.data.arrays import Floats, Ints, group_of, take_groups
from repass.models.ngram.model import NgramModel
from repass.models.ngram.trie import BOS, EOS

_NEARBY = 1500  # slots on either side that are likely to be on the same subject
# A rough key to how a word in Latin letters sounds: unvoiced, and without its vowels.
_SOUNDS = str.maketrans("bdgvzcqxjm", "ptkfskkskn", "aeiouyhw'")


def spelling_features(nets: Networks, shares: Floats) -> Columns:
    arcs, rival = nets.arcs, rivals(nets, shares)
    names = np.array([*nets.words.key_names, ""], object)
    sounds = np.array([name[:1] + name[1:].translate(_SOUNDS) for name in names], object)
    lengths = np.array([len(name) for name in names])[arcs.keys]
    yield "letters", lengths
    yield "letters_over_rival", lengths - lengths[rival]
    yield "letters_over_slot", lengths - nets.sum_slots(shares * lengths)
    yield "apostrophe", np.array(["'" in name for name in names])[arcs.keys]
    yield "digit", np.array([any(map(str.isdigit, name)) for name in names])[arcs.keys]
    others, offsets = take_groups(arcs.slots, arcs.slot)
    own = group_of(offsets)
    pairs = (own != others) & nets.is_word[own] & nets.is_word[others]
    own, others = own[pairs], others[pairs]
    for name, texts in (("spelling", names), ("sound", sounds)):
        alike = cpdist(
            texts[arcs.keys[own]], texts[arcs.keys[others]], scorer=Indel.normalized_similarity
        )
        yield f"{name}_pooled", shares + np.bincount(own, shares[others] * alike, len(shares))
        yield (
            f"{name}_close",
            shares + np.bincount(own, shares[others] * (alike >= 0.75), len(shares)),
        )
        yield f"{name}_rival", np.bincount(own, alike * (others == rival[own]), len(shares))
    values = np.array([name.rstrip("$€£¥%") for name in names], object)[arcs.keys]
    yield (
        "other_units",
        np.bincount(own, shares[others] * (values[own] == values[others]), len(shares)),
    )
    common = cpdist(names[arcs.keys], names[arcs.keys[rival]], scorer=Prefix.similarity)
    yield "ending", np.where(nets.is_word & nets.is_word[rival], lengths - common, np.nan)


def frequency_features(nets: Networks, shares: Floats) -> Columns:
    """How often a word, and its pairs with its neighbours, win elsewhere in the set."""
    arcs, best, rival = nets.arcs, nets.best_arcs(shares), rivals(nets, shares)
    keys = arcs.keys.astype(np.int64) + 1
    context = {step: np.r_[keys, 0][neighbors(nets, best, step)] for step in (-2, -1, 1, 2)}
    for step, other in context.items():
        yield f"repeats{step}", np.where(nets.is_word, keys, keys[rival]) == other
    yield "repeats_pair", (context[-2] == context[1]) | (context[-1] == context[2])
    yield "bridges", (context[-1] == context[1])

    def elsewhere(codes: Ints, values: Floats) -> Floats:
        kind = np.unique(codes, return_inverse=True)[1]
        return np.asarray(np.bincount(kind, values)[kind] - values)

    said, times = elsewhere(keys, shares), elsewhere(keys, np.ones(len(keys)))
    use = {
        "use": np.log((said + 0.1) / len(best)),
        "success": (said + 0.3) / (times + 1),
        "near": _nearby(keys, arcs.slot, shares),
        "pair_left": np.log(elsewhere(context[-1] << 32 | keys, shares) + 0.1),
        "pair_right": np.log(elsewhere(context[1] << 32 | keys, shares) + 0.1),
    }
    for name, values in use.items():
        values = np.where(nets.is_word, values, np.nan)
        yield name, values
        yield f"{name}_lead", values - values[rival]


def _nearby(keys: Ints, slots: Ints, shares: Floats) -> Floats:
    codes = keys << 32 | slots
    order = np.argsort(codes)
    sums = np.r_[0.0, np.cumsum(shares[order])]
    low, high = np.searchsorted(codes[order], [codes - _NEARBY, codes + _NEARBY])
    return np.asarray(np.log(sums[high] - sums[low] - shares + 0.1))


def lm_features(nets: Networks, shares: Floats, lm: NgramModel) -> Columns:
    arcs, best, rival = nets.arcs, nets.best_arcs(shares), rivals(nets, shares)
    lm_arcs = encode_arcs(nets, lm)
    unknown = unknown_words(lm_arcs)
    yield "unknown", unknown
    yield "rival_unknown", unknown[rival]
    yield "slot_unknown", nets.sum_slots(unknown * shares)
    for weight in (0.3, 1.0):
        # A bonus for each word offsets most of what the model charges for one.
        scores = np.log(shares) + weight * (4.0 * nets.is_word - 2 * unknown)
        found = posteriors(Graph(arcs.segments, arcs.slots, scores), lm_arcs, weight).clip(-30)
        yield f"posterior{weight}", found
        yield f"posterior{weight}_lead", found - found[rival]
    alone, after, before = _in_context(nets, best, lm, lm_arcs)
    yield "alone", alone
    yield "after", after - alone
    for name, values in (("alone", alone), ("after", after - alone), ("before", before)):
        yield f"{name}_lead", values - values[rival]
    for name, values in (("fit", after + before), ("gain", after + before - alone)):
        yield f"{name}_lead", values - values[rival]
        yield f"{name}_behind", values - values[nets.best_arcs(values)][arcs.slot]


def _in_context(
    nets: Networks, path: Ints, lm: NgramModel, lm_arcs: LmArcs
) -> tuple[Floats, Floats, Floats]:
    """Log probabilities of each arc's first word: alone, after the path's words, and of the path's
    next two words after it."""
    read = np.diff(lm_arcs.offsets) > 0
    own = np.where(read, np.append(lm_arcs.words, 0)[lm_arcs.offsets[:-1]], -1)
    ids = np.append(own, -1)
    history = np.stack([ids[neighbors(nets, path, step)] for step in (-3, -2, -1)], axis=1)
    states = lm.states(np.where(history < 0, BOS, history))
    after, moved = lm.advance(states, own.clip(0))
    states = np.where(read, moved, states)
    before, going = np.zeros(len(own)), np.ones(len(own), bool)
    for step in (1, 2):
        words = ids[neighbors(nets, path, step)]
        log_probs, states = lm.advance(states, np.where(words < 0, EOS, words))
        before += log_probs * going
        going &= words >= 0
    return lm.advance(0, own.clip(0))[0] * read, after * read, before
