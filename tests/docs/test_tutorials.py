import json
import re
import shutil
from pathlib import Path

import pytest
from jiwer import wer

from repass.data.ranking import best_texts
from repass.data.reading import read_listing
from repass.demo.changes import describe_changes
from tests.docs.pages import DOCS, blocks_in, follow, results

pytestmark = pytest.mark.slow


def test_the_demo_gains_more_than_noise(trained_demo):
    assert results(trained_demo)["sets"]["test"]["low"] > 0


def test_the_demo_is_small_and_its_text_is_apart_from_its_references():
    folder = DOCS.parent / "repass/demo"
    assert sum(file.stat().st_size for file in folder.glob("*.*")) < 2_000_000
    lines = [
        line
        for name in ("dev", "test")
        for line in (folder / f"{name}.jsonl").read_text().splitlines()
    ]
    references = {json.loads(line)["ref"] for line in lines}
    assert len(references) >= 600
    assert not references & set((folder / "lm-text.txt").read_text().splitlines())


def test_the_demo_counts_the_lines_that_changed_as_the_report_does(trained_demo):
    figures = results(trained_demo)["analysis"]["sets"]["test"]
    shown = describe_changes(trained_demo)
    counts = [figures[key] for key in ("changed", "segments", "better", "worse")]
    assert [int(number) for number in re.findall(r"\d+", shown)[:4]] == counts
    worse = re.findall(
        r"before +(.*)\n +after +(.*)\n +said +(.*)", shown.partition("more errors")[2]
    )
    assert worse and all(wer(said, after) > wer(said, before) for before, after, said in worse)


def readme_examples():
    """Each command that is followed by rows of text, of which the last is labelled `repass`."""
    text = (DOCS.parent / "README.md").read_text(encoding="utf-8")
    found = re.findall(r"^    (repass .*)\n\n((?:    .*\n)*?    repass  .*)", text, re.M)
    return {line: dict(row.split(None, 1) for row in rows.splitlines()) for line, rows in found}


def commands(page):
    return [line for block in blocks_in("sh", page) for line in block.splitlines()]


def follow_and_compare_with_the_readme(page):
    """A row `before` is of the command's first file, and any other is of the file of its name."""
    _, outcomes = follow(page)
    examples = [each for each in readme_examples().items() if each[0] in commands(page)]
    assert examples
    for command, rows in examples:
        inputs = [Path(word) for word in command.split()[2:] if word not in ("out", "bundle")]
        if "--work" in command:
            output = Path("out/output/test.txt").read_text(encoding="utf-8")
        else:
            output = outcomes[-1].stdout
        after = rows.pop("repass")
        (line,) = (at for at, text in enumerate(output.splitlines()) if after in text)
        for label, text in rows.items():
            file = next(each for each in inputs if label in ("before", each.stem))
            assert text in best_texts(read_listing(file).nbest)[line]


def test_every_example_of_the_readme_is_from_a_tutorial():
    shown = [line for page in DOCS.glob("tutorial-*.md") for line in commands(page.name)]
    assert len(readme_examples()) >= 4
    assert [command for command in readme_examples() if command not in shown] == []


def test_the_speech_tutorial(trained_demo):
    shutil.copytree(trained_demo, ".", dirs_exist_ok=True)  # so `repass demo .` finds its cache
    follow_and_compare_with_the_readme("tutorial-speech.md")
    assert Path("out/pipeline.toml").is_file() and Path("out/report.html").is_file()


def test_the_translation_tutorial():
    follow("tutorial-translation.md")
    assert "look books" in Path("dev.nbest").read_text()
    assert json.loads(Path("out/weights/1.json").read_text())["weights"]["bare_look"] < 0


def test_the_recordings_tutorial():
    follow_and_compare_with_the_readme("tutorial-recordings.md")
    assert "[Anna]: We sold the plant in Ohio." in Path("out/output/test/call.srt").read_text()


def test_the_combination_tutorial():
    follow_and_compare_with_the_readme("tutorial-combination.md")


def test_the_names_tutorial():
    pytest.importorskip("pocketsphinx")
    follow_and_compare_with_the_readme("tutorial-names.md")
    assert "Welcome to the Zentrova call." in Path("out/output/test/talk.srt").read_text()
