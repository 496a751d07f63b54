"""bfloat16, the choice of a device, and batches that do not fit."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch

from repass import NBest, RepassError
from repass.features.causal import Causal
from repass.features.masked import Masked
from repass.models import hardware
from repass.models.neural import products
from repass.models.pretrained.head import Head

DRAW = random.Random(1)
TEXTS = [
    " ".join(DRAW.choices(["a", "cat", "sat", "on"], k=DRAW.randrange(20))) for _ in range(200)
]


def scores(feature, texts=TEXTS):
    (column,) = feature.score(NBest.from_lists([texts])).values()
    return column


@pytest.mark.parametrize("native", {False, hardware.cpu_has_bfloat16()})
def test_bfloat16_is_near_float32_and_the_same_in_any_batch(tiny, monkeypatch, native):
    monkeypatch.setattr(products, "cpu_has_bfloat16", lambda: native)
    feature = Causal(tiny("wide"), raw=True, precision="bfloat16", batch_tokens=200)
    found = scores(feature)
    assert 1e-3 < np.abs(found - scores(Causal(tiny("wide"), raw=True))).mean() < 0.1
    if native:
        alone = [scores(feature, [text])[0] for text in TEXTS[:10]]
        assert alone == pytest.approx(found[:10], abs=1e-4)


@pytest.mark.parametrize("amd", [False, True])
@pytest.mark.parametrize("shape", [(0, 130), (3, 130), (2, 5, 130)])
def test_a_layer_equals_torchs(monkeypatch, amd, shape):
    monkeypatch.setattr(products, "cpu_is_amd", lambda: amd)
    layer, inputs = torch.nn.Linear(130, 7).requires_grad_(False), torch.randn(shape)
    ours = products.ScoringLinear(layer.weight, layer.bias)
    assert torch.allclose(ours(inputs), layer(inputs), atol=1e-5)


def test_the_hardwares_precision_is_in_the_cache_and_the_bundle(repass, toy, tiny, monkeypatch):
    def run(has_bfloat16, options=""):
        monkeypatch.setattr(hardware, "cpu_has_bfloat16", lambda: has_bfloat16)
        flags = ["--metric", "wer", "--device", "cpu", "--work", "w"]
        feature = f"causal:{tiny('wide')}{options}"
        err = repass("rescore", "test.jsonl", "--dev", "dev.jsonl", "-f", feature, *flags).err
        repass("export", "w", "-o", "bundle")
        (stored,) = json.loads(Path("bundle/bundle.json").read_text())["passes"][0]["features"]
        return stored["options"]["precision"], "Scoring" in err

    assert run(True) == ("bfloat16", True)
    assert run(False) == ("float32", True)
    assert run(True, ",precision=float32") == ("float32", False)


def test_a_device_that_is_absent_is_named(repass, toy, tiny):
    command = ["score", "test.jsonl", "-f", f"causal:{tiny('gpt2')}", "-o", "out.jsonl"]
    assert "no device 'cuda:99'" in repass(*command, "--device", "cuda:99", status=2).err
    assert hardware.wanted_device() is None


@pytest.mark.parametrize(("kind", "name"), [(Causal, "alibi"), (Masked, "bert")])
def test_a_batch_that_does_not_fit_is_cut(tiny, monkeypatch, kind, name):
    feature = kind(tiny(name), raw=True)
    expected, room = scores(feature, TEXTS[:20]), 60

    def run(head, inputs, real=Head._run):
        if inputs["input_ids"].numel() > room:
            raise torch.OutOfMemoryError
        return real(head, inputs)

    monkeypatch.setattr(Head, "_run", run)
    assert scores(feature, TEXTS[:20]) == pytest.approx(expected, abs=1e-3)
    room = 2
    with pytest.raises(RepassError, match="does not fit in the GPU's memory"):
        scores(feature, TEXTS[:20])
