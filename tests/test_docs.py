"""The manual's examples are run as they are printed."""

import json
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def test_the_scorer_tutorial_and_the_pipeline_example(repass, write):
    (code,), (script,) = blocks("docs/features.md", "python"), blocks("docs/features.md", "sh")
    write("scorers.py", code)
    for command in script.replace("\\\n", "").splitlines():
        repass(*shlex.split(command)[1:])

    demo = json.loads(Path("demo/results.json").read_text())["sets"]["test"]
    assert demo["low"] > 0, "the demo's gain must be beyond its noise"
    own = json.loads(Path("mine/results.json").read_text())
    assert list(own["passes"][0]["weights"]) == ["score", "stutters", "terms"]
    assert own["passes"][0]["weights"]["terms"] > 0

    write("example.toml", *blocks("docs/pipeline.md", "toml"))
    repass("run", "example.toml", "--var", "data=demo", "--work", "example")
    assert json.loads(Path("example/results.json").read_text())["sets"]["test"]["gain"] > 0
    check_the_bundle_examples(repass)  # here, as the demo has been trained


def test_the_format_examples(repass, write):
    segment, weights = blocks("docs/formats.md", "json")
    assert (
        repass("rerank", write("list", segment), "--weights", write("w", weights)).out == "a cap\n"
    )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_demo_is_small_and_its_text_is_apart_from_its_references():
    folder = ROOT / "repass/demo"
    assert sum(file.stat().st_size for file in folder.glob("*.*")) < 2_000_000
    lines = [
        line
        for name in ("dev", "test")
        for line in (folder / f"{name}.jsonl").read_text().splitlines()
    ]
    references = {json.loads(line)["ref"] for line in lines}
    assert len(references) >= 600
    assert not references & set((folder / "lm-text.txt").read_text().splitlines())


def test_the_text_steps_example():
    (code,) = blocks("docs/text.md", "python")
    assert code.count("assert ") == 2
    exec(code, {})


def test_the_python_page(repass):
    code = blocks("docs/python.md", "python")
    assert len(code[1].splitlines()) < 10
    exec("\n".join(code), {})
    assert json.loads(Path("weights.json").read_text())["weights"]["ngram"] > 0


def check_the_bundle_examples(repass):
    (script,), (code,) = blocks("docs/bundles.md", "sh"), blocks("docs/bundles.md", "python")
    for command in script.splitlines():
        repass(*shlex.split(command)[1:])
    assert Path("chosen.txt").read_text() == Path("demo/output/test.txt").read_text()
    exec(code, names := {})
    assert (names["text"], names["texts"]) == ("the weather is fine", ["we went home", "yes"])
