"""Which arcs of a dev set's networks are right."""

from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from repass.combine.network.align import align, letter_pairs
from repass.combine.network.mesh import GAP, Mesh
from repass.combine.network.place import Strands
from repass.combine.words import split_words
from repass.data.arrays import Bools, Ids, Ints, group_of, offsets_of
from repass.data.references import References


def reference_keys(mesh: Mesh, references: References) -> tuple[Ids, Ints, list[str]]:
    """The first references in the mesh's keys and new ones, their offsets, and all keys' names."""
    words = split_words([texts[0] for texts in references], mesh.votes.nbest.form)
    numbers = {name: number for number, name in enumerate(mesh.words.key_names)}
    keys = np.array([numbers.setdefault(name, len(numbers)) for name in words.key_names], np.int32)
    return keys[words.keys], words.offsets, list(numbers)


def right_arcs(mesh: Mesh, references: References) -> Bools:
    """The reference is aligned as one more hypothesis. A slot where it differs has no right arc."""
    keys, offsets, names = reference_keys(mesh, references)
    old, bounds = mesh.strands, mesh.votes.nbest.offsets
    segment = group_of(offsets)
    before = old.offsets[bounds[1:]][segment]
    strands = Strands(
        np.insert(old.keys, before, keys),
        np.r_[0, np.insert(np.diff(old.offsets), bounds[1:], np.diff(offsets)).cumsum()],
        np.insert(old.weights, bounds[1:], 0.0),
        letter_pairs(names),
        *(np.insert(t, before, np.nan) if len(t) else t for t in (old.starts, old.ends)),
    )
    places = align(strands, bounds + np.arange(len(bounds)), mesh.reordered)
    theirs = before + np.arange(len(keys))
    # A reference's word is in the slot of the tokens that now share its segment and place.
    arcs = mesh.arcs
    codes = np.zeros(len(arcs.slots) - 1, np.int64)
    ours = np.delete(places, theirs)
    codes[arcs.slot[arcs.of_token]] = mesh.segment_of[arcs.of_token] << 32 | ours
    _, slots, words = np.intersect1d(codes, segment << 32 | places[theirs], return_indices=True)
    truth = np.full(len(codes), GAP)
    truth[slots] = keys[words]
    return np.asarray(arcs.keys == truth[arcs.slot])


def right_words(mesh: Mesh, said: Ints, references: References) -> Bools:
    """Which of a path's word arcs a least-edit alignment matches with the first reference."""
    keys, bounds, _ = reference_keys(mesh, references)
    offsets = offsets_of(np.bincount(mesh.segment_of[said], minlength=len(mesh)))
    own, right = mesh.arcs.keys[said], np.zeros(len(said), bool)
    for (start, end), (low, high) in zip(pairwise(offsets), pairwise(bounds), strict=True):
        edits = Levenshtein.editops(own[start:end].tolist(), keys[low:high].tolist())
        for block in edits.as_matching_blocks():
            right[start + block.a : start + block.a + block.size] = True
    return right
