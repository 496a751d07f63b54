"""Which arcs of a dev set's networks are right."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.combine.network.align import align, letter_pairs
from repass.combine.network.compounds import join_compounds
from repass.combine.network.networks import GAP, Networks, find_units
from repass.combine.network.place import Hypotheses
from repass.data.arrays import Bools, Ints, group_of, offsets_of
from repass.data.references import References
from repass.data.units import FIGURE
from repass.data.words import Words, join_figures, join_graphemes, split_tokens


class Labels(NamedTuple):
    words: Words  # the first references, with their marks
    rows: Ints  # for each slot, the row of `words` that falls in it, or -1
    right: Bools  # for each arc


def reference_words(nets: Networks, references: References) -> Words:
    """The first references, cut as the hypotheses are. Their keys continue the network's."""
    form = replace(nets.votes.nbest.form, language=nets.words.language.code)
    figures = nets.segment_of[nets.arcs.of_token[nets.words.flags & FIGURE > 0]]
    joined = np.bincount(figures, minlength=len(nets)) > 0
    words = join_figures(split_tokens([texts[0] for texts in references], form), joined=joined)
    if nets.reordered:
        words = join_graphemes(words)
    elif nets.written.formatted:
        models = nets.written, nets.votes.nbest.segment_of
        words = join_compounds(words, np.arange(len(nets)), models)
    numbers = {name: number for number, name in enumerate(nets.words.key_names)}
    keys = np.array([numbers.setdefault(name, len(numbers)) for name in words.key_names], np.int32)
    return replace(words, keys=keys[words.keys], key_names=list(numbers))


def label_arcs(nets: Networks, references: References) -> Labels:
    """The reference is aligned as one more hypothesis. A slot where it differs has no right arc."""
    written = reference_words(nets, references)
    units, offsets = find_units(written)
    keys = written.keys[units]
    old, bounds = nets.hyps, nets.votes.nbest.offsets
    segment = group_of(offsets)
    before = old.offsets[bounds[1:]][segment]
    hyps = Hypotheses(
        np.insert(old.keys, before, keys),
        np.r_[0, np.insert(np.diff(old.offsets), bounds[1:], np.diff(offsets)).cumsum()],
        np.insert(old.weights, bounds[1:], 0.0),
        letter_pairs(written.key_names),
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
    rows = np.full(len(codes), -1)
    rows[slots] = units[words]
    return Labels(written, rows, arcs.keys == np.append(written.keys, GAP)[rows[arcs.slot]])


def right_words(nets: Networks, said: Ints, references: References) -> Bools:
    """Which of a path's word arcs a least-edit alignment matches with the first reference."""
    written = reference_words(nets, references)
    units, bounds = find_units(written)
    keys = written.keys[units]
    offsets = offsets_of(np.bincount(nets.segment_of[said], minlength=len(nets)))
    own, right = nets.arcs.keys[said], np.zeros(len(said), bool)
    for (start, end), (low, high) in zip(pairwise(offsets), pairwise(bounds), strict=True):
        edits = Levenshtein.editops(own[start:end].tolist(), keys[low:high].tolist())
        for block in edits.as_matching_blocks():
            right[start + block.a : start + block.a + block.size] = True
    return right
