"""How often the paired test finds a gain that is not there, and its p-values beside sacrebleu's.

python -m benchmarks.significance [--trials N] [--systems FILE... --ref FILE]
"""

import argparse
import logging
from collections.abc import Sequence

import numpy as np

from repass.data.files import read_lines
from repass.metrics.bleu import Bleu
from repass.metrics.groups import Groups
from repass.metrics.significance import Bootstrap, holm, paired_bootstrap
from repass.metrics.wer import Wer
from repass.report.markup import text_table
from repass.report.scores import count_texts


def equal_systems(rng, groups, size, correlation, uneven=0.0, systems=2):
    """WER counts of systems that are equally good, though each suits some groups better."""
    sizes = np.ceil(size * rng.lognormal(0, uneven, groups)).astype(int)
    labels = np.repeat(np.arange(groups), sizes)
    words = rng.integers(5, 30, len(labels))
    rates = 0.2 * rng.lognormal(0, correlation, (systems, groups))[:, labels]
    counts = [np.column_stack([rng.poisson(rate * words), words]) for rate in rates]
    return counts, Groups("group", labels)


def false_positives(trials: int) -> list[list[str]]:
    rows = [["groups x segments", "correlated", "uneven", "by segment", "by group"]]
    cases = [(20, 1, 0, 0), (500, 1, 0, 0), (30, 10, 0, 0)]
    cases += [(groups, 10, 0.3, uneven) for groups in (8, 12, 40) for uneven in (0, 1)]
    for case in cases:
        rng, found = np.random.default_rng(0), np.zeros(2)
        for seed in range(trials):
            counts, groups = equal_systems(rng, *case)
            tests = [paired_bootstrap(Wer(), *counts, by, seed=seed) for by in (None, groups)]
            found += [test.p_value < 0.05 for test in tests]
        kinds = ["yes" if value else "no" for value in case[2:]]
        rows.append([f"{case[0]} x {case[1]}", *kinds, *(f"{n / trials:.1%}" for n in found)])
    return rows


def any_false_positive(trials: int, systems: int = 9) -> str:
    rng, found = np.random.default_rng(0), np.zeros(2)
    for seed in range(trials):
        counts, groups = equal_systems(rng, 100, 5, 0.3, systems=systems)
        bootstrap = Bootstrap(Wer(), counts, groups, samples=1600, seed=seed)
        p_values = [bootstrap.compare(0, other).p_value for other in range(1, systems)]
        found += [min(p_values) < 0.05, min(holm(p_values)) < 0.05]
    plain, corrected = found / trials
    return f"Any of {systems - 1} tests: {plain:.1%}; with Holm's correction {corrected:.1%}"


def beside_sacrebleu(files: Sequence[str], reference: str) -> list[list[str]]:
    from sacrebleu.metrics import BLEU
    from sacrebleu.significance import PairedTest

    logging.getLogger("sacrebleu").setLevel(logging.WARNING)
    systems, truth = [(file, read_lines(file)) for file in files], read_lines(reference)
    peers = [
        PairedTest(systems, {"BLEU": BLEU()}, [truth], kind, 10_000)()[1]["BLEU"]
        for kind in ("bs", "ar")
    ]
    counts = [count_texts(Bleu(), texts, [[line] for line in truth]) for _, texts in systems]
    bootstrap = Bootstrap(Bleu(), counts, samples=10_000)
    rows = [["system", "gain", "half interval", "sacrebleu's", "p", "--paired-bs", "--paired-ar"]]
    for at, file in enumerate(files[1:], 1):
        test, interval = bootstrap.compare(0, at), bootstrap.interval(at)
        figures = [test.gain, (interval.high - interval.low) / 2, peers[0][at].ci, test.p_value]
        figures += [peer[at].p_value for peer in peers]
        rows.append([file.rpartition("/")[2], *(f"{figure:.3f}" for figure in figures)])
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--systems", nargs="+", help="the first is the baseline")
    parser.add_argument("--ref")
    arguments = parser.parse_args()
    if arguments.systems:
        print("\n".join(text_table(beside_sacrebleu(arguments.systems, arguments.ref))))
    else:
        trials = arguments.trials
        print("\n".join(text_table(false_positives(trials), [any_false_positive(trials)])))
