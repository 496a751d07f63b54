import json
from pathlib import Path

import pytest

from tests.docs.pages import blocks_in, follow, results

pytestmark = pytest.mark.slow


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


def test_the_bundle_page(demo):
    names, _ = follow("bundles.md")
    assert Path("chosen.txt").read_text() == Path("demo/output/test.txt").read_text()
    assert names["text"] == "the weather is fine"
    assert names["texts"] == ["we went home", "yes"]


def test_the_python_page():
    assert len(blocks_in("python", "python.md")[1].splitlines()) < 10
    follow("python.md")
    assert json.loads(Path("weights.json").read_text())["weights"]["ngram"] > 0


def test_the_pipeline_page(demo):
    follow("pipeline.md")
    assert results("out")["sets"]["test"]["gain"] > 0
