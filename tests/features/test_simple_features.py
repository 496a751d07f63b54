import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from sacrebleu import sentence_chrf

from repass import Form, NBest, Needs, RepassError
from repass.data.reading import read_listing
from repass.features.apply import name_columns
from repass.passes.component import Component
from repass.passes.runtime import Runtime
from repass.passes.scoring import feature_columns
from repass.plugins.options import make

NBEST = NBest.from_lists([["", "cat sat", "cat sat"], ["dog sat down"]], [[-1, -2, -3], [-1]])


def score_columns(feature, name, nbest):
    return feature_columns(Component.of(feature, name), nbest, Runtime())


def scored(kind, nbest=NBEST, **options):
    columns = score_columns(make("feature", kind, options), kind, nbest)
    return {name: column.tolist() for name, column in name_columns(columns, None).items()}


def test_length_and_rank():
    assert scored("length") == {"length": [0, 2, 2, 3]}
    assert scored("length", unit="characters") == {"length": [0, 6, 6, 10]}
    assert scored("length", NBest.from_lists([["un@@ do it"]])) == {"length": [2]}
    assert scored("rank")["rank"] == pytest.approx([0, -math.log(2), -math.log(3), 0])


def test_consensus_is_the_posterior_weighted_sentence_score():
    texts, scores = ["the cat sat", "a cat sat", "the dog"], np.array([-1.0, -2.0, -2.5])
    posterior = np.exp(0.5 * scores) / np.exp(0.5 * scores).sum()
    expected = [posterior @ [sentence_chrf(h, [r]).score for r in texts] for h in texts]
    found = scored("consensus", NBest.from_lists([texts], [scores]), metric="chrf", scale=0.5)
    assert found["consensus"] == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ter", "wer", "cer"])
def test_duplicates_vote_twice_and_the_empty_text_is_finite(metric):
    nbest = NBest.from_lists([["", "a cat ran off", "the dog sat down", "the dog sat down"]])
    values = scored("consensus", nbest, metric=metric)["consensus"]
    assert np.isfinite(values).all()
    assert np.argmax(values) == 2


@pytest.mark.parametrize(
    ("scale", "value"),
    [("log10", -1), ("log2", -3.3219), ("log", -2.3026), ("cost", 2.3026), ("probability", 0.1)],
)
def test_columns_become_natural_logs(write, scale, value):
    found = scored("column", file=write("f", f"{value}\n" * 4), scores=scale)
    assert found["column"] == pytest.approx([-2.3026] * 4, abs=1e-4)


def test_numbers_follow_their_hypotheses_through_sorting_gaps_and_pruning(write):
    lines = "".join(f"{n} ||| {text} ||| F0= 0 ||| 0\n" for n, text in ["2a", "2b", "0c"])
    nbest, file = read_listing(write("list", lines)).nbest, write("f", "1\n2\n3\n")
    assert nbest.texts == ("c", "", "a", "b")
    assert scored("column", nbest, file=file) == {"column": [3, 0, 1, 2]}
    assert scored("column", nbest.take([3, 2]).take([0]), file=file) == {"column": [2]}


def test_several_numbers_a_line_are_several_columns(write):
    assert scored("column", file=write("f", "1 2\n" * 4)) == {
        "column": [1] * 4,
        "column_2": [2] * 4,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n2\n3\n", "3 lines, but the list has 4"),
        ("1\n\n3\n4\n", "f:2: 0 numbers"),
        ("1\n2\n3,5\n4\n", "f:3: '3,5'"),
    ],
)
def test_bad_column_files(write, text, message):
    with pytest.raises(RepassError, match=message):
        scored("column", file=write("f", text))


def python(code):
    return [sys.executable, "-c", f"import json, sys\n{code}"]


def test_a_command_gets_each_text_once_with_no_id():
    nbest = replace(NBEST, ids=["u-1", "u-2"])
    run = python("for n, line in enumerate(sys.stdin): print(ord(line[0]), n)")
    found = scored("command", nbest, run=run)
    assert found == {"command": [ord(c) for c in "\nccd"], "command_2": [0, 1, 1, 2]}


def test_a_command_can_ask_for_json():
    nbest = replace(NBEST, source=["x", "xyz"])
    run = python("for line in sys.stdin: print(len(json.loads(line)['source']))")
    assert scored("command", nbest, run=run, input="json") == {"command": [1, 1, 1, 3]}


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (python("for line in sys.stdin: line.strip() and print(1)"), "2 lines came back for 3"),
        (python("sys.exit(3)"), "exit status 3"),
        (python("for line in sys.stdin: print('u-1', 2)"), ":1: 'u-1 2' is not a line of numbers"),
        ("no-such-scorer --fast", "no program 'no-such-scorer'"),
    ],
    ids=range(4),
)
def test_a_command_that_breaks_the_protocol(run, message):
    with pytest.raises(RepassError, match=message):
        scored("command", run=run)


class Spy:
    def __init__(self, needs, answer=None):
        self.needs, self.answer = needs, answer

    def score(self, nbest):
        self.texts = nbest.texts
        return {"n": range(len(nbest.texts))} if self.answer is None else self.answer


def test_a_feature_gets_distinct_texts_in_the_form_it_needs():
    spy = Spy(Needs(form=Form(case="lower"), text_only=True))
    columns = score_columns(spy, "spy", NBest.from_lists([["A", "B", "A"], ["B"], ["C"]]))
    assert (spy.texts, columns["n"].tolist()) == (("a", "b", "c"), [0, 1, 0, 1, 2])


@pytest.mark.parametrize(
    ("spy", "message"),
    [
        (Spy(Needs(source=True)), "needs the source"),
        (Spy(Needs(links=True)), "needs word alignments"),
        (Spy(Needs(context=("prompt",))), "key 'prompt'"),
        (Spy(Needs(columns=("scor",))), "Did you mean 'score'"),
        (Spy(Needs(), {"n": [1, 2]}), "must give 4 numbers"),
        (Spy(Needs(), {"n": [1, None, 2, 3]}), "other than numbers"),
    ],
)
def test_unmet_needs_and_bad_answers(spy, message):
    with pytest.raises(RepassError, match=message):
        score_columns(spy, "spy", NBEST)
