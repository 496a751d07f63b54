"""Scores of `repass combine` on WMT's translations, and how many human ones fail a check.

    python -m benchmarks.translations [--split tune|test] [checks] [glossaries] [defaults]

- `checks`: the share of references that fail, with the source and all systems as the evidence.
- `glossaries`: WMT25's terminology task, with no dev set. A term counts as found if the line
  contains it, case aside. One system is left out, because it evidently saw the terms.
- `defaults`: WMT24, with the tune split as the dev set and no other flag. It always scores test.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.harness import REPASS, data, run
from repass import evaluate
from repass.checks.failures import Segment
from repass.data.files import read_lines

WMT24 = {"wmt24-encs": "cs", "wmt24-enja": "ja", "wmt24-enzh": "zh"}
GLOSSARIES = {"wmt25-terms/ende": "de", "wmt25-terms/enru": "ru"}
LANGUAGES = {"wmt22-deen": "en", "wmt22-zhen": "en", "wmt23-ende-mqm": "de"} | WMT24 | GLOSSARIES


def file_in(folder: Path, stem: str) -> Path:
    """Some sets are compressed, and some are not."""
    (file,) = folder.glob(f"{stem}.*")
    return file


def systems_in(folder: Path) -> list[Path]:
    return sorted((folder / "systems").iterdir())


def checks(split: str) -> None:
    for name, language in LANGUAGES.items():
        folder = data(name) / split
        files = [file_in(folder, "source"), file_in(folder, "ref.A"), *systems_in(folder)]
        rows = zip(*map(read_lines, files), strict=True)
        failed = [Segment(source, peers, language).failures(text) for source, text, *peers in rows]
        print(
            f"{name}: {sum(map(bool, failed)) / len(failed):.1%} of {len(failed)} references fail"
        )


def glossaries(split: str) -> None:
    for name in GLOSSARIES:
        folder = data(name) / split
        systems = [file for file in systems_in(folder) if not file.name.startswith("BIT.")]
        source, terms = file_in(folder, "source"), file_in(folder, "terms")
        with tempfile.TemporaryDirectory() as work:
            flags = "--source", source, "--terms", terms, "--work", work
            run(*REPASS, "combine", "--test", *systems, *flags)
            lines = read_lines(Path(work, "output/test.txt"))
        found = [
            term.lower() in line.lower()
            for line, own in zip(lines, read_lines(terms), strict=True)
            for term in json.loads(own).values()
        ]
        chrf = evaluate(lines, read_lines(file_in(folder, "ref.A")), "chrf").score
        print(f"{name}: {sum(found) / len(found):.1%} of the terms found, chrF {chrf:.2f}")


def defaults(_: str) -> None:
    for name in WMT24:
        dev, test = data(name) / "tune", data(name) / "test"
        with tempfile.TemporaryDirectory() as work:
            run(
                *(*REPASS, "combine", "--work", work),
                *("--dev", *systems_in(dev), "--dev-ref", file_in(dev, "ref.A")),
                *("--test", *systems_in(test), "--ref", file_in(test, "ref.A")),
            )
            own = json.loads(Path(work, "results.json").read_text())["sets"]["test"]
        gain = f"{own['gain']:+.2f} ({own['low']:+.2f} to {own['high']:+.2f})"
        print(f"{name}: BLEU {own['final']:.2f}, {gain} on the best system of dev")


def main() -> None:
    parts = {part.__name__: part for part in (checks, glossaries, defaults)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(parts)}")
    parser.add_argument("--split", choices=["tune", "test"], default="tune")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.split)


if __name__ == "__main__":
    main()
