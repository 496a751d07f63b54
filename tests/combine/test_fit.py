import random
from dataclasses import replace
from itertools import permutations

import pytest

from repass import NBest
from repass.combine.apply import combine
from repass.combine.fit import fit_combination, usual_methods
from repass.combine.long_segments import cut_long_segments
from repass.combine.memt.method import Memt
from repass.combine.network.method import Network
from repass.combine.select import Select
from repass.combine.votes import gather_votes
from repass.data.listing import Listing
from repass.data.pooling import pool
from repass.data.ranking import best_texts
from repass.data.systems import line_up
from repass.errors import RepassError
from repass.metrics.wer import Wer
from repass.tuning.dev_set import DevSet
from tests.systems import garbled, sentences

METHODS = {"select": Select(), "network": Network(), "memt": Memt(beam=10, nbest=10)}
FOR_SPEECH = {name: METHODS[name] for name in ("select", "network")}


def pooled(**systems):
    return pool({name: NBest.from_lists([[t] for t in own]) for name, own in systems.items()})


def noisy(truth, **rates):
    return pooled(**{name: garbled(truth, rate, name + truth[0]) for name, rate in rates.items()})


def dev_set(truth):
    return DevSet([[line] for line in truth], Wer())


def untuned(method, nbest, **settings):
    methods = {method: METHODS[method]}
    combination = fit_combination(methods, None, None, sample=nbest, **settings)
    return best_texts(combine(combination, methods, nbest))


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tiny_dev_set_gives_what_no_dev_set_gives(size):
    truth, test = sentences(size, 1), noisy(sentences(40, 2), a=0.2, b=0.2, c=0.2)
    dev = noisy(truth, a=0, b=0.3, c=0.3)  # by luck, `a` is perfect here
    combination = fit_combination(FOR_SPEECH, dev, dev_set(truth), sample=test)
    assert best_texts(combine(combination, FOR_SPEECH, test)) == untuned("network", test)


def test_the_dev_output_of_an_untuned_default_is_the_one_that_was_scored():
    truth, test = sentences(5, 1), noisy(sentences(40, 2), a=0.05, b=0.4, c=0.4)
    dev = noisy(truth, a=0.4, b=0.2, c=0.2)
    fitted = fit_combination(FOR_SPEECH, dev, dev_set(truth), sample=test).fitted
    assert not fitted.weights.record["tuned"]
    assert dev_set(truth).score(fitted.held_out) == fitted.weights.record["dev_score"]


def against_a_majority(truth):
    shared = garbled(truth, 0.2, 1)
    return {"a": garbled(shared, 0.1, 2), "b": garbled(shared, 0.1, 3), "good": truth}


def test_a_small_dev_set_with_clear_evidence_overrules_the_default():
    truth, test_truth = sentences(20, 1), sentences(20, 2)
    dev, test = (pooled(**against_a_majority(each)) for each in (truth, test_truth))
    combination = fit_combination(FOR_SPEECH, dev, dev_set(truth), sample=test)
    assert untuned("network", test) != test_truth
    assert best_texts(combine(combination, FOR_SPEECH, test)) == test_truth


def test_one_long_recording_is_cut_and_so_gives_evidence():
    truth = sentences(150, 1)
    dev = pooled(**{name: [" ".join(own)] for name, own in against_a_majority(truth).items()})
    whole = dev_set([" ".join(truth)])
    votes, pieces, _ = cut_long_segments(gather_votes(dev), whole)
    assert len(votes) > 10
    assert " ".join(own[0] for own in pieces.references) == " ".join(truth)
    assert votes.of_system("good").texts == tuple(own[0] for own in pieces.references)
    combination = fit_combination(FOR_SPEECH, dev, whole)
    assert best_texts(combine(combination, FOR_SPEECH, dev)) == [" ".join(truth)]


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_nothing_depends_on_the_order_or_the_names_of_the_systems(method, tuned):
    rng, methods = random.Random(0), {method: METHODS[method]}

    def system():  # so few words that ties abound
        return [" ".join(rng.choices("pqrs", k=rng.randint(1, 5))) for _ in range(12)]

    truth, dev, test = system(), [system() for _ in "abcd"], [system() for _ in "abcd"]
    # A fixed weight makes it tune, however small the dev set.
    fixed = {"select": "words", "network": "words", "memt": "novel2"}[method]
    references = replace(dev_set(truth), fixed={fixed: 0.0}, runs=1)
    outputs = set()
    for order in rng.sample(list(permutations(range(4))), 4):
        names = rng.sample("abcd", 4)
        own, sample = (
            pooled(**{name: each[at] for name, at in zip(names, order, strict=True)})
            for each in (dev, test)
        )
        given = (own, references) if tuned else (None, None)
        combination = fit_combination(methods, *given, sample=sample)
        outputs.add(tuple(best_texts(combine(combination, methods, sample))))
    assert len(outputs) == 1


