"""A model's name stands for one folder, which both the cache's key and loading use."""

import os
import shutil
import subprocess
import sys

import pytest

from repass.models.pretrained.hub import resolve

SCRIPT = """
import sys
from repass.models.pretrained.hub import resolve
folder = resolve("someone/model")
assert not {"torch", "transformers"} & sys.modules.keys()
from repass.models.pretrained.loading import load
print(folder.name, load("someone/model", "causal", None, None).network.config.model_type)
from repass.features.causal import Causal
print(Causal("someone/model", revision="refs/pr/3").model.model.network.config.model_type)
"""


def test_offline_the_latest_download_or_a_revision_is_named_and_loaded(tiny, tmp_path, write):
    for commit, model in (("a" * 40, "gpt2"), ("b" * 40, "llama")):
        shutil.copytree(tiny(model), tmp_path / "models--someone--model" / "snapshots" / commit)
    write("models--someone--model/refs/main", "b" * 40)
    write("models--someone--model/refs/refs/pr/3", "a" * 40)
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == (f"{'b' * 40} llama\ngpt2\n", "")


@pytest.mark.download
def test_only_what_loading_needs_is_downloaded():
    names = {file.name for file in resolve("distilbert/distilgpt2").iterdir()}
    assert {"config.json", "model.safetensors", "tokenizer.json"} <= names
    assert not [name for name in names if name.endswith((".h5", ".msgpack", ".ot", ".tflite"))]
