"""What each release stored opens in this version, and means the same."""

import json
import shutil
from pathlib import Path

import pytest

import repass as api
from repass.models.modelfile import VERSION
from repass.plugins.builtin import BUILT_IN
from tests.release.store import CORRECTORS, STORED, ask_echo, features_in

RELEASES = sorted(STORED.iterdir(), key=lambda folder: [*map(int, folder.name.split("."))])


def since(version):
    """For a format that the releases before this one did not have."""
    later = RELEASES[RELEASES.index(STORED / version) :]
    return pytest.mark.parametrize("stored", later, indirect=True, ids=lambda folder: folder.name)


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def text(name):
    return Path(name).read_text(encoding="utf-8")


def test_a_list_and_its_weights(repass):
    assert repass("rerank", "scored.jsonl", "--weights", "weights.json").out == text("reranked.txt")
    assert repass("rerank", "scored.jsonl").out != text("reranked.txt")


def test_every_model_gives_its_scores(repass):
    features = [f"{kind}:{file}" for kind, file in features_in(Path("bundle")).items()]
    now, then = api.score(api.read("test.jsonl")[0], features), api.read("scored.jsonl")[0]
    assert now.features.keys() >= then.features.keys()
    for name, column in then.features.items():
        assert now.features[name] == pytest.approx(column, abs=1e-3), name
    assert api.rerank(now, "weights.json") == text("reranked.txt").splitlines()


def test_a_bundle(repass):
    assert repass("apply", "bundle", "test.jsonl").out == text("applied.txt")


@pytest.mark.parametrize("method", ["network", "memt"])
def test_a_work_folder_is_exported(repass, method):
    repass("export", method, "-o", "exported")
    applied = repass("apply", "exported", *(f"{name}=test.{name}.txt" for name in "abc")).out
    assert applied == text(f"{method}/output/test.txt")


@pytest.mark.parametrize("method", ["network", "memt"])
def test_a_combinations_weights(repass, write, method):
    pipeline = text(f"{method}.toml").replace("tune = {", f'weights = "{method}/weights/1.json" #')
    repass("run", write("again.toml", pipeline), "--work", "again")
    assert text("again/output/test.txt") == text(f"{method}/output/test.txt")


def test_a_pipeline_runs_again_in_its_work_folder_and_its_results_keep_their_keys(repass):
    then = json.loads(text("network/results.json"))
    repass("run", "network.toml", "--work", "network")
    now = json.loads(text("network/results.json"))
    for keys in (
        dict,
        lambda r: r["sets"]["dev"],
        lambda r: r["passes"][0],
        lambda r: r["analysis"],
    ):
        assert keys(now).keys() >= keys(then).keys()


def test_a_pipeline_of_every_model_is_understood(repass):
    from repass.pipeline.loading import Pipeline
    from repass.pipeline.plan import plan_passes

    passes = plan_passes(Pipeline(Path("rescoring.toml"), {}))
    assert passes[0].on_source and all(feature.trainer for feature in passes[1].features)


def test_a_map_of_split_sentences(repass):
    merged = repass("text", "merge", "--map", "split.map", stdin=Path("split.txt").read_bytes())
    assert merged.out == "你好。 再见！\n好\n"


@since("0.2.0")
@pytest.mark.parametrize("name", CORRECTORS)
def test_a_learnt_correctors_bundle(repass, name):
    assert repass("apply", name, "heard.txt").out == text(f"{name}.txt") != text("heard.txt")


@since("0.2.0")
def test_a_list_with_times_and_speakers(repass):
    for name in ("timed.ctm", "talk.vtt"):
        repass("convert", "timed.jsonl", "-o", f"again/{name}")
        assert text(f"again/{name}") == text(name)


@since("0.2.0")
def test_a_servers_answers_are_not_asked_for_again():
    assert ask_echo() == json.loads(text("echo.json"))


def test_the_last_release_has_every_kind_of_model_in_its_present_version():
    from safetensors import safe_open

    found = set()
    for file in RELEASES[-1].glob("*/models/*"):
        with safe_open(file, "numpy") as model:
            header = json.loads(model.metadata()["repass"])
        found.add((header["kind"], header["version"]))
    present = {(kind, VERSION) for kind in BUILT_IN["trainer"]}
    is_released = "## Unreleased" not in (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    assert found == present if is_released else found <= present, "a release stores its new kinds"
