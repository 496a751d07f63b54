"""The manual's examples are run as they are printed.

A block whose first line is a comment such as `# mine.py` is saved as that file. Any other block of
shell or Python is run, and a block of text holds lines that the shell before it must have printed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S)


def blocks_in(language, page):
    return [block for its, block in blocks(page) if its == language]


def shell(script, folder="."):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done


def follow(page):
    """Do as a page says. Gives its Python's names, and each shell block's outcome."""
    names, outcomes = {}, []
    for language, block in blocks(page):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", block):
            Path(file[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "sh":
            outcomes.append(shell(block))
        else:
            assert language == "text", f"{page} has a block that is neither saved nor run"
            printed = [line.split() for line in outcomes[-1].stdout.splitlines()]
            for line in block.splitlines():
                assert line.split() in printed, outcomes[-1].stdout
    return names, outcomes


def results(work):
    return json.loads(Path(work, "results.json").read_text())


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def trained_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shell("repass demo .", folder)
    return folder


@pytest.fixture
def demo(trained_demo, tmp_path):
    """With this, a page's `repass demo demo` finds its work in the cache."""
    shutil.copytree(trained_demo, tmp_path / "demo")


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


def test_the_plugin_page(demo):
    follow("plugins.md")
    assert results("walked")["sets"]["test"]["low"] > 0
    segments = [json.loads(line) for line in Path("two.jsonl").read_text().splitlines()]
    written = [
        f"{each['id']}: {' / '.join(hyp['text'] for hyp in each['hyps'])}" for each in segments
    ]
    assert written == Path("two.txt").read_text().splitlines()
    assert "swapped" in results("swapped")["passes"][0]["weights"]
    assert results("swapped")["sets"]["test"]["low"] > 0


def test_the_scorers_of_the_feature_page(demo):
    follow("features.md")
    weights = results("mine")["passes"][0]["weights"]
    assert list(weights) == ["score", "stutters", "terms"]
    assert weights["terms"] > 0


def test_the_bundle_page(demo):
    names, _ = follow("bundles.md")
    assert Path("chosen.txt").read_text() == Path("demo/output/test.txt").read_text()
    assert names["text"] == "the weather is fine"
    assert names["texts"] == ["we went home", "yes"]


def test_the_python_page():
    assert len(blocks_in("python", "python.md")[1].splitlines()) < 10
    follow("python.md")
    assert json.loads(Path("weights.json").read_text())["weights"]["ngram"] > 0


def test_the_pipeline_example(demo, repass, write):
    write("example.toml", *blocks_in("toml", "pipeline.md"))
    repass("run", "example.toml", "--var", "data=demo", "--work", "example")
    assert results("example")["sets"]["test"]["gain"] > 0


def test_the_format_examples(repass, write):
    segment, weights = blocks_in("json", "formats.md")
    chosen = repass("rerank", write("list", segment), "--weights", write("w", weights))
    assert chosen.out == "a cap\n"


def test_the_text_steps_example():
    (code,) = blocks_in("python", "text.md")
    assert code.count("assert ") == 2
    exec(code, {})
