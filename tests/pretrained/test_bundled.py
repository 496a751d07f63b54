"""A pretrained model goes into a bundle, from a folder or from the hub."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

RESCORE = ("rescore", "test.jsonl", "--dev", "dev.jsonl", "--metric", "wer", "--work", "work")


def test_a_folder_is_known_by_its_content(repass, toy, tiny):
    shutil.copytree(tiny("llama"), "model")
    repass(*RESCORE, "-f", "causal:model")
    shutil.rmtree("model")
    shutil.copytree(tiny("gpt2"), "model")
    assert "changed since the run" in repass("export", "work", "-o", "bundle", status=2).err
    assert "Scoring test" in repass(*RESCORE, "-f", "causal:model").err
    repass("export", "work", "-o", "bundle")
    shutil.rmtree("model")
    assert repass("apply", "bundle", "test.jsonl").out == Path("work/output/test.txt").read_text()


@pytest.mark.download
def test_a_hubs_model_is_then_needed_no_more(repass, toy, tmp_path):
    repass(*RESCORE, "-f", "causal:distilbert/distilgpt2")
    repass("export", "work", "-o", "bundle")
    done = subprocess.run(
        [sys.executable, "-m", "repass", "apply", "bundle", "test.jsonl"],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")},
        capture_output=True,
        text=True,
    )
    assert done.stdout == Path("work/output/test.txt").read_text(), done.stderr
