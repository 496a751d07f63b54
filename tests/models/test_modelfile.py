"""What holds for the file of every kind of model."""

import json
import os
import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from repass.data.files import write_lines
from repass.data.form import Form
from repass.errors import RepassError
from repass.models import modelfile
from repass.models.discriminative import DiscriminativeModel
from repass.models.modelfile import ModelFile, load_model, save_model
from repass.plugins.builtin import BUILT_IN
from repass.plugins.options import parameters
from tests.correctors.made_up import lists, references
from tests.serving import load

KINDS = list(BUILT_IN["trainer"])
STEPS = {"punctuation": "punctuate", "recaser": "recase"}
TINY = {"embedding": 4, "hidden": 4, "epochs": 1}


def train(kind, folder, output):
    if kind == "discriminative":
        return DiscriminativeModel({"a": 1.5}, 2, (), Form()).save(output)
    trainer = load("trainer", kind)
    if kind in BUILT_IN["corrector"]:
        return trainer(folder / "lists.jsonl", output=output)
    options = TINY | {"source": folder / "text", "language": "fr"}
    taken = {name: value for name, value in options.items() if name in parameters(trainer)}
    return trainer(folder / "text", output=output, **taken)


def use(kind, path):
    if kind in BUILT_IN["corrector"]:
        return load("corrector", kind)(path)
    return (load("step", STEPS[kind]) if kind in STEPS else load("feature", kind))(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("kinds"), random.Random(0)
    words = ["Bill", "we", "met", "in", "May", ","]
    write_lines(folder / "text", (" ".join([*rng.sample(words, 4), "."]) for _ in range(40)))
    (folder / "lists.jsonl").write_text(lists(references(100)))
    return folder


# The fine-tuned corrector needs a pretrained model, and has tests of its own.
@pytest.fixture(scope="module", params=[kind for kind in KINDS if kind != "correct-seq2seq"])
def trained(request, folder):
    train(request.param, folder, folder / request.param)
    return request.param, folder / request.param


def rewritten(path, copy, arrays=None, **changes):
    """A copy that keeps the checksum."""
    with safe_open(path, "numpy") as opened:
        stored = json.loads(opened.metadata()["repass"]) | changes
    save_file(load_file(path) | (arrays or {}), copy, {"repass": json.dumps(stored)})
    return copy


def test_a_newer_format_is_refused_as_such(trained, tmp_path):
    kind, path = trained
    use(kind, rewritten(path, tmp_path / "same"))
    newer = rewritten(path, tmp_path / "newer", version=modelfile.VERSION + 1, header=None)
    with pytest.raises(RepassError, match=r"newer: model format 2 is newer.*Upgrade"):
        use(kind, newer)


def test_hypotheses_are_converted_by_the_rules_of_the_models_language(trained):
    kind, path = trained
    if kind not in (*STEPS, "discriminative", *BUILT_IN["corrector"]):
        assert use(kind, path).needs.form.language == "fr"


def test_a_change_to_the_header_or_any_array_is_refused(trained, tmp_path):
    kind, path = trained
    stored = load_model(path, kind)
    changes = [{"header": {**stored.header, "more": 1}}]
    changes += [{"arrays": {name: a + 1}} for name, a in stored.arrays.items() if a.size]
    for change in changes:
        with pytest.raises(RepassError, match="damaged"):
            use(kind, rewritten(path, tmp_path / "changed", **change))


def test_a_file_without_its_parts_is_refused(trained, tmp_path):
    kind, path = trained
    for lack in ({"header": {}}, {"arrays": {}}):
        save_model(tmp_path / "bare", replace(load_model(path, kind), **lack))
        with pytest.raises(RepassError, match="damaged"):
            use(kind, tmp_path / "bare")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "ngram"])
def test_a_pipe_is_neither_replaced_by_a_model_nor_read_as_one(folder, tmp_path, kind):
    os.mkfifo(pipe := tmp_path / "pipe")
    for call in (lambda: train(kind, folder, pipe), lambda: use(kind, pipe)):
        with pytest.raises(RepassError, match="pipe or device"):
            call()
    assert pipe.is_fifo() and list(tmp_path.iterdir()) == [pipe]


def test_an_ngram_model_goes_through_a_pipe_as_arpa(folder, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        train("ngram", folder, pipe)
        assert reader.read().startswith(b"\\data\\")


def test_one_changed_byte_of_a_large_model_is_found(tmp_path):
    path = tmp_path / "model"
    save_model(path, ModelFile("large", {}, {"array": np.zeros(1 << 23, np.uint8)}))
    load_model(path, "large")
    with path.open("r+b") as stream:
        stream.seek(100_000)
        stream.write(b"1")
    with pytest.raises(RepassError, match="damaged"):
        load_model(path, "large")
