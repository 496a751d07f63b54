"""The recipes take minutes to run, but a misspelt key or a stale option shows in their plan."""

from pathlib import Path

import pytest

from repass.data.files import matching
from repass.pipeline.loading import Pipeline
from repass.pipeline.plan import plan_metrics, plan_passes
from repass.pipeline.sets import find_sets

RECIPES = Path(__file__).parents[1] / "recipes"


@pytest.mark.parametrize(
    ("recipe", "folder"),
    [
        ("dstc2", "asr-dstc2"),
        ("dstc2-combined", "asr-dstc2"),
        ("networks", "lattices/dstc2"),
        ("librispeech", "asr-librispeech"),
        ("earnings21", "asr-earnings21"),
        ("calls", "asr-earnings21-calls"),
        ("crowdspeech", "asr-crowdspeech"),
        ("atis", "asr-hyporadise"),
        ("wmt", "wmt22-zhen"),
        ("wmt", "wmt22-deen"),
        ("judged", "wmt23-ende-mqm"),
        ("zhen-rescore", "zhen-smt"),
        ("zhen", "zhen-smt"),
    ],
)
def test_a_recipe_finds_its_files_and_tunes_on_dev_alone(data, recipe, folder):
    lists = {"lists": str(data / "asr-dstc2")} if recipe == "networks" else {}
    pipeline = Pipeline(RECIPES / f"{recipe}.toml", {"data": str(data / folder), **lists})
    passes = plan_passes(pipeline)
    assert plan_metrics(pipeline, passes)
    assert {step.tune.on for step in passes if step.tune} in ({"dev"}, {"tune"}, set())
    assert all(step.weights is None for step in passes)
    for table in pipeline.file.sets.values():
        for pattern in filter(None, [table.nbest, table.context, *table.systems, *table.ref]):
            assert any(file.exists() for file in matching(pipeline.locate(pattern.lstrip("!"))))


def test_what_a_recipe_leaves_out_is_relative_to_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("tune/a", "tune/b", "tune/ref", "tune/context", "test/a", "test/b"):
        Path("data", folder).mkdir(parents=True)
    pipeline = Pipeline(RECIPES / "calls.toml", {"data": "data"})
    sets = find_sets(pipeline, plan_passes(pipeline))
    assert [list(own.files) for own in sets.values()] == [["a", "b"], ["a", "b"]]