@pytest.mark.parametrize("method", METHODS)
def test_two_systems_need_something_to_tell_them_apart(method):
    good, bad = ["we sell cars today"], ["we tell um cars today"]
    with pytest.raises(RepassError, match=r"--dev.*--weights bad=2,good=1"):
        untuned(method, pooled(good=good, bad=bad))
    with pytest.raises(RepassError, match="nothing tells"):
        untuned(method, pooled(good=good, bad=bad), weights={"good": 2, "bad": 2})
    assert untuned(method, pooled(good=good, bad=bad), weights={"good": 2}) == good
    assert untuned(method, pooled(good=good, bad=bad), weights={"bad": 2}) == bad
    assert untuned(method, pooled(one=good, other=good)) == good


def test_confidences_tell_two_systems_apart_in_a_network():
    def stated(text, confidences):
        return replace(NBest.from_lists([[text]]), details=[{"confidences": confidences}])

    both = pool(
        {"a": stated("we tell cars", [0.9, 0.3, 0.9]), "b": stated("we sell bars", [0.9, 0.9, 0.3])}
    )
    assert untuned("network", both) == ["we sell cars"]
    with pytest.raises(RepassError, match="nothing tells"):
        untuned("select", both)
    with pytest.raises(RepassError, match="nothing tells"):
        untuned("network", replace(both, details=[both.details[0], {"system": "b"}]))


def lined_up(**systems):
    listings = {
        name: Listing(NBest.from_lists([[text] for text in own.values()], ids=list(own)))
        for name, own in systems.items()
    }
    lined = line_up(listings, {name: name for name in listings})
    return pool({name: listing.nbest for name, listing in lined.items()})


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_system_that_lacks_a_segment_abstains(method, alone):
    whole, cut = {"u1": "one two", "u2": "three four"}, {"u1": "one two"}
    assert untuned(method, lined_up(a=cut, b=whole, c=cut), alone=alone)[1] == "three four"


def test_an_empty_line_is_a_vote_for_silence():
    heard, silent = {"u1": "one two", "u2": "three four"}, {"u1": "one two", "u2": ""}
    assert untuned("network", lined_up(a=silent, b=heard, c=silent)) == ["one two", ""]


def test_where_the_best_system_lacks_a_segment_another_stands_in():
    truth = sentences(60, 1)
    combination = fit_combination(FOR_SPEECH, noisy(truth, a=0.5, b=0, c=0.5), dev_set(truth))
    assert combination.method == "single"
    whole = {"u1": "one too", "u2": "three four"}
    test = lined_up(a=whole, b={"u1": "one two"}, c=whole)
    assert best_texts(combine(combination, {}, test)) == ["one two", "three four"]


def test_a_feature_with_no_dev_set_takes_its_weight_from_the_table_or_is_refused():
    nbest = pooled(a=["hello you"], b=["hello you"], c=["hello {name}"])
    nbest = nbest.with_features({"intact": [0, 0, 1]})
    assert usual_methods(True, tuned=False, features=True) == ["select"]
    assert untuned("select", nbest, features=["intact"], weights={"intact": 9}) == ["hello {name}"]
    with pytest.raises(RepassError, match="--weights intact=1"):
        untuned("select", nbest, features=["intact"])
    with pytest.raises(RepassError, match="there is a weight for intact_x"):
        untuned("select", nbest, features=["intact"], weights={"intact_x": 1})
    with pytest.raises(RepassError, match="only `select` weighs"):
        untuned("memt", nbest, features=["intact"], weights={"intact": 9})


def test_trust_is_stored_and_not_estimated_from_each_batch():
    sample = noisy(sentences(50, 1), a=0.05, b=0.6, c=0.6)
    combination = fit_combination({"network": Network()}, None, None, sample=sample)
    batch = pooled(a=["we sell cars"], b=["we tell cars"], c=["we fell cars"])
    assert best_texts(combine(combination, METHODS, batch)) == ["we sell cars"]
    assert combination.reads_neighbours
    assert not replace(combination, alone=True).reads_neighbours


def test_a_method_is_known_under_any_name():
    nbest = pooled(a=["p q"], b=["p q"], c=["p r"]).with_features({"hint": [0, 0, 1]})
    methods = {"wide": Memt(), "mbr": Select()}
    settings = {"features": ["hint"], "weights": {"hint": 9}, "sample": nbest}
    combination = fit_combination(methods, None, None, **settings)
    assert (combination.method, combination.weighs_features) == ("mbr", True)
    assert best_texts(combine(combination, methods, nbest)) == ["p r"]


@pytest.mark.parametrize("method", ["select", "memt"])
def test_the_source_outranks_the_majority_on_placeholders(method):
    nbest = pooled(a=["Hallo {Name2}!"], b=["Hallo {Name2}!"], c=["Hallo {name}!"])
    assert untuned(method, replace(nbest, source=["Hello {name}!"])) == ["Hallo {name}!"]
