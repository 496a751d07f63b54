"""The learnt correctors through the command line, on a made-up engine with regular errors."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from repass.correctors.learnt.edits import train_edits
from repass.models.modelfile import load_model, save_model
from tests.correctors.made_up import CITIES, heard, lists, references, tiny_t5


def output():
    return Path("w/output/test.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    (folder / "train.jsonl").write_text(lists(references(200)))
    train_edits(folder / "train.jsonl", output=folder / "edits.model")
    return folder / "edits.model"


@pytest.fixture
def correct(repass, write):
    def correct(lines, *flags, status=0):
        write("new.txt", "".join(f"{line}\n" for line in lines))
        return repass("correct", "new.txt", *flags, "--work", "w", status=status)

    return correct


def test_edits_depend_on_context_and_keep_the_formatting(model, correct):
    pairs = {
        '"Show me the  fights from new ark to Miami!"': (
            '"Show me the  flights from Newark to Miami!"'
        ),
        "what is the fair from denver to new ark": "what is the fare from denver to Newark",
        "Is it a fair price, from Dallas to Boston?": None,
        "": None,
        # No training list has this number.
        "I need flight four hundred and twelve from Boston to Miami.": (
            "I need flight four twelve from Boston to Miami."
        ),
        "The boxer lost both fights, and the county fair closed early.": None,
    }
    correct(pairs, "--corrector", f"correct-edits:{model}")
    assert output() == [new or old for old, new in pairs.items()]


def test_plain_text_trains_it_and_a_bundle_needs_no_training_files(correct, write, repass):
    texts = references(100)
    files = write("old.txt", "\n".join(map(heard, texts))), write("old.ref", "\n".join(texts))
    correct(map(heard, texts[:8]), "--train", "old.txt", "--train-ref", "old.ref")
    assert output() == texts[:8]
    repass("export", "w", "-o", "bundle")
    for file in files:
        file.unlink()
    assert repass("apply", "bundle", "new.txt").out.splitlines() == texts[:8]


def test_a_bundle_from_scored_lists_takes_plain_text(model, write, repass):
    write("a.jsonl", '{"id": "a", "hyps": [{"text": "Hello.", "score": -1}]}\n')
    repass("correct", "a.jsonl", "--corrector", f"correct-edits:{model}", "--work", "w")
    repass("export", "w", "-o", "bundle")
    text = "Show me the flights from Newark to Miami."
    assert repass("apply", "bundle", write("b.txt", heard(text))).out.strip() == text


def test_a_folder_of_long_recordings_trains_it(correct, write):
    whole = " ".join(references(150))
    for folder, text in (("old", heard(whole)), ("right", whole)):
        write(f"{folder}/call.srt", f"1\n00:00:00,000 --> 00:10:00,000\n{text}\n")
    scoring = "--ref", write("new.ref", whole), "--metric", "wer"
    correct([heard(whole)], "--train", "old", "--train-ref", "right", *scoring)
    assert output() == [whole]


def test_a_rare_negation_or_day_stays_though_the_references_never_have_it(correct, write):
    """The engine adds stray words, so the corrector learns to drop those that it does not know."""
    texts = [f"{text[:-1]} on Monday." for text in references(150)]
    strays = (f"zq{a}{b}" for a in "abcdefghijklm" for b in "abcdefghijklm")
    write("old.jsonl", lists(texts, lambda text: text.replace(" on ", f" {next(strays)} on ")))
    start = "Show me the flights from Boston to Miami"
    given = [f"{start} {end}." for end in ("zqzz on Monday", "not on Monday", "on Sunday")]
    correct(given, "--train", "old.jsonl")
    assert output() == [f"{start} on Monday.", *given[1:]]


def test_errors_with_no_pattern_leave_the_text_alone(correct, write):
    rng = random.Random(1)

    def engine(text):
        return re.sub("|".join(CITIES), lambda _: rng.choice(CITIES), text)

    write("old.jsonl", lists(texts := references(100), engine))
    assert "will change nothing" in correct(texts, "--train", "old.jsonl").err
    assert output() == texts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "no references\n" * 30, "--train-ref"),
        ("a.jsonl", lists(references(5)), "too few"),
    ],
    ids=["no references", "too few"],
)
def test_unfit_training_lists_are_refused(name, content, cause, correct, write):
    assert cause in correct(["a"], "--train", write(name, content), status=2).err


@pytest.mark.parametrize("array", ["calibration", "fixed.counts", "trees.lefts"])
def test_a_damaged_model_is_refused(array, model, correct):
    stored = load_model(model, "correct-edits")
    stored.arrays[array] = np.array(stored.arrays[array][:-1])
    save_model("bad.model", stored)
    assert "damaged" in correct(["a"], "--corrector", "correct-edits:bad.model", status=2).err


def test_a_model_of_a_later_format_is_refused(model, correct, monkeypatch):
    stored = load_model(model, "correct-edits")
    with monkeypatch.context() as patch:
        patch.setattr("repass.models.modelfile.VERSION", 99)
        save_model("new.model", stored)
    assert "Upgrade" in correct(["a"], "--corrector", "correct-edits:new.model", status=2).err


@pytest.fixture
def tiny(tmp_path):
    pytest.importorskip("transformers")
    return tiny_t5(tmp_path / "tiny")


def test_a_fine_tuned_model_corrects_and_its_bundle_stands_alone(tiny, correct, write, repass):
    texts = [text for text in references(400) if "need" not in text]
    write("old.jsonl", lists(texts))
    options = f"train=old.jsonl,pretrained={tiny},epochs=12,learning_rate=0.01"
    foreign = "Nobody here fights about {name}."
    wrong = [text for text in texts if heard(text) != text][:20]
    correct([*map(heard, wrong), foreign], "--corrector", f"correct-seq2seq,{options}")
    assert sum(map(str.__eq__, output(), wrong)) >= 12 and output()[-1] == foreign
    repass("export", "w", "-o", "bundle")
    tiny.rename("gone")
    assert repass("apply", "bundle", "new.txt").out.splitlines() == output()
    assert repass("apply", "bundle", write("other.txt", foreign)).out.strip() == foreign


def test_code_in_a_fine_tuned_model_is_not_run(tiny, tmp_path):
    from repass.correctors.learnt.network import Rewriter

    config = json.loads((tiny / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"}
    (tiny / "config.json").write_text(json.dumps(config))
    (tiny / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    arrays = {f"file.{path.name}": np.fromfile(path, np.uint8) for path in tiny.iterdir()}
    assert Rewriter.restore(arrays | {"tokens": np.arange(5)}).spells("boston")
    assert not (tmp_path / "ran").exists()


def test_a_model_that_cannot_spell_the_language_is_refused(tiny, correct, write):
    write("old.jsonl", lists(["покажи мне все рейсы"] * 30))
    outcome = correct(["a"], "--train", "old.jsonl", "--train-model", tiny, status=2)
    assert "cannot spell" in outcome.err


def test_the_test_sets_references_are_refused_for_training(correct, write):
    texts = references(100)
    old, right = write("old.txt", "\n".join(map(heard, texts))), write("r.txt", "\n".join(texts))
    flags = "--train", old, "--train-ref", right, "--ref", right, "--metric", "wer"
    assert (
        "proves nothing" in correct([heard(text).lower() for text in texts], *flags, status=2).err
    )
