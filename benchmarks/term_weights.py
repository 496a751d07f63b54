"""Fits the weights of `correct-terms`, and prints how they do in cross-validation.

    python -m benchmarks.term_weights [--write] [english] [spelling] [chinese]

With --write, they replace those in repass/correctors/terms/weights.json. No test split is read.
The weights `spelling`, for other languages, are fitted on the same English by its spelling alone.
"""

import json
import re
import sys
from zlib import crc32

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.term_cases import books, calls, chinese
from repass.correctors.terms.corrector import form_of, weighed_matches
from repass.correctors.terms.english import English, EnglishSpelling
from repass.correctors.terms.evidence import EVIDENCE, WEIGHTS, caution, network
from repass.correctors.terms.lexicon import Chinese
from repass.data.language import Language

UNITS, PENALTY, FOLDS = 8, 1.0, 3
RIGHT, IDLE, HARMFUL = range(3)  # an idle replacement puts one wrong word for another
COSTS = np.array([1, 0.7, 2.5], np.float32)  # of deciding each kind wrongly


def labelled(case, lexicon):
    """The matches that would change words, with each one's evidence, kind and fold."""
    segments, matches, rows = weighed_matches(
        case.nbest, (), lexicon, form_of(case.nbest), case.even
    )
    kept = [at for at, match in enumerate(matches) if not match.is_exact]
    lines = {at: match.line for at, match in zip(segments, matches, strict=True)}
    places = {at: _places(own.words, lexicon.key(case.references[at])) for at, own in lines.items()}
    kinds = [_kind(matches[at], *places[segments[at]]) for at in kept]
    folds = [crc32(case.groups[segments[at]].encode()) % FOLDS for at in kept]
    return [matches[at] for at in kept], rows[kept], np.array(kinds, int), np.array(folds, int)


def _places(words, reference):
    """The reference, and the place in it of each right word and of the two ends."""
    places = {-1: -1, len(words): len(reference)}
    for a, b, size in Levenshtein.editops(words, reference).as_matching_blocks():
        places.update((a + at, b + at) for at in range(size))
    return reference, places


def _kind(match, reference, places) -> int:
    """Right if the reference has the term between the nearest right words, and errors are fewer."""
    words, left, right = match.line.words, match.start - 1, match.end
    while left not in places:
        left -= 1
    while right not in places:
        right += 1
    truth, new = reference[places[left] + 1 : places[right]], match.wanted
    new = (*new[:-1], new[-1] + words[match.end - 1][len(match.heard[-1]) :])
    after = words[left + 1 : match.start] + new + words[match.end : right]
    more = Levenshtein.distance(after, truth) - Levenshtein.distance(words[left + 1 : right], truth)
    if more < 0 and any(truth[at : at + len(new)] == new for at in range(len(truth))):
        return RIGHT
    return HARMFUL if more > 0 else IDLE


def fit(rows, kinds, units=UNITS, penalty=PENALTY) -> dict:
    """Nearly all matches are plainly wrong. A first fit finds those, which are then sampled."""
    easy = kinds != RIGHT
    for share, steps in (0.04, 40), (0.04, 300):
        kept = ~easy | (np.random.default_rng(steps).random(len(rows)) < share)
        costs = COSTS[kinds] / np.where(easy, share, 1).astype(np.float32)
        weights = _fit(rows[kept], kinds[kept] == RIGHT, costs[kept], units, penalty, steps)
        easy &= network(rows, weights) < -5.5
    return weights


def _fit(rows, labels, costs, units, penalty, steps) -> dict:
    """By L-BFGS, with every path from a piece of evidence to the output held to its sign."""
    signs = np.array([*EVIDENCE.values()])
    mean, scale = rows.mean(axis=0), rows.std(axis=0).clip(0.25)
    rows, size = ((rows - mean) / scale).astype(np.float32), len(signs)

    def unpacked(vector):
        hidden, linear, output, biases = np.split(vector, np.cumsum([size * units, size, units]))
        return hidden.reshape(size, units), linear, output, biases

    def loss(vector):
        hidden, linear, output, biases = unpacked(vector.astype(np.float32))
        layer = np.tanh(rows @ hidden + biases[1:])
        odds = rows @ linear + layer @ output + biases[0]
        slope = (expit(odds) - labels) * costs
        inner = np.outer(slope, output) * (1 - layer**2)
        parts = (rows.T @ inner).ravel(), rows.T @ slope, layer.T @ slope, [slope.sum()]
        decay = penalty * vector * (np.arange(len(vector)) < len(vector) - len(biases))
        total = ((np.logaddexp(0, odds) - odds * labels) * costs).sum(dtype=np.float64)
        return total + decay @ vector / 2, np.concatenate([*parts, inner.sum(axis=0)]) + decay

    held = np.concatenate([np.repeat(signs, units), signs, np.ones(units), np.zeros(units + 1)])
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in held]
    start = np.random.default_rng(0).normal(0, 0.1, len(held))
    start = np.where(held, abs(start) * held, start)
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": steps})
    hidden, linear, output, biases = unpacked(found.x)
    return {
        "hidden": hidden / scale[:, None],
        "hidden bias": biases[1:] - (mean / scale) @ hidden,
        "linear": linear / scale,
        "output": output,
        "bias": biases[0] - (mean / scale) @ linear,
    }


def cross_validated(rows, kinds, folds, **options):
    odds = np.zeros(len(rows))
    for fold in range(FOLDS):
        weights = fit(rows[folds != fold], kinds[folds != fold], **options)
        odds[folds == fold] = network(rows[folds == fold], weights)
    return odds - caution(rows)


def report(name, kinds, odds) -> None:
    counts = *np.bincount(kinds[odds > 0], minlength=3), (kinds[odds <= 0] == RIGHT).sum()
    print(f"{name:50}" + "".join(f"{count:8}" for count in counts))


def main() -> None:
    english, spoken = Language.of("en"), []
    for lexicon in English(english), EnglishSpelling(english), Chinese(Language.of("zh")):
        if {*sys.argv[1:]} - {"--write"} and lexicon.weights not in sys.argv:
            continue
        if isinstance(lexicon, Chinese):
            cases = [*chinese()]
        else:
            cases = spoken = spoken or [*books(), *calls()]
        each = [labelled(case, lexicon)[1:] for case in cases]
        rows, kinds, folds = map(np.concatenate, zip(*each, strict=True))
        odds = np.split(cross_validated(rows, kinds, folds), np.cumsum([len(e[0]) for e in each]))
        print(f"{lexicon.weights:50}   right    idle harmful  missed")
        for case, (_, own, _), its_odds in zip(cases, each, odds, strict=False):
            report(case.name, own, its_odds)
        if "--write" in sys.argv:
            write(lexicon.weights, fit(rows, kinds))


def write(name, weights) -> None:
    """With a line for each piece of evidence."""
    rounded = {key: np.round(values, 4).tolist() for key, values in weights.items()}
    text = json.dumps(json.loads(WEIGHTS.read_text()) | {name: rounded}, indent=1)
    WEIGHTS.write_text(re.sub(r"\n +(?=[-\d])|(?<=\d)\n +(?=])", "", text) + "\n")


if __name__ == "__main__":
    main()
