"""The alternative punctuation marks and spellings among which the learned voter chooses."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repass.combine.network.cells import around
from repass.combine.network.labels import Labels
from repass.combine.network.marks import COMMA, FULL_STOP, KINDS, NONE, MarkVotes, gap_kinds
from repass.combine.network.networks import Networks
from repass.combine.network.ranker import Options
from repass.combine.network.timing import nearest
from repass.combine.network.word_bias import combine_hashes, hash_names
from repass.combine.writer import INSIDE, START, find_places
from repass.data.arrays import Bools, Floats, Ints, group_argmax, offsets_of
from repass.data.units import CASED, FIGURE, SEPARATOR

_RARE = 0.1  # a spelling with less of its word's uses in the set is taken for a slip
_TRAITS = {
    "capital": r"^[A-Z]", "capitals": r".[A-Z]", "digits": r"\d", "letters": r"[^\W\d]",
    "space": " ", "hyphen": "-", "comma": ",", "dot": r"\.", "apostrophe": "['’]",
    "symbol": r"[^\w\s.,'’-]",
}  # fmt: skip


class Alternatives(NamedTuple):
    options: Options
    arcs: Ints  # for each option, the word that it spells or stands before
    values: Ints  # its written row, or its gap
    label: Callable[[Labels], tuple[Bools, Bools]]  # which are right, and for which that is known


def best_alternatives(nets: Networks, alternatives: Alternatives, log_odds: Floats) -> Ints:
    """For each arc, its best option's value, or -1."""
    chosen = np.full(len(nets.is_word), -1)
    best = group_argmax(log_odds, offsets_of(np.bincount(alternatives.options.choice)))
    chosen[alternatives.arcs[best]] = alternatives.values[best]
    return chosen


def mark_alternatives(nets: Networks, path: Ints, systems: Sequence[str]) -> Alternatives | None:
    """The alternatives in each gap where the systems differ: no mark, a comma, and any full stop or
    question mark that a system wrote."""
    if nets.gaps is None or nets.reordered or not len(path):
        return None
    votes, written, slots = MarkVotes(nets, nets.gaps, path), nets.written, nets.arcs.slot[path]
    shares, plain = votes.shares(nets.hyps.weights), votes.plain
    allowed = (shares > 0) | (np.array(KINDS) <= np.where(np.isnan(shares), FULL_STOP, COMMA))
    allowed = allowed & (votes.models >= 0) | (plain[:, None] == KINDS)
    word, kind = np.nonzero(allowed & ((plain >= 0) & ~votes.unanimous)[:, None])
    if not len(word):
        return None
    columns = {"kind": kind, "share": shares[word, kind], "wins": plain[word] == kind}
    for name in systems:
        own = votes.shares(nets.votes.system == _number(nets, name))
        columns |= {f"system {name}": own[word, kind], f"marks {name}": own[word] @ KINDS}
    shares = np.where(np.isnan(shares), 0.25, shares)
    columns |= {name: own[word] for name, own in _gap_facts(nets, path, votes, shares).items()}
    keys = np.r_[hash_names(written.key_names)[nets.arcs.keys[path]], 0, 0]
    far, left, right, beyond = (keys[word + step] for step in (-2, -1, 0, 1))
    pairs = (
        (left, 0),
        (right, 0),
        (left, right),
        (far, left),
        (right, beyond),
        (left, keys[word - 1] * (plain[word - 1] > COMMA)),
    )
    contexts = combine_hashes(kind, [np.asarray(a * 1_000_003 + b) for a, b in pairs])

    def label(truth: Labels) -> tuple[Bools, Bools]:
        """A gap has a label only if its two words are adjacent in the reference too."""
        last, rows = truth.rows[slots[word - 1]], truth.rows[slots[word]]
        wanted = gap_kinds(truth.words, last + 1, rows)
        punctuated = 100 * (truth.words.flags & SEPARATOR > 0).sum() > len(truth.words.keys)
        return kind == wanted, (wanted >= 0) & (last >= 0) & punctuated

    choice = np.unique(word, return_inverse=True)[1]
    options = Options(choice, shares[word, kind], kind, columns, contexts)
    gaps = np.where(plain[word] == kind, votes.won[word], votes.models[kind])
    return Alternatives(options, path[word], gaps, label)


def _gap_facts(
    nets: Networks, path: Ints, votes: MarkVotes, shares: Floats
) -> dict[str, NDArray[Any]]:
    """Features of the gap before each word."""
    places = np.arange(len(path))
    keys, rows = nets.arcs.keys[path], nets.representatives[path]
    marked, stops = 1 - shares[:, NONE], shares[:, FULL_STOP:].sum(axis=1)
    figures = nets.written.flags[rows] & FIGURE
    facts = {
        "pause": votes.pauses,
        "last_duration": np.roll(votes.durations, 1),
        "skipped": np.diff(nets.arcs.slot[path], prepend=0),
        "repeats": keys == np.roll(keys, 1),
        "repeats_pair": (keys == np.roll(keys, 2)) & (np.roll(keys, 1) == np.roll(keys, -1)),
        "last_figure": np.roll(figures, 1),
        "figure": figures,
        "commas": shares[:, COMMA],
        "stops": stops,
    }
    capital = np.array([name[0].isupper() for name in nets.writer.names])[nets.writer.inside(rows)]
    facts |= {"name": capital, "last_name": np.roll(capital, 1)}
    for name, values in (("marked", marked), ("stops", stops)):
        facts |= {
            f"{name}{n}": around(values, votes.offsets, max(-n, 0), max(n, 0))
            for n in (-4, -1, 1, 4)
        }
    for name, least in (("mark", COMMA), ("stop", FULL_STOP)):
        last, following = nearest(votes.plain >= least, votes.segment)
        last, following = np.roll(last, 1), np.roll(following, -1)
        facts[f"since_{name}"] = np.where(last < 0, np.nan, places - last)
        facts[f"until_{name}"] = np.where(following < 0, np.nan, following - places)
    return facts


