import json
from pathlib import Path

import pytest

from tests.docs.pages import follow, results

pytestmark = pytest.mark.slow


def test_the_scorers_of_the_feature_page(demo):
    follow("features.md")
    weights = results("mine")["passes"][0]["weights"]
    assert list(weights) == ["score", "stutters", "terms"]
    assert weights["terms"] > 0


def test_the_metric_page():
    names, (scored,) = follow("metrics.md")
    assert "scores" in names
    assert json.loads(scored.stdout)["score"] == 2


def test_the_tuning_page(demo):
    follow("tuning.md")
    tuned = json.loads(Path("weights.json").read_text())
    assert list(tuned["weights"]) == ["score", "length"]
    assert tuned["dev_score"] <= tuned["start_score"]
    assert {"run_scores", "curves", "cross_validated"} <= set(tuned)


def test_the_text_page():
    names, outcomes = follow("text.md")
    assert "cut" in names
    assert len(outcomes) == 1


def test_the_neural_page():
    follow("neural.md")
    assert '"backward"' in Path("scored.jsonl").read_text()
