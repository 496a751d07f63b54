"""Users' metrics: plain functions, and what any metric is shown of a segment."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from repass.data.nbest import NBest
from repass.errors import RepassError
from repass.metrics.base import Metric
from repass.metrics.resolve import make_metric
from repass.report.eval_inputs import outputs_of, read_systems
from repass.report.scores import score_set, score_texts
from repass.report.tally import shard_counts
from repass.report.trace import SetTrace

NBEST = NBest.from_lists([["a", "a b", "a"], ["c d e f"]], ids=["x", "y"], source=["1 2", "3"])
REFERENCES = [["a b"], ["c", "c d"]]
PLUGIN = """
def gap(source, hypothesis, references, scale: float = 1):
    return scale * abs(len(source.split()) - len(hypothesis.split()))
"""


def test_a_function_is_called_once_for_each_text_and_its_scores_are_averaged():
    calls = []

    def words(source, hypothesis, references):
        calls.append((source, hypothesis, references))
        return len(hypothesis.split())

    metric = make_metric(words)
    counts = metric.counts(NBEST, REFERENCES)
    assert calls == [("1 2", "a", ["a b"]), ("1 2", "a b", ["a b"]), ("3", "c d e f", ["c", "c d"])]
    assert (metric.name, metric.higher_is_better) == ("words", True)
    assert pickle.loads(pickle.dumps(metric.scorer())).score(counts[[0, 3]].sum(axis=0)) == 2.5
    words.higher_is_better = False
    assert not make_metric(words).higher_is_better
    assert make_metric(partial(words)).name == "words"


def test_a_function_in_a_file_takes_options_and_the_source_of_eval(write):
    metric = make_metric(f"{write('m.py', PLUGIN)}:gap,scale=2,higher_is_better=false")
    files = {"one": str(write("hyp", "a\nc d e f\n"))}
    listings = read_systems(files, None, [write("ref", "a\nb\n")], write("src", "x y\nz\n"))
    assert score_texts(metric, *outputs_of(listings, files)["one"]) == 4
    assert (metric.signature(REFERENCES), metric.higher_is_better) == ("gap|scale:2.0", False)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda hypothesis, references: 1, r"takes \(source, hypothesis, references\)"),
        (lambda s, h, r: None, "'None'.* for segment 'x'"),
        (lambda s, h, r: float("nan"), "one finite number"),
        (lambda s, h, r: "1", "one finite number"),
        (lambda s, h, r: 1 / 0, "ZeroDivisionError while running the metric"),
        (lambda s, h, r: len(s), "give it with --source"),
    ],
)
def test_a_faulty_function_gets_a_clear_error(function, message):
    with pytest.raises(RepassError, match=message):
        make_metric(function).counts(replace(NBEST, source=None), REFERENCES)


class Strict(Metric):
    def counts(self, nbest, references):
        assert (nbest.ids, nbest.source[0], nbest.context[1]) == (("x", "y"), "1 2", {"doc": 2})
        return np.array([[len(text.split()), 1] for text in nbest.texts], float)

    def score(self, totals):
        return totals[..., 0] / totals[..., 1]


def test_a_class_that_misses_the_source_says_so():
    with pytest.raises(RepassError, match="give it with --source"):
        Strict().counts(replace(NBEST, source=None), REFERENCES)


def test_a_set_is_scored_with_its_segments_and_the_oracle_counts_added_candidates():
    nbest = replace(NBEST, context=[{"doc": 1}, {"doc": 2}])
    choices = [["a", "c d e f"], ["a b", "c d e f"]]
    traced = SetTrace({"": nbest}, REFERENCES, choices, {}, [], nbest)
    scores = score_set([Strict()], traced)
    assert (scores["first_pass"], scores["final"], scores["oracle"]) == (2.5, 3, 3)
    added = replace(traced, candidates=nbest.with_texts(["a", "a b", "a b c d", "c d e f"]))
    assert score_set([Strict()], added)["oracle"] == 4
    assert shard_counts([Strict()], added)[0]["totals"][0]["oracle"] == [8, 2]
