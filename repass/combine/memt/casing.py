"""The vote on how each word is spelt, and each system's weight in it."""

from itertools import pairwise

import numpy as np

from repass.combine.memt.inputs import Inputs
from repass.combine.memt.voices import END
from repass.combine.words import MARK, split_words
from repass.data.arrays import Floats, Ints, group_of, offsets_of
from repass.data.references import References
from repass.metrics.normalized import straight_quotes

_PRIOR = 10  # contests that each system starts with as won, and as lost


def spell(inputs: Inputs, weights: Floats) -> Ints:
    """For each place, the token that is written for it: the winner among its exact links."""
    voices = inputs.voices
    places, voters = _exact_links(inputs)
    say = (inputs.say * weights[inputs.system])[group_of(voices.bounds)[voters]]
    spoken = voices.keys != END
    offsets = offsets_of(np.bincount(places, minlength=len(spoken))[spoken])
    tokens = voices.tokens.copy()
    tokens[spoken] = inputs.writer.vote(voices.tokens[voters], offsets, say)
    return tokens


def fit_casing(inputs: Inputs, references: References) -> Floats:
    """Each system's odds of having a reference's spelling where the systems differ."""
    voices, words = inputs.voices, inputs.words
    places, voters = _exact_links(inputs)
    names = [straight_quotes(name) for name in words.spelling_names]
    spelled = np.unique(names, return_inverse=True)[1][words.spellings]
    differ = spelled[voices.tokens[places]] != spelled[voices.tokens[voters]]
    contested = np.unique(places[differ & (words.flags[voices.tokens[places]] & MARK == 0)])
    voice = group_of(voices.bounds)[contested]
    segments = group_of(voices.segments)[group_of(voices.pieces)[voice]]

    theirs = split_words([straight_quotes(" ".join(g)) for g in references], inputs.heads.form)
    seen = {
        segment: {theirs.spelling_names[at] for at in theirs.spellings[start:end].tolist()}
        for segment, (start, end) in enumerate(pairwise(theirs.offsets))
    }
    lowered = {segment: {name.lower() for name in own} for segment, own in seen.items()}
    tally = np.full((len(inputs.systems), 2), float(_PRIOR))
    spellings = words.spellings[voices.tokens[contested]]
    for segment, system, spelling in zip(segments, inputs.system[voice], spellings, strict=True):
        if names[spelling].lower() in lowered.get(segment, ()):
            tally[system, int(names[spelling] in seen[segment])] += 1
    return np.asarray(tally[:, 1] / tally[:, 0])


def _exact_links(inputs: Inputs) -> tuple[Ints, Ints]:
    """Pairs of linked places that have one key, by the first place. Each is linked to itself."""
    voices = inputs.voices
    places, seats = np.nonzero(inputs.links >= 0)
    firsts = voices.pieces[group_of(voices.pieces)][group_of(voices.bounds)]
    others = voices.bounds[firsts[places] + seats] + inputs.links[places, seats]
    exact = (voices.keys[places] == voices.keys[others]) & (voices.keys[places] != END)
    return places[exact], others[exact]
