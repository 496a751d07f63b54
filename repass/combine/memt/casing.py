"""The vote on how each word is spelt, and each system's weight in it."""

from itertools import pairwise

import numpy as np

from repass.combine.memt.inputs import Inputs
from repass.combine.memt.sequences import END
from repass.combine.writer import INSIDE, START, find_places
from repass.data.arrays import Bools, Floats, Ints, group_of, offsets_of
from repass.data.references import References
from repass.data.units import CASED, CLOSES, MARK, OPENS
from repass.data.words import Words
from repass.metrics.normalized import straight_quotes

_PRIOR = 10  # contests that each system starts with as won, and as lost
_COMMON, _FEWEST = 5e-4, 5  # a common spelling's share of all tokens, and its uses for each system


def spell(inputs: Inputs, weights: Floats, in_context: bool) -> Ints:
    """For each place, the token that is written for it: the winner among its exact links."""
    sequences, words = inputs.sequences, inputs.words
    places, voters = _exact_links(inputs)
    if in_context:
        kept = ~_out_of_context(inputs, sequences.tokens[places], sequences.tokens[voters])
        places, voters = places[kept], voters[kept]
    weights = inputs.weights * weights[inputs.system] * np.where(inputs.minority, 1e-3, 1)
    votes = weights[group_of(sequences.bounds)[voters]]
    votes *= _space_support(words, places, sequences.tokens[voters], votes)
    is_word = sequences.keys != END
    offsets = offsets_of(np.bincount(places, minlength=len(is_word))[is_word])
    tokens = sequences.tokens.copy()
    inside, first = (
        inputs.writer.vote(sequences.tokens[voters], offsets, votes, place)
        for place in (INSIDE, START)
    )
    starts = find_places(words.flags, words.offsets) == START
    # A word such as "npm", which begins a sentence in lower case, must not be given a capital.
    lower = np.array([name.islower() for name in words.spelling_names], bool)[words.spellings]
    stays_lower = starts[first] & lower[first] & lower[inside]
    tokens[is_word] = np.where(starts[tokens[is_word]] | stays_lower, first, inside)
    return tokens


def _out_of_context(inputs: Inputs, own: Ints, voters: Ints) -> Bools:
    """Which voters are no evidence for the case of a word inside its sentence.

    Case can tell two words apart, as in "im Glauben" and "wir glauben". So a voter must have the
    same token before it, or go on with the same name. It may not decide between two spellings
    that are both common, as "sie" and "Sie" are; nor put a capital after a semicolon.
    """
    words, places = inputs.words, inputs.writer.places
    names = np.array(words.spelling_names, object)
    lowered = np.unique([name.lower() for name in names], return_inverse=True)[1]
    lower = np.array([name.islower() for name in names], bool)
    uses = np.bincount(words.spellings[places == INSIDE], minlength=len(names))
    common = uses >= max(_COMMON * len(places), _FEWEST * len(inputs.systems))
    ours, theirs = words.spellings[own], words.spellings[voters]
    keys, spellings = np.append(words.keys, -1), np.append(words.spellings, 0)
    named = (keys[own + 1] == keys[voters + 1]) & (spellings[own + 1] != spellings[voters + 1])
    named &= words.flags[(own + 1) % len(places)] & MARK == 0
    out = ((keys[own - 1] != keys[voters - 1]) & ~named) | (common[ours] & common[theirs])
    out |= (names == ";")[spellings[own - 1]] & lower[ours]
    out &= (lowered[ours] == lowered[theirs]) & (ours != theirs)
    return np.asarray(out & (places[own] != START) & (words.flags[own] & CASED > 0))


def fit_casing(inputs: Inputs, references: References) -> Floats:
    """Each system's odds of having a reference's spelling where the systems differ."""
    sequences, words = inputs.sequences, inputs.words
    places, voters = _exact_links(inputs)
    names = [straight_quotes(name) for name in words.spelling_names]
    spelled = np.unique(names, return_inverse=True)[1][words.spellings]
    differ = spelled[sequences.tokens[places]] != spelled[sequences.tokens[voters]]
    contested = np.unique(places[differ & (words.flags[sequences.tokens[places]] & MARK == 0)])
    sequence = group_of(sequences.bounds)[contested]
    segments = group_of(sequences.segments)[group_of(sequences.pieces)[sequence]]

    theirs = inputs.split_alike([straight_quotes(" ".join(group)) for group in references])
    seen = {
        segment: {theirs.spelling_names[at] for at in theirs.spellings[start:end].tolist()}
        for segment, (start, end) in enumerate(pairwise(theirs.offsets))
    }
    lowered = {segment: {name.lower() for name in own} for segment, own in seen.items()}
    tally = np.full((len(inputs.systems), 2), float(_PRIOR))
    spellings = words.spellings[sequences.tokens[contested]]
    for segment, system, spelling in zip(segments, inputs.system[sequence], spellings, strict=True):
        if names[spelling].lower() in lowered.get(segment, ()):
            tally[system, int(names[spelling] in seen[segment])] += 1
    return np.asarray(tally[:, 1] / tally[:, 0])


def _space_support(words: Words, groups: Ints, rows: Ints, votes: Floats) -> Floats:
    """For each row, the share of its group's votes that has the same space before it.

    The winning row brings its space along, so this lets the systems vote on that too.
    """
    cells = groups * len(words.space_names) + words.spaces[rows]
    counted = votes * words.follows[rows]
    shares = np.bincount(cells, counted)[cells] / (np.bincount(groups, counted)[groups] + 1e-30)
    return np.where(words.follows[rows], shares, 1.0)


def _exact_links(inputs: Inputs) -> tuple[Ints, Ints]:
    """Pairs of linked places that have one key, by the first place. Each is linked to itself.

    A quote that opens is not like one that closes.
    """
    sequences = inputs.sequences
    places, seats = np.nonzero(inputs.links >= 0)
    firsts = sequences.pieces[group_of(sequences.pieces)][group_of(sequences.bounds)]
    others = sequences.bounds[firsts[places] + seats] + inputs.links[places, seats]
    exact = (sequences.keys[places] == sequences.keys[others]) & (sequences.keys[places] != END)
    places, others = places[exact], others[exact]
    sides = inputs.words.flags & (OPENS | CLOSES)
    alike = sides[sequences.tokens[places]] == sides[sequences.tokens[others]]
    return places[alike], others[alike]
