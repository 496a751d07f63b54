"""Learned metrics in commands, pipelines and bundles."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.metrics.resolve import make_metric

WORDS = ["the", "cat", "sat", "on", "a", "mat", "dog", "ran"]
LINES = 12
PIPELINE = """
[sets.dev]
nbest = "lists.jsonl"
[[passes]]
use = "rescore"
tune = { on = "dev", metric = "comet:da" }
features = ["comet:qe", "mbr=consensus:embedding:labse"]
"""


@pytest.fixture
def texts(write):
    """Three systems, a source and a reference, each in a file, and together as lists."""
    random = np.random.default_rng(1)
    texts = {
        name: [" ".join(random.choice(WORDS, 5)).capitalize() + "." for _ in range(LINES)]
        for name in ("a", "b", "c", "source", "ref")
    }
    for name, lines in texts.items():
        write(f"{name}.txt", "\n".join(lines))
    records = [
        {"id": str(at), "source": source, "ref": ref, "hyps": [{"text": text} for text in own]}
        for at, (*own, source, ref) in enumerate(zip(*texts.values(), strict=True))
    ]
    write("in/lists.jsonl", "\n".join(map(json.dumps, records)))
    return texts


def test_eval_prints_the_mean(repass, tiny, texts):
    spec = f"comet:{tiny('da')}"
    rows = list(zip(texts["source"], texts["a"], texts["ref"], strict=True))
    mean = make_metric(spec).scorer_model.score(rows).mean()
    command = ("eval", "a.txt", "--ref", "ref.txt", "--metric", spec)
    assert f"{mean:.2f}" in repass(*command, "--source", "source.txt").out
    assert "needs the source" in repass(*command, status=2).err


@pytest.mark.parametrize("use", ["comet:da", "metricx:mt5,version=24"])
def test_select_chooses_by_the_utility(repass, tiny, texts, write, use):
    name = use.partition(":")[2].partition(",")[0]
    shutil.copytree(tiny(name), name)
    lists = list(zip(texts["a"], texts["b"], texts["c"], strict=True))
    nbest, metric = replace(NBest.from_lists(lists), source=texts["source"]), make_metric(use)
    gains = metric.expected_score(nbest, np.tile([1.0, 2, 4], LINES)).reshape(-1, 3)
    best = gains.argmax(1) if metric.higher_is_better else gains.argmin(1)
    pipeline = f"""
        [sets.test]
        systems = {{ a = "a.txt", b = "b.txt", c = "c.txt" }}
        source = "source.txt"
        [[passes]]
        use = "select"
        utility = "{use}"
        checks = false
        weights = {{ a = 1, b = 2, c = 4 }}
    """
    repass("run", write("select.toml", pipeline), "--work", "work")
    chosen = Path("work/output/test.txt").read_text().splitlines()
    assert chosen == [own[at] for own, at in zip(lists, best, strict=True)]


def test_models_are_found_beside_the_pipeline_cached_and_bundled(repass, tiny, texts, write):
    for name in ("da", "qe", "labse"):
        shutil.copytree(tiny(name), f"in/{name}")
    run = ("run", write("in/pipeline.toml", PIPELINE), "--work", "work")
    assert "Loading" in repass(*run).err
    assert "Loading" not in repass(*run).err
    repass("export", "work", "-o", "bundle")
    for name in ("da", "qe", "labse"):
        shutil.rmtree(f"in/{name}")
    assert (
        repass("apply", "bundle", "in/lists.jsonl").out == Path("work/output/dev.txt").read_text()
    )


@pytest.mark.slow
def test_a_hubs_comet_takes_its_tokenizer_from_its_base(tiny, texts, tmp_path, write):
    import torch

    places = {}
    for name, folder in (("comet", tiny("da")), ("base", f"{tiny('da')}-base")):
        write(f"hub/models--someone--{name}/refs/main", commit := "a" * 40)
        places[name] = tmp_path / f"hub/models--someone--{name}/snapshots/{commit}"
        shutil.copytree(folder, places[name])
    checkpoint = torch.load(file := places["comet"] / "checkpoints/model.ckpt")
    checkpoint["hyper_parameters"]["pretrained_model"] = "someone/base"
    torch.save(checkpoint, file)
    command = "-m repass eval a.txt --ref ref.txt --source source.txt --metric comet:someone/comet"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = subprocess.run(
        [sys.executable, *command.split()],
        env=offline,
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    rows = list(zip(texts["source"], texts["a"], texts["ref"], strict=True))
    mean = make_metric(f"comet:{tiny('da')}").scorer_model.score(rows).mean()
    assert f"{mean:.2f}" in done.stdout, done.stderr