def spelling_alternatives(
    nets: Networks, path: Ints, systems: Sequence[str]
) -> Alternatives | None:
    """The alternative mid-sentence spellings of each word that the systems spell differently."""
    if not nets.has_case or nets.reordered:
        return None
    writer, arcs, names = nets.writer, nets.arcs, nets.writer.names
    traits = np.array(
        [[bool(re.search(each, name)) for each in _TRAITS.values()] for name in names]
    )
    cased = ~nets.unformatted.caseless[nets.units]
    forms = writer.inside(nets.units).astype(np.int64)
    uses = (
        np.bincount(forms[cased], None, len(names))
        / np.bincount(nets.words.keys, cased).clip(1)[_last(forms, nets.words.keys, len(names))]
    )
    printed = writer.inside(nets.representatives)
    tokens = np.flatnonzero(np.isin(arcs.of_token, path))
    usual = cased & (uses[forms] >= _RARE)
    tokens = tokens[(usual | (forms == printed[arcs.of_token]))[tokens]]
    # An acronym may also be written as it is elsewhere in the set, unless all agree here.
    acronyms = np.flatnonzero(usual & traits[forms, 1])
    by_key = _last(nets.words.keys[acronyms], acronyms, len(nets.words.key_names))
    elsewhere = by_key[arcs.keys[path]]
    same = nets.words.spellings == nets.written.spellings[nets.representatives[arcs.of_token]]
    elsewhere[(nets.sum_tokens(same * 1.0) == nets.votes.nbest.sizes[nets.segment_of])[path]] = -1
    owners = np.r_[arcs.of_token[tokens], path[elsewhere >= 0]]
    tokens = np.r_[tokens, elsewhere[elsewhere >= 0]]
    codes = owners << 32 | forms[tokens]
    if not (contested := np.bincount(np.unique(codes) >> 32)[owners] > 1).any():
        return None
    tokens, voting = tokens[contested], (arcs.of_token[tokens] == owners)[contested]
    codes, firsts, option = np.unique(codes[contested], return_index=True, return_inverse=True)
    arc, form, rows, row = codes >> 32, codes & 0xFFFFFFFF, nets.units[tokens], nets.row_of[tokens]
    choice = np.unique(arc, return_inverse=True)[1]

    def total(values: NDArray[Any]) -> Floats:
        return np.bincount(choice, values).astype(np.float64)[choice]

    def share(weights: NDArray[Any]) -> Floats:
        sums = np.bincount(option, weights * voting)
        return np.asarray(sums / np.where(total(sums) > 0, total(sums), np.nan))

    inner = (writer.places[rows] != START) & cased[tokens]
    shares, at = share(nets.hyps.weights[row] * np.where(inner, 1, 0.1)), np.searchsorted(path, arc)
    lengths, capitals = np.array(list(map(len, names))), np.append(traits[printed[path], 0], False)
    columns = {
        "share": shares,
        "wins": form == printed[arc],
        "use": uses[form],
        "length": lengths[form],
        "longer": lengths[form] - lengths[printed[arc]],
        "last_capital": capitals[at - 1],
        "next_capital": capitals[at + 1],
    }
    for name in systems:
        columns[f"system {name}"] = share(inner & (nets.votes.system[row] == _number(nets, name)))
    for name, values in zip(_TRAITS, traits[form].T, strict=True):
        columns |= {name: values, f"{name}_share": total(shares * values)}
    shapes = traits[form] @ (1 << np.arange(len(_TRAITS)))
    keys = np.append(hash_names(nets.written.key_names)[arcs.keys[path]], 0)
    beside = [hash_names(names)[form], total(shapes).astype(np.int64), keys[at - 1], keys[at + 1]]

    def label(truth: Labels) -> tuple[Bools, Bools]:
        words, own = truth.words, truth.rows[arcs.slot[arc]]
        numbers = {name: number for number, name in enumerate(names)}
        wanted = np.array([numbers.get(name, -1) for name in words.spelling_names], np.int64)
        wanted = np.append(wanted[words.spellings], -1)[own]
        inside = np.append(find_places(words.flags, words.offsets) == INSIDE, False)[own]
        return form == wanted, truth.right[arc] & inside & (words.flags & CASED).any()

    options = Options(choice, shares, traits[form, 0] * 1, columns, combine_hashes(shapes, beside))
    return Alternatives(options, arc, rows[firsts], label)


def _last(groups: NDArray[Any], values: NDArray[Any], size: int) -> Ints:
    """Each group's last value, or -1."""
    table = np.full(size, -1)
    table[groups] = values
    return table


def _number(nets: Networks, system: str) -> int:
    return nets.votes.systems.index(system) if system in nets.votes.systems else -1


# The keys are the fields of `printing.Style`.
STYLES = {"marks": mark_alternatives, "spellings": spelling_alternatives}
