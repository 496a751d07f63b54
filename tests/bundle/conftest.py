import json
from pathlib import Path

import pytest

SETS = """
metric = "wer"
[sets]
dev  = { nbest = "dev.jsonl" }
test = { nbest = "test.jsonl" }
[features]
lm = { use = "ngram", train = "text.txt", order = 3 }
"""


@pytest.fixture
def exported(repass, write):
    """Run a pipeline and export it to `bundle`. Gives the run's output for the test set."""

    def exported(passes, sets=SETS):
        repass("run", write("p.toml", sets + passes), "--work", "work")
        exported.said = repass("export", "work", "-o", "bundle").err
        return Path("work/output/test.txt").read_text().splitlines()

    return exported


@pytest.fixture
def rescoring(exported, toy):
    return exported('[[passes]]\nuse = "rescore"\nfeatures = ["lm", "length"]\ntune = {}\n')


@pytest.fixture
def records(toy, tmp_path):
    return [json.loads(line) for line in (tmp_path / "test.jsonl").read_text().splitlines()]
