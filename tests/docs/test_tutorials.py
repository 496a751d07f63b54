import json
from pathlib import Path

import pytest

from tests.docs.pages import DOCS, follow, results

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


def test_the_speech_tutorial(demo):
    _, (_, _, two_passes, _) = follow("tutorial-speech.md")
    assert results("out")["sets"]["test"]["low"] > 0
    assert Path("out/pipeline.toml").is_file() and Path("out/report.html").is_file()
    assert "Training" not in two_passes.stderr
    assert results("demo")["passes"][1]["weights"]["lstm"] > 0


def test_the_translation_tutorial():
    follow("tutorial-translation.md")
    assert sum(len(file.read_text().splitlines()) for file in Path().glob("*.tok.en")) == 140
    assert "look books" in Path("dev.nbest").read_text()
    assert json.loads(Path("out/weights/1.json").read_text())["weights"]["bare_look"] < 0
    assert Path("work/output/test.txt").read_text() == Path("test.en").read_text()


def test_the_recordings_tutorial():
    follow("tutorial-recordings.md")


def test_the_combination_tutorial():
    follow("tutorial-combination.md")
    assert Path("three/output/test.txt").read_text() not in [
        Path(f"{system}.txt").read_text() for system in "abc"
    ]
    untuned = results("untuned")["sets"]["test"]
    assert round(untuned["first_pass"], 2) == 14.26 and untuned["low"] > 0
    assert Path("combined.txt").read_text() == Path("tuned/output/test.txt").read_text()


def test_the_names_tutorial():
    pytest.importorskip("pocketsphinx")
    _, (*_, scored) = follow("tutorial-names.md")
    assert Path("out/output/test.txt").read_text() == Path("ref.txt").read_text()
    assert "B-WER" in scored.stdout
