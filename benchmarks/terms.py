"""Term lists: the scores of `correct --terms` and `combine --terms`, and the speed of a long list.

    python -m benchmarks.terms [--split tune|test] [books] [calls] [vote]

The calls are scored after Whisper's normaliser, against `ref-conec`, with the participants' full
names as terms. The tune split has no published lists of rare words, so they are drawn here.
"""

import argparse
import gzip
import json
import lzma
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import wordfreq

from benchmarks.harness import REPASS, Peers, Row, Target, compare, data, run
from repass import read

ENGINES = ["speechmatics", "rev-kaldi", "amazon", "microsoft", "google", "rev-espnet"]


def common_words() -> set[str]:
    return set(data("asr-librispeech-bias/common_words_5k.txt").read_text().split())


def rare_words() -> list[str]:
    """Of books, and of a frequency list's tail."""
    books = gzip.decompress(data("asr-librispeech/lm-train.txt.gz").read_bytes()).decode().split()
    tail = list(wordfreq.get_frequency_dict("en"))[30_000::12]
    return sorted({w for w in books + tail if re.fullmatch("[a-z']{3,}", w)} - common_words())


def biasing_lists(split: str) -> list[list[str]]:
    """As in Le et al. (2021): an utterance's rare words, and 100 others."""
    nbest, references = read(data(f"asr-librispeech/{split}.other.jsonl.gz"))
    if split == "tune":
        rng, pool, common = random.Random(1), rare_words(), common_words()
        return [sorted(set(own[0].split()) - common) + rng.sample(pool, 100) for own in references]
    table = lzma.decompress(data("asr-librispeech-bias/test.other.biasing_100.tsv.xz").read_bytes())
    rows = [line.split("\t") for line in table.decode().splitlines()]
    lists = {row[0]: json.loads(row[3]) for row in rows}
    return [lists[name] for name in nbest.ids]


def participants(split: str) -> dict[str, list[str]]:
    files = sorted(data(f"asr-earnings21-calls/{split}/context").glob("*.names.txt"))
    lines = {file.name.partition(".")[0]: file.read_text().splitlines() for file in files}
    return {call: [line.partition(" - ")[0] for line in own] for call, own in lines.items()}


def unrelated(count: int) -> list[str]:
    """Rare words, of which a third follow a first name."""
    rng = random.Random(2)
    firsts = [name.split()[0] for own in participants("tune").values() for name in own]
    words = [word.title() for word in rng.sample(rare_words(), count)]
    return [
        f"{rng.choice(firsts)} {word}" if at % 3 == 0 else word for at, word in enumerate(words)
    ]


def _output(folder: Path, name: str, *command: object) -> str:
    done = run(*REPASS, *command, "--work", folder / name)
    listed = folder / name / "output/test.changes.tsv"
    changes = len(listed.read_text().splitlines()) - 1 if listed.exists() else 0
    print(f"{name}: {changes} changes, {done.cpu:.1f} CPU seconds")
    return f"{name}={folder / name}/output/test.jsonl"


def books(split: str, folder: Path) -> None:
    given, lists = data(f"asr-librispeech/{split}.other.jsonl.gz"), biasing_lists(split)
    terms = {"books-own": lists, "books-other": lists[999:] + lists[:999]}
    outputs = [f"input={given}"]
    for name, own in terms.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in own))
        outputs.append(_output(folder, name, "correct", given, "--terms", folder / f"{name}.jsonl"))
    scoring = "--metric", "wer", "--terms", folder / "books-own.jsonl"
    print(run(*REPASS, "eval", *outputs, "--ref", given, *scoring).out)


def _lists_of_calls(split: str, folder: Path, name: str, shift: int = 0) -> Path:
    names = participants(split)
    lists = [*names.values()]
    (folder / name).mkdir(exist_ok=True)
    for call, own in zip(names, lists[shift:] + lists[:shift], strict=True):
        (folder / name / f"{call}.txt").write_text("\n".join(own))
    return folder / name


def _score_calls(split: str, folder: Path, outputs: list[str]) -> None:
    scoring = "--metric", "wer,normalize=whisper", "--terms", _lists_of_calls(split, folder, "own")
    references = data(f"asr-earnings21-calls/{split}/ref-conec")
    print(run(*REPASS, "eval", *outputs, "--ref", references, *scoring).out)


def calls(split: str, folder: Path) -> None:
    given = data(f"asr-earnings21-calls/{split}/speechmatics")
    outputs = [f"input={given}"]
    for shift, name in enumerate(["own", "other"]):
        terms = _lists_of_calls(split, folder, name, shift)
        outputs.append(_output(folder, f"calls-{name}", "correct", given, "--terms", terms))
    _score_calls(split, folder, outputs)


def vote(split: str, folder: Path) -> None:
    given = ["combine", "--test", *(data(f"asr-earnings21-calls/{split}/{e}") for e in ENGINES)]
    plain = _output(folder, "vote", *given)
    terms = "--terms", _lists_of_calls(split, folder, "own")
    _score_calls(split, folder, [plain, _output(folder, "vote-own", *given, *terms)])


def rows(peers: Peers) -> Iterator[Row]:
    """An hour of speech is taken to be 10,000 words."""
    nbest, _ = read(data("asr-earnings21-calls/tune/speechmatics"))
    with tempfile.TemporaryDirectory() as name:
        text, terms, runs = Path(name, "hour.txt"), Path(name, "terms.txt"), iter(range(99))
        text.write_text(" ".join(" ".join(nbest.texts).split()[:10_000]))
        terms.write_text("\n".join(unrelated(10_000)))
        command = *REPASS, "correct", text, "--terms", terms, "--work"
        yield compare(
            "`correct` with 10,000 terms, on an hour of speech",
            lambda: run(*command, Path(name, str(next(runs)))),
            target=Target(seconds=10),
            repeats=peers.repeats,
        )


def main() -> None:
    parts = {"books": books, "calls": calls, "vote": vote}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(parts)}")
    parser.add_argument("--split", choices=["tune", "test"], default="test")
    parser.add_argument("--work", type=Path, help="keep the outputs here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (folder := options.work or Path(name)).mkdir(exist_ok=True)
        for part in options.parts or parts:
            parts[part](options.split, folder.resolve())


if __name__ == "__main__":
    main()
