"""The sequence tasks of Huang et al. (2018): tell true sentences from imposters by one score.

    python -m benchmarks.sequence_tasks [PAL] [SORT] [DATE]

A tenth of the distinct sentences is the test set, and another tenth sets the threshold; neither
is trained on. An imposter that happens to be valid is drawn again. The networks are smaller than
the paper's: BiLSTMs of 48 to 64 units, with the n-gram reference and ν = 2.
"""

import argparse
import logging
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from repass.data.arrays import Floats
from repass.data.files import write_lines
from repass.models.ngram.estimate import estimate_ngram
from repass.models.ngram.model import NgramModel
from repass.models.whole_sentence.model import WholeSentenceModel
from repass.models.whole_sentence.train import train_whole_sentence

ONES = "one two three four five six seven eight nine".split()  # noqa: SIM905
TEENS = (  # noqa: SIM905
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
ORDINALS = (  # noqa: SIM905
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
    " fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
DAYS = [*ORDINALS, *(f"twenty {day}" for day in ORDINALS[:9]), "thirtieth", "thirty first"]
MONTHS = (  # noqa: SIM905
    "january february march april may june july august september october november december"
).split()
DATE_PATTERNS = ("{m} {d} {y}", "{m} the {d} {y}", "{d} of {m} {y}", "the {d} of {m} {y}")


@dataclass(frozen=True)
class Task:
    draw: Callable[[random.Random], str]
    is_valid: Callable[[str], bool]
    sentences: int
    options: dict[str, Any]  # for the trainer, over the paper's preset


def palindrome(rng: random.Random, length: int = 10) -> str:
    half = rng.choices(["zero", *ONES], k=length // 2)
    return " ".join(half + half[::-1])


def is_palindrome(text: str) -> bool:
    return text.split() == text.split()[::-1]


def sorted_words(rng: random.Random) -> str:
    return " ".join(sorted(rng.sample([*ONES, *TEENS[:6]], 10)))


def is_sorted(text: str) -> bool:
    return all(one < other for one, other in pairwise(text.split()))


def _spell_year(year: int) -> list[str]:
    tens, ones = divmod(year % 100, 10)
    century = "nineteen" if year < 2000 else "twenty"
    if not tens and not ones:
        return ["nineteen hundred" if year < 2000 else "two thousand"]
    if tens == 1:
        number = TEENS[ones]
    else:
        number = " ".join(([TENS[tens - 2]] if tens else []) + ([ONES[ones - 1]] if ones else []))
    spellings = [f"{century} {number}" if tens else f"{century} oh {number}"]
    if year > 2000:
        spellings += [f"two thousand {number}", f"two thousand and {number}"]
    return spellings


@cache
def _dates() -> list[str]:
    """Every way to say every day from 1900 to 2029."""
    days = map(date.fromordinal, range(date(1900, 1, 1).toordinal(), date(2030, 1, 1).toordinal()))
    return [
        pattern.format(m=MONTHS[day.month - 1], d=DAYS[day.day - 1], y=year)
        for day in days
        for year in _spell_year(day.year)
        for pattern in DATE_PATTERNS
    ]


@cache
def _date_set() -> frozenset[str]:
    return frozenset(_dates())


def spoken_date(rng: random.Random) -> str:
    return rng.choice(_dates())


def is_date(text: str) -> bool:
    return text in _date_set()


SMALL = {"embedding": 16, "hidden": 48, "samples": 2, "batch": 2048, "rate": 0.01}
SMALL_WITH_NGRAM = SMALL | {"reference": "ngram"}
TASKS = {
    "PAL": Task(palindrome, is_palindrome, 100_000, SMALL_WITH_NGRAM | {"hidden": 64, "epochs": 2}),
    "SORT": Task(sorted_words, is_sorted, 20_000, SMALL_WITH_NGRAM | {"epochs": 2}),
    "DATE": Task(spoken_date, is_date, 60_000, SMALL_WITH_NGRAM | {"epochs": 2}),
}


def split(task: Task, rng: random.Random) -> tuple[list[str], list[str], list[str]]:
    """Training, threshold and test sentences, with no sentence in two of them."""
    sentences = [task.draw(rng) for _ in range(task.sentences)]
    part = {text: rng.choices(range(3), [8, 1, 1])[0] for text in dict.fromkeys(sentences)}
    training, dev, test = ([text for text in sentences if part[text] == n] for n in range(3))
    return training, dev, test


def imposters(
    texts: Sequence[str], edit: str, words: Sequence[str], task: Task, rng: random.Random
) -> list[str]:
    """Each text made invalid by one edit (SUB, INS or DEL), with any word at any place."""
    made = []
    for text in texts:
        true, changed = text.split(), text
        while task.is_valid(changed):
            at = rng.randrange(len(true) + (edit == "INS"))
            new = [] if edit == "DEL" else [rng.choice(words)]
            changed = " ".join(true[:at] + new + true[at + (edit != "INS") :])
        made.append(changed)
    return made


def invalid_samples(ngram: NgramModel, count: int, task: Task, seed: int) -> list[str]:
    """The invalid ones among `count` sentences that the n-gram model generates."""
    ids, offsets, _, _ = ngram.sample_sentences(count, 30, seed)
    texts = (" ".join(ngram.words[i] for i in ids[a:b]) for a, b in pairwise(offsets))
    return [text for text in texts if not task.is_valid(text)]


def best_threshold(true: Floats, false: Floats) -> float:
    """The one with the least sum of the two error rates."""
    values = np.unique(np.concatenate([true, false]))
    cuts = (values[:-1] + values[1:]) / 2
    missed = np.searchsorted(np.sort(true), cuts) / len(true)
    accepted = 1 - np.searchsorted(np.sort(false), cuts) / len(false)
    return float(cuts[np.argmin(missed + accepted)])


def error_rates(
    model: NgramModel | WholeSentenceModel, dev: dict[str, list[str]], test: dict[str, list[str]]
) -> dict[str, float]:
    """The percentage of each kind of test sentence on the wrong side of dev's threshold."""
    false = [text for kind, texts in dev.items() if kind != "REF" for text in texts]
    threshold = best_threshold(model.score(dev["REF"]).log_probs, model.score(false).log_probs)
    return {
        kind: 100 * float(np.mean((model.score(texts).log_probs > threshold) != (kind == "REF")))
        for kind, texts in test.items()
    }


class Experiment:
    """A task's data, with a 4-gram and a whole-sentence model trained on it."""

    def __init__(self, task: Task, folder: Path) -> None:
        self.task, self.rng = task, random.Random(1)
        training, self.dev, self.test = split(task, self.rng)
        self.words = sorted({word for text in training for word in text.split()})
        write_lines(folder / "text", training)
        output = folder / "model"
        train_whole_sentence(folder / "text", output=output, preset="sequences", **task.options)
        self.ngram, self.model = estimate_ngram(training, 4), WholeSentenceModel(output)

    def errors(self, *kinds: str) -> list[dict[str, float]]:
        """Error rates of the 4-gram and of the sentence model, against these kinds of imposter."""
        dev, test = (
            {"REF": texts} | {kind: self._imposters(texts, kind) for kind in kinds}
            for texts in (self.dev, self.test)
        )
        return [error_rates(model, dev, test) for model in (self.ngram, self.model)]

    def accuracies(self) -> list[float]:
        return [100 - (errors["REF"] + errors["SUB"]) / 2 for errors in self.errors("SUB")]

    def _imposters(self, texts: list[str], kind: str) -> list[str]:
        if kind == "RAND":
            return invalid_samples(self.ngram, len(texts), self.task, self.rng.randrange(2**32))
        return imposters(texts, kind, self.words, self.task, self.rng)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the whole-sentence paper's sequence tasks.")
    parser.add_argument("tasks", nargs="*", metavar="TASK", help="PAL, SORT or DATE; all if none")
    names = parser.parse_args().tasks or list(TASKS)
    if unknown := set(names).difference(TASKS):
        parser.error(f"no such task: {', '.join(sorted(unknown))}")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for name in names:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            experiment = Experiment(TASKS[name], Path(folder))
            ngram, sentence = experiment.accuracies()
            print(
                f"{name}: accuracy {sentence:.2f}% (4-gram {ngram:.2f}%) on"
                f" {len(experiment.test):,} true sentences and as many imposters;"
                f" {time.process_time() - start:.0f} CPU s"
            )
            if name == "DATE":
                left, right = experiment.errors("SUB", "INS", "DEL", "RAND")
                print("\n| Error rate (%) | 4-gram | Sentence model |\n|---|---|---|")
                for kind in left:
                    print(f"| {kind} | {left[kind]:.2f} | {right[kind]:.2f} |")


if __name__ == "__main__":
    main()
