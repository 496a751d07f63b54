"""A pretrained model goes into a bundle, from a folder or from the hub."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import repass as api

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


@pytest.mark.parametrize(
    ("feature", "model", "key"), [("causal", "gpt2", "prompt"), ("seq2seq", "t5", "source")]
)
def test_a_lone_source_or_prompt_is_read_as_in_its_file(
    repass, toy, tiny, write, feature, model, key
):
    for name in ("dev", "test"):
        records = [json.loads(line) for line in Path(f"{name}.jsonl").read_text().splitlines()]
        records = [record | {key: f"{record['ref'].capitalize()}."} for record in records]
        records[0][key], records[1][key] = "WE SEE CATS", "we see cats"
        write(f"{name}.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    repass(*RESCORE, "-f", f"m={feature}:{tiny(model)}" + ",context=prompt" * (key == "prompt"))
    repass("export", "work", "-o", "bundle")
    bundle = api.load("bundle")
    together = bundle.rank(api.read("test.jsonl")[0]).part(0, 2).features["m"]
    apart = [score for record in records[:2] for score in bundle.rank([record]).features["m"]]
    assert apart == pytest.approx(together, abs=1e-4)
