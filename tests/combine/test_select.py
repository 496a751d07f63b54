from dataclasses import replace

import pytest

from repass import NBest
from repass.combine.select import Select
from repass.combine.votes import gather_votes
from repass.data.pooling import pool
from repass.data.ranking import best_texts
from repass.metrics.wer import Wer
from repass.tuning.dev_set import DevSet
from tests.systems import garbled, sentences


def votes_of(**systems):
    return gather_votes(pool({n: NBest.from_lists([[t] for t in s]) for n, s in systems.items()}))


def column(votes, name):
    nbest = Select().prepare(votes).nbest
    return dict(zip(nbest.texts, nbest.features[name].tolist(), strict=True))


def test_agreement_is_minus_the_edits_to_each_system():
    votes = votes_of(a=["x y z"], b=["x y"], c=[""])
    assert column(votes, "agreement_a") == {"x y z": 0, "x y": -1, "": -3}
    assert column(votes, "agreement_c") == {"x y z": -3, "x y": -2, "": 0}


def test_agreement_in_translation_counts_shared_ngrams_whatever_their_quotes():
    agreement = column(votes_of(a=["It’s red."], b=["It's blue."]), "agreement_a")
    # Each has 3 + 2 + 1 n-grams, and they share two words.
    assert agreement == pytest.approx({"It’s red.": (6 - 3) / 4, "It's blue.": (2 - 3) / 4})


def test_one_lists_hypotheses_vote_by_their_scores():
    nbest = NBest.from_lists([["a b c", "x y z", "x y w"]] * 2, [[0, -0.1, -0.2], [0, -3, -4]])
    select = Select()
    assert best_texts(select.run(select.prepare(gather_votes(nbest)), None)) == ["x y z", "a b c"]


def test_tuning_finds_the_system_that_is_right_against_a_majority():
    truth = sentences(200, 0)
    shared = garbled(truth, 0.1, 1)
    votes = votes_of(a=garbled(shared, 0.1, 2), b=garbled(shared, 0.1, 3), c=shared, good=truth)
    select, dev_set = Select(), DevSet([[line] for line in truth], Wer())
    prepared = select.prepare(votes)
    assert dev_set.score(select.run(prepared, None)) > 5
    assert dev_set.score(select.run(prepared, select.fit(prepared, dev_set))) < 0.5


def test_a_feature_keeps_a_name_that_select_uses_too():
    votes = votes_of(a=["one"], b=["one two"])
    nbest = votes.nbest.with_features({"words": [7, 9]})
    votes = replace(votes, nbest=nbest, features=["words"])
    assert column(votes, "words") == {"one": 7, "one two": 9}
    assert column(votes, "select_words") == {"one": 1, "one two": 2}


def test_any_other_column_is_tuned_beside_agreement():
    truth = sentences(100, 0)
    votes = votes_of(a=garbled(truth, 0.1, 1), b=garbled(truth, 0.1, 2))
    dev_set = DevSet([[line] for line in truth], Wer())
    errors = Wer().counts(votes.nbest, dev_set.references)[:, 0]
    prepared = Select().prepare(replace(votes, nbest=votes.nbest.with_features({"hint": -errors})))
    output = Select().run(prepared, Select().fit(prepared, dev_set))
    assert dev_set.counts(output)[:, 0].sum() == errors.reshape(-1, 2).min(axis=1).sum()
