"""Which arcs of a dev set's networks are right."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.combine.network.align import align, letter_pairs
from repass.combine.network.networks import GAP, Networks, find_units
from repass.combine.network.place import Hypotheses
from repass.data.arrays import Bools, Ids, Ints, group_of, offsets_of
from repass.data.references import References
from repass.data.units import FIGURE
from repass.data.words import join_figures, join_graphemes, split_tokens


def reference_keys(nets: Networks, references: References) -> tuple[Ids, Ints, list[str]]:
    """The first references as keys, their offsets, and the names of old and new keys."""
    form = replace(nets.votes.nbest.form, language=nets.words.language.code)
    figures = nets.segment_of[nets.arcs.of_token[nets.words.flags & FIGURE > 0]]
    joined = np.bincount(figures, minlength=len(nets)) > 0
    words = join_figures(split_tokens([texts[0] for texts in references], form), joined=joined)
    words = join_graphemes(words) if nets.reordered else words
    words = words.of_rows(*find_units(words))
    numbers = {name: number for number, name in enumerate(nets.words.key_names)}
    keys = np.array([numbers.setdefault(name, len(numbers)) for name in words.key_names], np.int32)
    return keys[words.keys], words.offsets, list(numbers)


def right_arcs(nets: Networks, references: References) -> Bools:
    """The reference is aligned as one more hypothesis. A slot where it differs has no right arc."""
    keys, offsets, names = reference_keys(nets, references)
    old, bounds = nets.hyps, nets.votes.nbest.offsets
    segment = group_of(offsets)
    before = old.offsets[bounds[1:]][segment]
    hyps = Hypotheses(
        np.insert(old.keys, before, keys),
        np.r_[0, np.insert(np.diff(old.offsets), bounds[1:], np.diff(offsets)).cumsum()],
        np.insert(old.weights, bounds[1:], 0.0),
        letter_pairs(names),
        *(np.insert(t, before, np.nan) if len(t) else t for t in (old.starts, old.ends)),
    )
    places = align(hyps, bounds + np.arange(len(bounds)), nets.reordered)
    theirs = before + np.arange(len(keys))
    # A reference's word is in the slot of the tokens that now share its segment and place.
    arcs = nets.arcs
    codes = np.zeros(len(arcs.slots) - 1, np.int64)
    ours = np.delete(places, theirs)
    codes[arcs.slot[arcs.of_token]] = nets.segment_of[arcs.of_token] << 32 | ours
    _, slots, words = np.intersect1d(codes, segment << 32 | places[theirs], return_indices=True)
    truth = np.full(len(codes), GAP)
    truth[slots] = keys[words]
    return np.asarray(arcs.keys == truth[arcs.slot])


def right_words(nets: Networks, said: Ints, references: References) -> Bools:
    """Which of a path's word arcs a least-edit alignment matches with the first reference."""
    keys, bounds, _ = reference_keys(nets, references)
    offsets = offsets_of(np.bincount(nets.segment_of[said], minlength=len(nets)))
    own, right = nets.arcs.keys[said], np.zeros(len(said), bool)
    for (start, end), (low, high) in zip(pairwise(offsets), pairwise(bounds), strict=True):
        edits = Levenshtein.editops(own[start:end].tolist(), keys[low:high].tolist())
        for block in edits.as_matching_blocks():
            right[start + block.a : start + block.a + block.size] = True
    return right
