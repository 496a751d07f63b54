"""Accuracy of the steps after decoding: numbers, the recaser and the dictionary.

python -m benchmarks.postprocessing [tune|test]
"""

import argparse
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import regex

from benchmarks.harness import data
from repass.data.files import read_lines
from repass.data.language import HAN, has_han
from repass.data.nbest import NBest
from repass.metrics.bleu import Bleu
from repass.metrics.significance import paired_bootstrap
from repass.models.ngram.train import train_ngram
from repass.models.recasing.train import train_recaser
from repass.text.base import Step
from repass.text.dictionary.step import Dictionary
from repass.text.numbers.step import Numbers
from repass.text.recase import Recase


def timed(step: Step, lines: Sequence[str]) -> tuple[list[str], str]:
    """The output and the speed, once another line has loaded what the step loads late."""
    step(["we 不想 see 三个 王小明 in 路上 ."])
    started = time.process_time()
    output = step(lines)
    return output, f"{len(lines) / max(time.process_time() - started, 1e-6):,.0f} lines a CPU s"


def numbers() -> None:
    rows = [line.split("\t") for line in read_lines(data("zh-numbers") / "numbers.tsv")[1:]]
    outputs = Numbers()([row[0] for row in rows])
    pairs = zip(rows, outputs, strict=True)
    wrong = [f"{row[0]} gave {text}" for row, text in pairs if text not in row[1].split(" | ")]
    print(f"zh-numbers: {len(rows) - len(wrong)} of {len(rows)} right", *wrong, sep="; ")


def first_letter_and_i(line: str) -> str:
    return re.sub(r"\bi\b", "I", re.sub("[a-z]", lambda found: found[0].upper(), line, count=1))


def recasing(split: str, work: Path) -> None:
    folder = data("zhen-smt")
    train_recaser(folder / "train/train.raw.en.gz", output=work / "recaser")
    references = read_lines(folder / split / f"{split}.raw.en.gz")
    lower = [line.lower() for line in references]
    words = " ".join(references).split()

    def wrong(lines: Sequence[str]) -> int:
        return sum(a != b for a, b in zip(" ".join(lines).split(), words, strict=True))

    recased, speed = timed(Recase(work / "recaser"), lower)
    baseline = wrong([first_letter_and_i(line) for line in lower])
    print(f"Recasing {split}: {wrong(recased)} of {len(words):,} words wrong, {speed}")
    print(f"  first letter and I only: {baseline} wrong")


def first_choices(path: Path) -> list[str]:
    best: dict[str, str] = {}
    for line in read_lines(path):
        segment, text, _ = line.split("|||", 2)
        best.setdefault(segment, text.strip())
    return list(best.values())


def untranslated(split: str, work: Path) -> None:
    folder = data("zhen-smt")
    train_ngram(folder / "train/train.en.gz", output=work / "lm")
    lines = first_choices(folder / split / f"{split}.pb.nbest.xz")
    references = [[line] for line in read_lines(folder / split / f"{split}.en.gz")]
    bleu = Bleu(tokenize="none")
    before = bleu.counts(NBest.from_lists([[line] for line in lines]), references)

    def report(name: str, output: Sequence[str], speed: str = "") -> None:
        counts = bleu.counts(NBest.from_lists([[line] for line in output]), references)
        chinese = sum(has_han(line) for line in output) / len(output)
        test = paired_bootstrap(bleu, before, counts)
        gain = f"{test.gain:+.2f} [{test.low:+.2f}, {test.high:+.2f}]"
        score = float(bleu.score(counts.sum(axis=0)))
        print(f"  {name:24}{chinese:7.1%}{score:8.2f}  {gain}  {speed}")

    print(f"pb 1-best of {split}: lines with Chinese, BLEU, and its gain with a 95% interval")
    report("as decoded", lines)
    numbered, speed = timed(Numbers(style="prose"), lines)
    report("numbers", numbered, speed)
    report("then dictionary", *timed(Dictionary(), numbered))
    report("or with LM", *timed(Dictionary(lm=work / "lm"), numbered))
    report("or brief", *timed(Dictionary(brief=True), numbered))
    report("or brief, with LM", *timed(Dictionary(lm=work / "lm", brief=True), numbered))
    deleted = [" ".join(regex.sub(f"[{HAN}]", "", line).split()) for line in lines]
    report("Chinese deleted instead", deleted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", nargs="?", choices=["tune", "test"], default="tune")
    split = parser.parse_args().split
    numbers()
    with tempfile.TemporaryDirectory() as work:
        recasing(split, Path(work))
        untranslated(split, Path(work))


if __name__ == "__main__":
    main()
