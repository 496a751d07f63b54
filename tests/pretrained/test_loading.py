import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.features.causal import Causal
from repass.features.masked import Masked
from repass.features.seq2seq import Seq2Seq


@pytest.fixture
def folder(tiny, tmp_path):
    return Path(shutil.copytree(tiny("gpt2"), tmp_path / "model"))


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("feature", "name", "message"),
    [
        (Causal, "bert", "not a causal language model. Use the feature 'masked'"),
        (Causal, "bart", "feature 'seq2seq'"),
        (Masked, "gpt2", "feature 'causal'"),
        (Masked, "bart", "feature 'seq2seq'"),
        (Masked, "headless", "is a BertModel, not a masked"),
        (Seq2Seq, "gpt2", "feature 'causal'"),
    ],
)
def test_wrong_kind(tiny, feature, name, message):
    with pytest.raises(RepassError, match=message):
        feature(tiny(name))


def test_not_a_model(folder):
    with pytest.raises(RepassError, match="neither a folder nor a model"):
        Causal(str(folder / "absent"))
    for path in (folder.parent, folder / "model.safetensors"):
        with pytest.raises(RepassError, match="give the folder"):
            Causal(str(path))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("config.json", "config.json cannot be used"),
        ("model.safetensors", "weights cannot be loaded"),
        ("tokenizer.json", "tokenizer cannot be loaded"),
    ],
)
def test_truncated_file(folder, name, message):
    os.truncate(folder / name, (folder / name).stat().st_size // 2)
    with pytest.raises(RepassError, match=message):
        Causal(str(folder))


def test_no_tokenizer(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(RepassError, match="tokenizer"):
        Causal(str(folder))


@pytest.mark.parametrize("fault", ["lacks the weights", "not finite"])
def test_damaged_weights(folder, fault):
    weights, key = load_file(folder / "model.safetensors"), "transformer.ln_f.weight"
    if fault == "not finite":
        weights[key] = weights[key] * float("nan")
    else:
        del weights[key]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(RepassError, match=fault):
        Causal(str(folder))


def test_a_pytorch_checkpoint_loads_only_if_it_holds_nothing_but_weights(folder, monkeypatch):
    import safetensors.torch
    import torch

    nbest = NBest.from_lists([["a cat"]])
    expected = Causal(str(folder)).score(nbest)["causal"]
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert Causal(str(folder)).score(nbest)["causal"] == pytest.approx(expected)
    torch.save(weights | {"notes": Fraction(1, 2)}, folder / "pytorch_model.bin")
    with pytest.raises(RepassError, match="holds more than weights"):
        Causal(str(folder))
    monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
    with pytest.raises(RepassError, match=r"takes torch 2\.10"):
        Causal(str(folder))
    configure(folder, transformers_weights="adapter_model.bin")
    with pytest.raises(RepassError, match="names weights that are not safetensors"):
        Causal(str(folder))


def test_a_model_with_its_own_code_is_refused(folder):
    (folder / "own.py").write_text("raise SystemExit('this ran')")
    configure(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(RepassError, match="code of its own"):
        Causal(str(folder))


@pytest.mark.parametrize("option", ["window", "batch_tokens"])
def test_bad_sizes(tiny, option):
    with pytest.raises(RepassError, match=f"{option} is 0"):
        Causal(tiny("gpt2"), **{option: 0})


@pytest.mark.parametrize("feature", [Causal, Masked, Seq2Seq])
def test_missing_extra(monkeypatch, feature):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(RepassError, match=r"pip install 'repass\[transformers\]'"):
        feature("any")


def test_nothing_is_printed_and_torch_is_imported_late(tiny):
    script = f"""
import sys
from repass.data.nbest import NBest
from repass.features import causal, masked, seq2seq
assert "torch" not in sys.modules
nbest = NBest.from_lists([["a cat " * 40, ""]], source=["a"])
causal.Causal({tiny("gpt2")!r}).score(nbest)
masked.Masked({tiny("bert")!r}).score(nbest)
seq2seq.Seq2Seq({tiny("bart")!r}).score(nbest)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
